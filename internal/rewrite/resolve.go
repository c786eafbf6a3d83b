package rewrite

import (
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// Ref is a column of one of a query's sources. The zero Ref is anything else, or anything uncertain.
type Ref struct {
	Source int
	Name   string
}

// SQL returns the column, qualified so that no alias can shadow it.
func (q *Query) SQL(column Ref) string {
	return q.Qualifier(column.Source) + "." + q.grammar.Quote(column.Name)
}

// Qualifier returns the text that stands before the columns of a source.
func (q *Query) Qualifier(source int) string {
	if s := q.Sources[source]; s.Ref.Empty() {
		if i := slices.IndexFunc(q.statement.Aliases, func(a sqltext.Alias) bool { return a.End == s.Span.End }); i >= 0 {
			return q.statement.Aliases[i].Name
		}
	}
	return q.statement.Slice(q.Sources[source].Ref)
}

// named returns the query with the aliases that its text lacks.
func (q *Query) named() *Query {
	var edits []edit
	for _, alias := range q.statement.Aliases {
		edits = append(edits, insertion(alias.End, dialect.Text(" AS "+alias.Name)))
	}
	return q.edited(edits)
}

// Source returns the place of the source that is known by this name, or -1.
func (q *Query) Source(alias string) int { return q.grammar.Find(q.aliases, alias) }

// In returns the column of a source that name means.
func (q *Query) In(source int, name string) Ref {
	if source < 0 {
		return Ref{}
	}
	names := q.Tables[source].ColumnNames()
	if i := q.grammar.Find(names, name); i >= 0 {
		return Ref{source, names[i]}
	}
	return Ref{}
}

// resolve returns the column that a name means in WHERE. One that two sources have, or may have,
// is joined by USING, and belongs to neither.
func (q *Query) resolve(name sqltext.Name) Ref {
	switch {
	case len(name) == 0:
		return Ref{}
	case len(name) > 1:
		return q.In(q.Source(name[len(name)-2].Name), name.Last().Name)
	case len(q.Sources) == 1:
		return q.In(0, name[0].Name)
	}
	var found Ref
	for i, source := range q.Sources {
		column := q.In(i, name[0].Name)
		if source.Table == nil && (q.Merges || !q.tree.traces || column == Ref{} && q.computes(i, name[0].Name)) || column != (Ref{}) && found != (Ref{}) {
			return Ref{}
		} else if column != (Ref{}) {
			found = column
		}
	}
	return found
}

// computes reports whether a CTE or derived table is known to have a column that Tables lacks.
func (q *Query) computes(source int, name string) bool {
	in := q.inners[source]
	return in != nil && slices.ContainsFunc(in.names, func(own string) bool { return q.grammar.SameName(own, name) })
}

// SetColumns records the columns of the result. Tables must be complete.
func (q *Query) SetColumns(columns []rowbuf.Column) {
	q.columns, q.outputs, q.items = columns, make([]Ref, len(columns)), make([]sqltext.Item, len(columns))
	// The items before the first star and after the last have known places.
	items, first, last := q.Items, 0, len(columns)
	for ; len(items) > 0 && !items[0].Star && first < last; items, first = items[1:], first+1 {
		q.outputs[first], q.items[first] = q.resolve(items[0].Column), items[0]
	}
	for ; len(items) > 0 && !items[len(items)-1].Star && first < last; items, last = items[:len(items)-1], last-1 {
		q.outputs[last-1], q.items[last-1] = q.resolve(items[len(items)-1].Column), items[len(items)-1]
	}
	if q.nameClocks(q); len(items) == 0 || slices.ContainsFunc(items, func(item sqltext.Item) bool { return !item.Star }) {
		return
	}
	qualifier := items[0].Column
	if slices.ContainsFunc(items, func(item sqltext.Item) bool { return !slices.Equal(item.Column, qualifier) }) {
		qualifier = nil
	}
	// A source whose columns are not all known may have one of the same name as another's.
	uses := map[string]int{}
	for _, column := range columns[first:last] {
		uses[column.Name]++
	}
	for i := first; i < last; i++ {
		ref := q.resolve(append(slices.Clip(qualifier), sqltext.Ident{Name: columns[i].Name}))
		starred := func(item sqltext.Item) bool {
			return item.Column == nil || q.Source(item.Column.Last().Name) == ref.Source
		}
		if qualifier != nil || len(q.Sources) == 1 || uses[columns[i].Name] == 1 && slices.ContainsFunc(items, starred) {
			q.outputs[i] = ref
		}
	}
}

// setOutputs is SetColumns for a block whose columns are known from its text.
func (q *Query) setOutputs(columns []output) {
	q.columns, q.outputs, q.items = nil, nil, nil
	for _, c := range columns {
		q.columns, q.outputs, q.items = append(q.columns, rowbuf.Column{Name: c.name}), append(q.outputs, c.ref), append(q.items, c.item)
	}
}

// term returns the column that a term of ORDER BY or GROUP BY means. A bare name is first a column
// of the result. Databases differ on that for GROUP BY, so there both readings must agree.
func (q *Query) term(term sqltext.Term, grouping bool) Ref {
	if term.Position > 0 && term.Position <= len(q.outputs) {
		return q.outputs[term.Position-1]
	}
	input := q.resolve(term.Column)
	if len(term.Column) != 1 {
		return input
	}
	var readings []Ref
	for i, column := range q.columns {
		if q.grammar.SameName(column.Name, term.Column[0].Name) {
			readings = append(readings, q.outputs[i])
		}
	}
	// A driver may report other names, as MySQL's does with columnsWithAlias.
	for _, item := range q.Items {
		if q.grammar.SameName(item.Alias.Name, term.Column[0].Name) {
			readings = append(readings, q.resolve(item.Column))
		}
	}
	someTableHasIt := slices.ContainsFunc(q.Tables, func(t *dialect.Table) bool { return q.grammar.Find(t.ColumnNames(), term.Column[0].Name) >= 0 })
	if len(readings) == 0 || grouping && someTableHasIt {
		readings = append(readings, input)
	}
	if readings = slices.Compact(readings); len(readings) > 1 {
		return Ref{}
	}
	return readings[0]
}

// Column returns a column for use in a key, in ascending order.
func (q *Query) Column(ref Ref) KeyColumn {
	source, table := q.Sources[ref.Source], q.Tables[ref.Source]
	column := KeyColumn{Column: *table.Column(ref.Name), SQL: q.SQL(ref), nullsHigh: q.grammar.NullsLast}
	if table.Inherited && !source.Only {
		column.NotNull = false
	}
	if column.Form != nil && column.Form.CompareFiltered != nil && q.mayRestrict(ref) {
		form := *column.Form
		form.Compare, column.Form = form.CompareFiltered, &form
	}
	if q.Compound && !q.stored(ref.Source) {
		column.SQL = q.grammar.Unconverted + column.SQL
		if column.Form != nil && column.Form.CompareCompound != nil {
			form := *column.Form
			form.Compare, column.Form = form.CompareCompound, &form
		}
	}
	return column
}

// sortedAs returns a column for use in a key, in the order that an index gives it.
func (q *Query) sortedAs(source int, c dialect.IndexColumn) KeyColumn {
	column := q.Column(Ref{source, c.Name})
	column.Desc, column.Sorting = c.Desc, c.Sorting
	column.SQL, column.nullsHigh = q.grammar.Collated(column.SQL, c.Collation), column.nullsHigh != c.OtherNulls
	return column
}

// mayRestrict is false only if no condition of the query can be on the column.
func (q *Query) mayRestrict(ref Ref) bool {
	conditions := strings.ToLower(q.statement.Slice(q.Where))
	return len(q.Sources) > 1 || q.Nested || !q.spliced || q.Tables[ref.Source].View || !q.Grouping.Empty() ||
		strings.Contains(conditions, strings.ToLower(ref.Name)) || strings.Contains(conditions, "``")
}
