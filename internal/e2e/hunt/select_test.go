package hunt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/testdb"
)

// inner draws a block for a view, CTE or derived table.
func (g *generator) inner(depth int) *block {
	var b *block
	switch pick(g.dice, "rows", "rows", "rows", "rows", "groups", "distinct", "windows", "union") {
	case "rows":
		b = g.rows(g.source(depth))
	case "groups":
		b = g.groups(g.source(depth))
	case "distinct":
		b = g.distinct(g.source(depth))
	case "windows":
		b = g.windows(g.source(depth))
	default:
		b = g.union(false)
	}
	g.name(b)
	return b
}

// name gives the items names that differ, and may have two of them swap.
func (g *generator) name(b *block) {
	for i := range b.items {
		x := &b.items[i]
		if x.name == "" || slices.ContainsFunc(b.items[:i], func(y term) bool { return y.name == x.name }) || g.oneIn(12) {
			for n := i; x.name == "" || slices.ContainsFunc(b.items[:i], func(y term) bool { return y.name == x.name }) || n == i; n++ {
				x.name = fmt.Sprint("c", n)
			}
		}
	}
	if g.oneIn(4) {
		x, y := &b.items[g.roll(len(b.items))], &b.items[g.roll(len(b.items))]
		x.name, y.name = y.name, x.name
	}
}

// leading draws some columns, which mostly begin an index.
func (g *generator) leading(r *relation) []term {
	if r.indexes == nil || g.oneIn(8) {
		return some(g.dice, 1+g.roll(2), r.columns)
	}
	index := pick(g.dice, r.indexes...)
	return termsOf(index[:1+g.roll(len(index))])
}

// columns draws a select list: some or all of the relation's columns, mostly with those of an index and a key.
func (g *generator) columns(r *relation) []term {
	if r.alias != "" && g.oneIn(3) {
		return slices.Clone(r.columns)
	}
	var items []term
	if r.indexes != nil && !g.oneIn(4) {
		items = termsOf(pick(g.dice, r.indexes...))
	}
	if r.keys != nil && !g.oneIn(3) {
		items = including(items, r.keys[0]...)
	}
	return including(items, some(g.dice, 1+g.roll(2), r.columns)...)
}

func including(terms []term, more ...term) []term {
	for _, x := range more {
		if !slices.ContainsFunc(terms, x.is) {
			terms = append(terms, x)
		}
	}
	return terms
}

func (g *generator) rows(r *relation) *block {
	b := &block{source: r, items: g.columns(r), order: r.order}
	if g.oneIn(3) {
		b.items = append(b.items, g.expression(r))
	}
	b.rest = g.where(r)
	return b
}

// grouping starts a block with a row for each value of some columns.
func (g *generator) grouping(r *relation) *block {
	keys := g.leading(r)
	if g.oneIn(3) {
		keys = some(g.dice, len(keys)+1, including(keys, pick(g.dice, r.columns...)))
	}
	for i := range keys {
		keys[i].vague = true
	}
	g.vague = true
	b := &block{source: r, items: slices.Clone(keys), rest: g.where(r)}
	b.order = r.through(func(x term) (term, bool) {
		x.vague = true
		return x, slices.ContainsFunc(keys, x.is)
	})
	b.keys = [][]term{keys}
	return b
}

func (g *generator) distinct(r *relation) *block {
	g.shapes["DISTINCT"] = true
	b := g.grouping(r)
	b.distinct = true
	return b
}

func (g *generator) groups(r *relation) *block {
	g.shapes["GROUP BY"] = true
	b := g.grouping(r)
	b.rest += " GROUP BY " + list(b.items)
	if g.oneIn(6) {
		b.items = b.items[:len(b.items)-1]
	}
	for n := pick(g.dice, 1, 2, 0); n > 0 || len(b.items) == 0; n-- {
		form := pick(g.dice, "count(*)", "max(#)", "min(#)", "count(DISTINCT #)", "sum(#)")
		total := computed(strings.ReplaceAll(form, "#", g.integer(r).sql))
		if form == "sum(#)" {
			total.typ, total.family = &columnType{"decimal", other, small.values}, ""
		}
		b.items = append(b.items, total)
	}
	if g.oneIn(5) {
		b.rest += " HAVING " + pick(g.dice, "count(*) > 1", "count(*) < 3", "max("+g.integer(r).sql+") > 3")
	}
	return b
}

func (g *generator) windows(r *relation) *block {
	b := g.rows(r)
	partition := g.leading(r)
	for range pick(g.dice, 1, 1, 2) {
		b.items = append(b.items, g.window(r, partition, pick(g.dice, "count(*)", "max(#)", "rank()", "row_number()", "lag(#)", "count(#)")))
		if g.oneIn(3) {
			partition = g.leading(r)
		}
	}
	return b
}

func (g *generator) window(r *relation, partition []term, function string) term {
	g.shapes["window"] = true
	over := "PARTITION BY " + list(partition)
	if g.oneIn(20) {
		over = ""
	}
	by := some(g.dice, 1, r.columns)
	switch needsKey := function == "row_number()" || function == "lag(#)"; {
	case needsKey && r.keys != nil:
		by = including(by[:g.roll(2)], r.keys[0]...)
	case needsKey:
		function = "dense_rank()"
	case function != "rank()" && !g.oneIn(3):
		by = nil
	}
	if by != nil {
		over += " ORDER BY " + spell(mapped(by, func(x term) sortKey { return sortKey{term: x, descending: g.oneIn(2)} }))
	}
	return computed(strings.ReplaceAll(function, "#", g.integer(r).sql) + " OVER (" + over + ")")
}

// latest draws the first row of each group in some order.
func (g *generator) latest(r *relation) *block {
	g.shapes["latest row"] = true
	ranked, partition := g.rows(r), g.leading(r)
	ranked.items = append(including(ranked.items, partition...), g.window(r, partition, "row_number()"))
	g.name(ranked)
	outer := g.derived(ranked)
	rank := outer.columns[len(outer.columns)-1]
	return &block{source: outer, items: g.columns(outer), order: outer.order, rest: g.where(outer, rank.sql+pick(g.dice, " = 1", " = 1", " <= 2"))}
}

// union draws arms that select the same columns of either table.
func (g *generator) union(outermost bool) *block {
	g.shapes["UNION ALL"] = true
	first := g.table()
	b := &block{source: first, items: g.columns(first), order: order{indexes: first.indexes}, closed: true, rest: g.where(first)}
	columns, tagged := slices.Clone(b.items), g.oneIn(2)
	if tag := computed("0"); tagged {
		b.items = append(b.items, tag)
		b.keys = [][]term{{first.columns[0], tag}}
	}
	for n := range pick(g.dice, 1, 1, 1, 2) {
		r := g.table()
		arm := &block{source: r, rest: g.where(r)}
		for i, x := range columns {
			y := r.columns[slices.IndexFunc(r.columns, func(y term) bool { return y.name == x.name })]
			switch {
			case x.name == "k" && g.oneIn(3):
				y = pick(g.dice, r.columns[0], computed("NULL"), computed("6"))
			case y.typ == x.typ:
			case g.kind == testdb.SQLite && !outermost:
				// SQLite's manual leaves open which arm's affinity and collation such a column has.
				y = computed("NULL")
			default:
				b.items[i].family = ""
			}
			arm.items = append(arm.items, y)
		}
		if tagged {
			arm.items = append(arm.items, computed(fmt.Sprint(n+1)))
		}
		b.rest += " UNION ALL " + arm.String()
	}
	return b
}
