package rewrite

import (
	"regexp"
	"slices"
)

// longType matches the names of types whose values may be long, and a name that is not known.
var longType = regexp.MustCompile(`(?i)CHAR|TEXT|LOB|BINARY|BYTEA|JSON|XML|^_|^$`)

// Burdens reports whether the columns of a unique key that the query does not select would add two
// thirds or more to the cost of a row. Text and bytes count twice, so one long value keeps an integer key.
func (q *Query) Burdens(key Key) bool {
	carried, own := 0, len(q.columns)
	for _, column := range key.Columns {
		if slices.Contains(q.outputs, Ref{key.Source, column.Name}) {
			continue
		}
		if carried++; column.Form.Max == 0 || longType.MatchString(column.Type) {
			carried++
		}
	}
	for _, column := range q.columns {
		if longType.MatchString(column.DatabaseType) {
			own++
		}
	}
	return 3*carried >= 2*own && (key.Numbered || q.unique(&key))
}

// Keyless returns the scan as it would be if its key were not unique, and so with no hidden column.
func (s *Scan) Keyless() *Scan {
	keyless := *s
	keyless.Unique, keyless.list, keyless.width, keyless.places = false, s.query.list(), len(s.query.columns), nil
	return keyless.InAnyOrder()
}

// IsOneShortColumn reports whether the query gives one column of a table as it is, of a type with
// short values, and with no filter or order.
func (q *Query) IsOneShortColumn() bool {
	return len(q.outputs) == 1 && q.outputs[0] != Ref{} && !longType.MatchString(q.columns[0].DatabaseType) &&
		q.Where.Empty() && len(q.OrderBy) == 0 && !q.Distinct
}

// Computes reports whether any column of the result is more than a column of a source.
func (q *Query) Computes() bool { return slices.Contains(q.outputs, Ref{}) }
