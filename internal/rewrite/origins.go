package rewrite

import "github.com/splitsql/splitsql/internal/sqltext"

// Origin is a column of a table.
type Origin struct {
	Table  sqltext.Name
	Column string
}

// Origins returns the stored columns that a column's values come from unchanged, one for each arm
// of a UNION ALL. It returns nil if any of them is not known.
func (q *Query) Origins(ref Ref) (origins []Origin) {
	if q.stored(ref.Source) {
		return []Origin{{q.Sources[ref.Source].Table, ref.Name}}
	}
	in := q.inners[ref.Source]
	if in == nil {
		return nil
	}
	for arm, below := range in.exposes[ref.Name] {
		more := in.arms[arm].Origins(below)
		if more == nil {
			return nil
		}
		origins = append(origins, more...)
	}
	return origins
}
