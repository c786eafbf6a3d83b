package rewrite

import (
	"github.com/splitsql/splitsql/internal/dialect"
)

// Repeatable returns the scan with further columns in its ORDER BY, so that rows with the same key
// come in the same order when a chunk is read again, even under another plan. Rows that differ only
// in subqueries, or in types that may have no order, can still change places.
func (s *Scan) Repeatable() *Scan {
	if s.Unique {
		return s
	}
	q, sorted := s.query, map[Ref]bool{{}: true}
	for _, column := range s.Columns {
		sorted[Ref{s.Source, column.Name}] = true
	}
	for _, term := range q.OrderBy {
		sorted[q.term(term, false)] = true
	}
	var ties []dialect.SQL
	for _, ref := range q.identifying() {
		if !sorted[ref] && q.Column(ref).Form != nil {
			sorted[ref], ties = true, append(ties, dialect.Text(q.SQL(ref)))
		}
	}
	repeatable := *s
	repeatable.ties = dialect.Join(", ", ties...)
	return &repeatable
}

// identifying returns columns that tell the rows of the result apart, as far as any do.
func (q *Query) identifying() []Ref {
	var refs []Ref
	switch {
	case q.Distinct:
		return q.outputs
	case len(q.GroupBy) > 0:
		for _, term := range q.GroupBy {
			refs = append(refs, q.term(term, true))
		}
		return refs
	}
	for source, table := range q.Tables {
		if len(table.PrimaryKey) == 0 || table.Inherited {
			refs = append(refs, q.outputs...)
			for _, name := range q.Uses {
				refs = append(refs, q.resolve(name))
			}
			return refs
		}
		for _, name := range table.PrimaryKey {
			refs = append(refs, q.In(source, name))
		}
	}
	return refs
}

// InAnyOrder returns the scan with its chunks unsorted, unless the query has an order, or the key
// is unique and so tells how far a chunk has come. A join or a view would often have to sort them.
func (s *Scan) InAnyOrder() *Scan {
	unsorted := *s
	unsorted.anyOrder = !s.Unique && len(s.query.OrderBy) == 0
	return &unsorted
}
