package rewrite

import (
	"regexp"
	"slices"

	"github.com/splitsql/splitsql/internal/dialect"
)

// bestIndex returns the index that shares the most leading columns with the key, or nil if none
// starts as it does.
func (q *Query) bestIndex(key *Key) *dialect.Index {
	var best *dialect.Index
	most := 0
	for i, index := range q.Tables[key.Source].Indexes {
		if n := key.shares(index); n > most {
			best, most = &q.Tables[key.Source].Indexes[i], n
		}
	}
	return best
}

// shares counts the leading columns that the key has in common with an index.
func (k *Key) shares(index dialect.Index) (n int) {
	for n < min(len(index.Columns), len(k.Columns)) && index.Columns[n].Name == k.Columns[n].Name &&
		index.Columns[n].Sorting == k.Columns[n].Sorting {
		n++
	}
	return n
}

// startsIndex reports whether the key's index, which it must have, gives rows in its order when read forwards.
func (k *Key) startsIndex() bool {
	n := k.shares(*k.index)
	return slices.EqualFunc(k.Columns, k.index.Columns[:n], func(a KeyColumn, b dialect.IndexColumn) bool { return a.Desc == b.Desc })
}

// backwards reports whether the scan runs against the key's index, which it must have.
func (k *Key) backwards() bool { return k.index.Columns[0].Desc != k.Columns[0].Desc }

// pivot returns the first column of the key that ends the declared part of an index and has others
// after it, or -1. A clustered table orders such an index by the primary key next, but not every
// database keeps that order backwards: see Rules.ReadsFixedRangeForwards. The indexes behind a view
// are unknown.
func (q *Query) pivot(key *Key) int {
	if !q.grammar.ReadsFixedRangeForwards {
		return -1
	}
	table := q.Tables[key.Source]
	for n := 1; n < len(key.Columns); n++ {
		ends := func(index dialect.Index) bool { return len(index.Columns)-index.Implied == n && key.shares(index) >= n }
		if table.View || q.Sources[key.Source].Table == nil || slices.ContainsFunc(table.Indexes, ends) {
			return n - 1
		}
	}
	return -1
}

// notBeyond loosens the filters that set a column equal to a value, so that all before it passes too.
func (q *Query) notBeyond(ref Ref, column KeyColumn) dialect.SQL {
	var limits []dialect.SQL
	for _, filter := range q.filtersOn(ref) {
		if filter.Op != "=" && filter.Op != "IN" || len(filter.Values) > 1 {
			continue
		}
		// The label of a member would be compared as text, which says nothing of its place.
		if _, number := q.integer(filter.Values[0]); number || !column.Form.Listed {
			limits = append(limits, dialect.Compare(column.SQL, column.directed("<="), q.text(filter.Values[0])))
		}
	}
	return dialect.And(limits...)
}

var indexHint = regexp.MustCompile(`(?i)\b(use|force|ignore)\s+(index|key)\b`)

// source returns the key's source, made to use the key's index unless the caller has a hint of its own.
func (s *Scan) source(q *Query) dialect.SQL {
	span := q.Sources[s.Source].Span
	if s.index == nil || indexHint.MatchString(q.statement.Slice(span)) {
		return q.text(span)
	}
	return dialect.Join(" ", q.text(span), optional(s.index.Force))
}

// from returns the FROM of a chunk. The order of a join is left to the optimizer.
func (s *Scan) from(q *Query) dialect.SQL {
	if q.From != q.Sources[s.Source].Span {
		return q.text(q.From)
	}
	return s.source(q)
}

// settled returns how many leading columns have one value throughout a range, and so are left out
// of ORDER BY where they could cause a sort.
func (s *Scan) settled(after, through []any) int {
	n := 0
	for s.query.grammar.SortsByConstants && n < min(len(after), len(through), len(s.Columns)-1) &&
		after[n] != nil && after[n] == through[n] && !s.Columns[n].Zoned {
		n++
	}
	return n
}

// TakesLimit is false if the key comes through a CTE or view that is read in several places. Under
// a LIMIT, MySQL may take the index that it made for another of those for the order of this one.
func (s *Scan) TakesLimit() bool {
	if inner := s.query.Sources[s.Source].Inner; inner != nil && inner.Shared {
		return false
	}
	return !slices.ContainsFunc(s.query.descend(Ref{s.Source, s.Columns[0].Name}), func(at step) bool { return at.shared })
}
