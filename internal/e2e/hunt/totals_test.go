package hunt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/testdb"
)

// merges is true where totals are merged. Those databases convert freely between types, so more is asked of them.
func merges(kind testdb.Kind) bool { return kind.IsMySQL() || kind == testdb.SQLite }

// operand gives an expression over a row. None shows how equal values are spelt.
func (g *generator) operand(r *relation, classes ...class) term {
	x := g.integer(r)
	if fitting := filter(r.columns, func(c term) bool { return classes == nil || slices.Contains(classes, c.typ.class) }); len(fitting) > 0 && merges(g.kind) {
		x = pick(g.dice, fitting...)
	}
	if !g.oneIn(3) {
		return x
	}
	return g.compute(x, g.integer(r).sql)
}

// compute wraps a term in an expression, which may use another number.
func (g *generator) compute(x term, y string) term {
	forms := map[class][]string{
		number: {"@ + 1", "@ * 2 - #", "-@", "abs(@)", "coalesce(@, 0)", "CASE WHEN # > 1 THEN @ ELSE 0 END", "nullif(@, 1)",
			"@ * 1.5", "@ / 4", "round(@ / 3, 2)", "@ % 3", "@ > 1", "@ IS NULL", "@ * 1000000", "round(@, 1)", "@ BETWEEN 1 AND 3"},
		text:  {"upper(@)", "coalesce(@, 'none')", "@ > 'a'", "@ = 'A'", "@ IN ('b', 5)", "CASE WHEN @ IS NULL THEN 'n' ELSE 'y' END", "@ LIKE 'b%'"},
		date:  {"date(@)", "@ > '2026-01-01'", "coalesce(@, '2000-01-01')"},
		other: {"@ IS NULL", "@ > 1", "coalesce(@, @)", "@ = 26"},
	}[x.typ.class]
	switch {
	case !merges(g.kind):
		forms = forms[:7]
	case g.kind.IsMySQL() && x.typ.class == number:
		forms = append(forms, "IF(@ > 1, @, 0)", "greatest(@, 1)")
	case g.kind.IsMySQL() && x.typ.class == date:
		forms = append(forms, "year(@)", "date_format(@, '%Y-%m')", "@ - INTERVAL 1 DAY", "datediff(@, '2026-01-01')")
	}
	form, class := pick(g.dice, forms...), x.typ.class
	if strings.ContainsAny(x.sql, " -") {
		x.sql = "(" + x.sql + ")"
	}
	if class != number && form != "upper(@)" {
		class = other
	}
	return term{sql: strings.NewReplacer("@", x.sql, "#", y).Replace(form), typ: &columnType{class: class}}
}

func (g *generator) aggregate(r *relation) term {
	n := g.integer(r).sql
	switch f := pick(g.dice, "count(*)", "count", "distinct", "sum", "sum", "avg", "avg", "min", "max", "rare"); {
	case f == "count(*)", f == "rare" && !merges(g.kind):
		return computed("count(*)")
	case f == "count":
		return computed("COUNT(" + g.operand(r).sql + ")")
	case f == "distinct":
		return computed("count(DISTINCT " + g.operand(r).sql + ")")
	case f == "min", f == "max":
		operand := g.operand(r)
		return term{sql: f + "(" + operand.sql + ")", typ: operand.typ}
	case f == "rare" && g.kind.IsMySQL():
		return term{sql: pick(g.dice, "bit_and", "bit_or", "bit_xor") + "(" + n + ")", typ: &columnType{class: other}}
	case f == "rare":
		return computed(strings.ReplaceAll(pick(g.dice, "total(#)", "sum(#) FILTER (WHERE # > 3)", "avg(#) FILTER (WHERE # <> 1)", "count(*) FILTER (WHERE # > 0)"), "#", n))
	default:
		// Floats in quarters add up exactly, but not once they are divided by 3 or rounded to tenths.
		return computed(f + "(" + strings.NewReplacer("/ 3", "/ 1", ", 1)", ", 2)").Replace(g.operand(r, number).sql) + ")")
	}
}

// total gives an expression over a group.
func (g *generator) total(r *relation, keys []term) term {
	total := g.aggregate(r)
	if len(keys) > 0 && g.oneIn(5) {
		total = pick(g.dice, keys...)
	}
	switch pick(g.dice, "plain", "plain", "plain", "computed", "computed", "share") {
	case "computed":
		return g.compute(total, "count(*)")
	case "share":
		if strings.HasPrefix(total.sql, "sum(") {
			return computed(total.sql + pick(g.dice, " / count(*)", " / (SELECT sum(i) FROM t)", " / sum(count(*)) OVER ()"))
		}
	}
	return total
}

