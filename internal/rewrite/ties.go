package rewrite

import (
	"slices"
	"strconv"

	"github.com/splitsql/splitsql/internal/dialect"
)

// Repeatable returns the scan with further columns in its ORDER BY, so that rows with the same key
// come in the same order when a chunk is read again, even under another plan. Rows that differ only
// in types that may have no order can still change places.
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
	refs, enough := q.identifying()
	if !enough {
		refs = append(refs, q.outputs...)
	}
	for _, ref := range refs {
		if !sorted[ref] && q.Column(ref).Form != nil {
			sorted[ref], ties = true, append(ties, dialect.Text(q.SQL(ref)))
		}
	}
	for i, ref := range q.outputs {
		if !enough && ref == (Ref{}) && q.grammar.SortsByPlace != nil && q.grammar.SortsByPlace(q.columns[i].DatabaseType) {
			ties = append(ties, dialect.Text(strconv.Itoa(i+1)))
		}
	}
	if !enough && !q.Distinct && len(q.GroupBy) == 0 {
		ties = append(ties, q.spellings()...)
	}
	repeatable := *s
	repeatable.ties = dialect.Join(", ", ties...)
	return &repeatable
}

// spellings returns terms that order the values which compare as equal and are spelt differently,
// as 'a' and 'A' may be.
func (q *Query) spellings() (terms []dialect.SQL) {
	pattern := q.grammar.Respelled
	for _, ref := range q.outputs {
		if ref == (Ref{}) || pattern == "" {
			continue
		}
		// An integer or a time has one spelling.
		if c := q.Column(ref); c.Form != nil && (c.Form.Max == 0 && c.Tick == 0 || q.grammar.Untyped) {
			terms = append(terms, dialect.Format(pattern, dialect.Text(c.SQL)))
		}
	}
	return terms
}

// identifying returns columns that help to tell the rows of the result apart, and whether they are enough.
func (q *Query) identifying() (refs []Ref, enough bool) {
	switch {
	case q.Distinct:
		return nil, false
	case len(q.GroupBy) > 0:
		for _, term := range q.GroupBy {
			refs = append(refs, q.term(term, true))
		}
		return refs, !slices.Contains(refs, Ref{})
	}
	for source, table := range q.Tables {
		if len(table.PrimaryKey) == 0 || table.Inherited {
			return refs, false
		}
		for _, name := range table.PrimaryKey {
			refs = append(refs, q.In(source, name))
		}
	}
	return refs, true
}

// InAnyOrder returns the scan with its chunks unsorted, unless the query has an order, or the key
// is unique and so tells how far a chunk has come. A join or a view would often have to sort them.
func (s *Scan) InAnyOrder() *Scan {
	unsorted := *s
	unsorted.anyOrder = !s.Unique && len(s.query.OrderBy) == 0
	return &unsorted
}
