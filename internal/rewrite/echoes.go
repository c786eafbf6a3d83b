package rewrite

import (
	"slices"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// A server does not always carry a range across a join or into a subquery, and every chunk then
// reads the other side whole. So the range of the key's first column is repeated wherever it is
// implied. An echo never changes the rows of a chunk.

// echo is a place in the text, and a column that can there be held to the range.
type echo struct {
	column KeyColumn
	// nulls is true if the column is the key itself, whose NULLs a range may hold.
	nulls bool
	// edits puts a condition in its place.
	edits func(condition dialect.SQL) []edit
}

// pair is two columns that a block sets equal.
type pair struct {
	a, b Ref
	link sqltext.Link
}

// echoes finds the places for the range of a column of one of the query's driving sources.
func (q *Query) echoes(key Ref) (echoes []echo) {
	first := q.Column(key)
	add := func(block *Query, ref Ref, nulls bool, edits func(dialect.SQL) []edit) {
		if column := block.Column(ref); q.sameOrder(first, column) {
			echoes = append(echoes, echo{column, nulls, edits})
		}
	}
	into := func(block *Query, ref Ref) {
		for _, step := range block.descend(ref) {
			if step.editable {
				add(step.block, step.ref, true, step.block.restrict)
				echoes = append(echoes, step.block.across(step.ref, first)...)
			}
		}
	}
	into(q, key)
	for _, ref := range q.confined(key, first, func(ref Ref, p pair) {
		if !p.link.Outer || p.link.Joined == ref.Source {
			into(q, ref)
		}
	}) {
		for _, exists := range q.Exists {
			for _, block := range q.enter(q.statement, exists, &inner{}).arms {
				for _, link := range block.Links {
					if own, ok := block.correlates(link, q, ref); ok && !link.Outer {
						add(block, own, false, beside(link))
					}
				}
			}
		}
	}
	return append(echoes, q.across(key, first)...)
}

// across returns the echoes on the columns that the block's joins equate with one that is in range.
func (q *Query) across(ref Ref, first KeyColumn) (echoes []echo) {
	q.confined(ref, first, func(other Ref, p pair) {
		edits := beside(p.link)
		if p.link.Span.Empty() {
			edits = q.restrict
		}
		echoes = append(echoes, echo{column: q.Column(other), edits: edits})
	})
	return echoes
}

// confined returns the columns that are in range in every row of the block if ref is. It calls
// found for each other column that a pair equates with one of those.
func (q *Query) confined(ref Ref, first KeyColumn, found func(Ref, pair)) []Ref {
	confined, pairs := []Ref{ref}, q.pairs()
	for i := 0; i < len(confined); i++ {
		for _, p := range pairs {
			if p.b == confined[i] {
				p.a, p.b = p.b, p.a
			}
			if p.a != confined[i] || slices.Contains(confined, p.b) || !q.sameOrder(first, q.Column(p.b)) {
				continue
			}
			if found(p.b, p); !p.link.Outer && q.Drives(p.b.Source) {
				confined = append(confined, p.b)
			}
		}
	}
	return confined
}

// pairs returns the block's equalities between columns of two sources.
func (q *Query) pairs() (pairs []pair) {
	for _, link := range q.Links {
		if a, b := q.resolve(link.Left), q.resolve(link.Right); a != (Ref{}) && b != (Ref{}) && a.Source != b.Source {
			pairs = append(pairs, pair{a, b, link})
		}
	}
	for _, using := range q.Using {
		// With more sources, it takes the shape of the joins to say which one has the column.
		a, b := q.In(0, using.Column.Name), q.In(using.Source, using.Column.Name)
		if using.Source == 1 && a != (Ref{}) && b != (Ref{}) && q.Drives(0) && q.Drives(1) {
			pairs = append(pairs, pair{a: a, b: b})
		}
	}
	return pairs
}

// correlates returns the column of a subquery that a link of it equates with one of the outer block.
func (q *Query) correlates(link sqltext.Link, outer *Query, ref Ref) (Ref, bool) {
	for _, sides := range [][2]sqltext.Name{{link.Left, link.Right}, {link.Right, link.Left}} {
		if own := q.resolve(sides[0]); own != (Ref{}) && q.lacks(sides[1]) && outer.resolve(sides[1]) == ref {
			return own, true
		}
	}
	return Ref{}, false
}

// lacks reports whether a name certainly means nothing in the block itself.
func (q *Query) lacks(name sqltext.Name) bool {
	same := func(other string) bool { return q.grammar.SameName(other, name[max(len(name)-2, 0)].Name) }
	if len(name) > 1 {
		return !slices.ContainsFunc(q.aliases, same)
	}
	for source, table := range q.Tables {
		if q.Sources[source].Table == nil || slices.ContainsFunc(table.ColumnNames(), same) {
			return false
		}
	}
	return !slices.ContainsFunc(q.Items, func(item sqltext.Item) bool { return same(item.Alias.Name) })
}

// sameOrder reports whether two columns that are equal in a row are in the same ranges.
func (q *Query) sameOrder(key, other KeyColumn) bool {
	a, b := key.Form, other.Form
	switch {
	case b == nil, a.Name != b.Name, a.Listed, a.Blurs, b.Blurs, other.Denied:
		return false
	case q.grammar.Untyped:
		return a.Select == nil && key.Type == other.Type // and the bounds must be integers
	}
	return a.Max > 0 || key.Type == other.Type
}

// beside puts a condition after a link.
func beside(link sqltext.Link) func(dialect.SQL) []edit {
	return func(condition dialect.SQL) []edit {
		return []edit{insertion(link.Span.End, dialect.Format(" AND %s", condition))}
	}
}

// restrict puts a condition in the block's WHERE.
func (q *Query) restrict(condition dialect.SQL) []edit {
	if q.spliced {
		return []edit{{sql: condition, own: true}}
	} else if q.Where.Empty() {
		return []edit{{at: sqltext.Span{Start: q.bodyEnd(), End: q.bodyEnd()}, sql: condition, filters: true}}
	}
	opening := "%s AND ("
	if q.statement.Text[q.Where.Start-1] > ' ' { // as in WHERE(
		opening = " " + opening
	}
	return []edit{insertion(q.Where.Start, dialect.Format(opening, condition)), insertion(q.Where.End, dialect.Text(")"))}
}

func (q *Query) bodyEnd() int { return max(q.List.End, q.From.End) }

// echoed returns the query with the first column of a range repeated in all its places.
func (s *Scan) echoed(after, through []any) *Query {
	var edits []edit
	for _, echo := range s.echoes {
		column := echo.column
		column.Desc = s.Columns[0].Desc
		condition := dialect.And(s.limit(column, ">=", after), s.limit(column, "<=", through))
		if len(condition) == 0 {
			continue
		} else if echo.nulls && s.mayHoldNull(after, through) {
			condition = dialect.Or(condition, column.isNull())
		}
		edits = append(edits, echo.edits(condition)...)
	}
	return s.query.edited(edits)
}

// mayHoldNull reports whether a range may have rows with NULL in the key's first column.
func (s *Scan) mayHoldNull(after, through []any) bool {
	first, end := s.Columns[0], after
	if first.nullsLast() {
		end = through
	}
	return !first.NotNull && (len(end) == 0 || end[0] == nil)
}

// limit compares a column with the first value of a bound, if no row in range can fail that.
func (s *Scan) limit(column KeyColumn, op string, bound []any) dialect.SQL {
	if len(bound) == 0 || bound[0] == nil {
		return nil
	}
	n, integer := bound[0].(int64)
	if most := column.Form.Max; integer && most > 0 && (n > most || n < -most) || !integer && s.query.grammar.Untyped {
		return nil
	}
	return column.compare(op, bound[0])
}