func (g *generator) direction() string { return pick(g.dice, "", " DESC", " ASC") }

func (g *generator) top(r *relation) {
	if r.keys == nil {
		r = g.table()
	}
	g.shapes["top rows"], g.ordered = true, true
	items := pick(g.dice, list(r.columns[:1])+", "+g.operand(r).sql+" AS x", g.operand(r).sql+", "+g.operand(r).sql, "*")
	by := []string{g.operand(r).sql + g.direction()}
	if items != "*" && g.oneIn(3) {
		by[0] = "2" + g.direction()
	}
	for _, x := range r.keys[0] {
		by = append(by, x.sql+g.direction())
	}
	g.text = "SELECT " + items + " FROM " + r.from + g.where(r) + " ORDER BY " + strings.Join(by, ", ") + g.limit()
}

// totals draws aggregates. If ranked, they are the best few groups of an index's first columns.
func (g *generator) totals(r *relation, ranked bool) {
	g.shapes["totals"], g.vague = true, true
	var keys []term
	if ranked = ranked && len(r.indexes) > 0; ranked {
		g.shapes["top groups"] = true
		index := pick(g.dice, r.indexes...)
		for _, column := range index[:1+g.roll(len(index))] {
			keys = append(keys, column.term)
		}
	}
	for range pick(g.dice, 0, 1, 1, 1, 2) - len(keys) {
		keys = append(keys, g.operand(r))
	}
	var items, groups, ties []string
	for n, key := range keys {
		groups, ties = append(groups, key.sql), append(ties, key.sql+g.direction())
		switch alias, way := fmt.Sprint("key", n), pick(g.dice, "as written", "alias", "place", "hidden"); {
		case way == "hidden":
		case way == "as written", g.kind == testdb.SQLServer:
			items = append(items, key.sql)
		case way == "alias":
			items, groups[n], ties[n] = append(items, key.sql+" AS "+alias), alias, alias+g.direction()
		default:
			items = append(items, key.sql)
			groups[n], ties[n] = fmt.Sprint(len(items)), fmt.Sprint(len(items), g.direction())
		}
	}
	from := " FROM " + r.from + g.where(r)
	if len(items) == len(keys) && len(keys) > 0 && !ranked && g.oneIn(5) {
		g.text = "SELECT DISTINCT " + strings.Join(items, ", ") + from
		g.orderGroups(ties)
		return
	}
	// The alias i hides a column.
	alias := pick(g.dice, "total", "total", "i")
	items = append(items, g.aggregate(r).sql+" AS "+alias)
	for range g.roll(3) {
		items = append(items, g.total(r, keys).sql)
	}
	if g.text = "SELECT " + strings.Join(items, ", ") + from; len(keys) > 0 {
		g.text += " GROUP BY " + strings.Join(groups, ", ")
	}
	if conditions := []string{"count(*) > 1", "(" + g.total(r, keys).sql + ") > 1"}; g.oneIn(4) {
		// Where i is also a column that is not grouped, SQLite would take it from any row.
		if merges(g.kind) && (alias != "i" || g.kind.IsMySQL()) {
			conditions = append(conditions, alias+" > 1", alias+" IS NOT NULL")
		}
		// Beside these two, MariaDB's plain query loses groups in HAVING if an index gives them.
		loses := g.kind == testdb.MariaDB && strings.Contains(g.text, "count(DISTINCT") && strings.Contains(g.text, "OVER ()")
		if condition := pick(g.dice, conditions...); !loses {
			g.text += " HAVING " + condition
		}
	}
	if ranked {
		g.ordered = true
		g.text += " ORDER BY " + pick(g.dice, alias, g.aggregate(r).sql) + g.direction() + ", " + strings.Join(ties, ", ") + g.limit()
	} else if len(keys) > 0 {
		if first := pick(g.dice, "", alias, g.total(r, keys).sql); first != "" {
			ties = slices.Insert(ties, 0, first+g.direction())
		}
		g.orderGroups(ties)
	}
}

func (g *generator) orderGroups(by []string) {
	if g.ordered = g.oneIn(2); g.ordered {
		if g.text += " ORDER BY " + strings.Join(by, ", "); g.oneIn(3) {
			g.text += g.limit()
		}
	}
}
