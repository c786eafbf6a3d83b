package rewrite

import "slices"

// Burdens reports whether a unique key would cost as much to carry in every row as the query's own
// columns do. A column that is not an integer counts as two.
func (q *Query) Burdens(key Key) bool {
	weight := 0
	for _, column := range key.Columns {
		if slices.Contains(q.outputs, Ref{key.Source, column.Name}) {
			continue
		}
		if weight++; column.Form.Max == 0 || column.Form.Scale != nil {
			weight++
		}
	}
	return weight >= len(q.columns) && (key.Numbered || q.unique(&key))
}

// Keyless returns the scan as it would be if its key were not unique, and so with no hidden column.
func (s *Scan) Keyless() *Scan {
	keyless := *s
	keyless.Unique, keyless.list, keyless.width, keyless.places = false, s.query.list(), len(s.query.columns), nil
	return keyless.InAnyOrder()
}
