package merge

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// query is a random statement. If ordered, its ORDER BY leaves no ties.
type query struct {
	text    string
	args    []any
	ordered bool
}

// term is an expression with the class of its value.
type term struct {
	sql   string
	class class
}

func (tab *table) drawColumn(t *rapid.T, classes ...class) term {
	var fitting []term
	for _, c := range tab.columns {
		if len(classes) == 0 || slices.Contains(classes, c.class) {
			fitting = append(fitting, term{pick(t, "qualifier", "", "", "t.") + c.name, c.class})
		}
	}
	return pick(t, "column", fitting...)
}

// drawOperand gives an expression over a row. None shows how equal values are spelt.
func (tab *table) drawOperand(t *rapid.T, classes ...class) term {
	c := tab.drawColumn(t, classes...)
	if !oneIn(t, 3, "computed") {
		return c
	}
	return tab.compute(t, c, "i")
}

// compute wraps a term in an expression, which may use another number.
func (tab *table) compute(t *rapid.T, x term, y string) term {
	forms := map[class][]string{
		number: {"@ + 1", "@ * 2 - #", "@ * 1.5", "@ / 4", "round(@ / 3, 2)", "-@", "abs(@)", "@ % 3", "coalesce(@, 0)", "@ > 1", "@ IS NULL",
			"CASE WHEN # > 1 THEN @ ELSE 0 END", "@ * 1000000", "round(@, 1)", "@ BETWEEN 1 AND 3", "nullif(@, 1)"},
		text:  {"upper(@)", "coalesce(@, 'none')", "@ > 'a'", "@ = 'A'", "@ IN ('b', 5)", "CASE WHEN @ IS NULL THEN 'n' ELSE 'y' END", "@ LIKE 'b%'"},
		date:  {"date(@)", "@ > '2026-01-01'", "coalesce(@, '2000-01-01')"},
		other: {"@ IS NULL", "@ > 1", "coalesce(@, @)", "@ = 26"},
	}[x.class]
	if tab.kind.IsMySQL() && x.class == date {
		forms = append(forms, "year(@)", "date_format(@, '%Y-%m')", "@ - INTERVAL 1 DAY", "datediff(@, '2026-01-01')")
	}
	if tab.kind.IsMySQL() && x.class == number {
		forms = append(forms, "IF(@ > 1, @, 0)", "greatest(@, 1)")
	}
	form := pick(t, "form", forms...)
	if strings.ContainsAny(x.sql, " ") {
		x.sql = "(" + x.sql + ")"
	}
	computed := term{strings.NewReplacer("@", x.sql, "#", y).Replace(form), x.class}
	if x.class != number && !strings.HasPrefix(form, "upper") {
		computed.class = other
	}
	return computed
}

func (tab *table) drawAggregate(t *rapid.T) term {
	functions := []string{"count(*)", "count", "distinct", "sum", "sum", "avg", "avg", "min", "max", "rare"}
	switch f := pick(t, "function", functions...); {
	case f == "count(*)":
		return term{f, number}
	case f == "count":
		return term{"COUNT(" + tab.drawOperand(t).sql + ")", number}
	case f == "distinct":
		return term{"count(DISTINCT " + tab.drawOperand(t).sql + ")", number}
	case f == "min", f == "max":
		operand := tab.drawOperand(t)
		return term{f + "(" + operand.sql + ")", operand.class}
	case f == "rare" && tab.kind.IsMySQL():
		return term{pick(t, "bits", "bit_and", "bit_or", "bit_xor") + "(i)", other}
	case f == "rare":
		return term{pick(t, "rare", "total(i)", "sum(i) FILTER (WHERE id > 9)", "avg(i) FILTER (WHERE k = 1)", "count(*) FILTER (WHERE i > 0)"), number}
	default:
		// Floats in quarters add up exactly, but not once they are divided by 3.
		return term{f + "(" + strings.ReplaceAll(tab.drawOperand(t, number).sql, "/ 3", "/ 1") + ")", number}
	}
}

// drawTotal gives an expression over a group.
func (tab *table) drawTotal(t *rapid.T, keys []term) term {
	total := tab.drawAggregate(t)
	if len(keys) > 0 && oneIn(t, 5, "of a key") {
		total = pick(t, "key", keys...)
	}
	switch pick(t, "total", "plain", "plain", "plain", "computed", "computed", "share") {
	case "computed":
		return tab.compute(t, total, "count(*)")
	case "share":
		if strings.HasPrefix(total.sql, "sum(") {
			return term{total.sql + pick(t, "whole", " / count(*)", " / (SELECT sum(i) FROM t)", " / sum(count(*)) OVER ()"), number}
		}
	}
	return total
}

func (tab *table) drawSource(t *rapid.T, q *query) string {
	from := pick(t, "from", "t", "t", "t", "t JOIN dim ON dim.dim_id = t.k", "t LEFT JOIN dim ON dim.dim_id = t.k", "v t", "(SELECT * FROM t WHERE id <> 6) t")
	where := pick(t, "where", "", "", " WHERE id > ?", " WHERE i > 0 OR k = ?", " WHERE id < 0", " WHERE k IN (SELECT dim_id FROM dim WHERE label <> 'two')",
		" WHERE EXISTS (SELECT 1 FROM dim x WHERE x.dim_id = t.k)")
	if strings.Contains(where, "?") {
		q.args = append(q.args, pick(t, "argument", 2, 20))
	}
	return " FROM " + from + where
}

func (q *query) drawLimit(t *rapid.T) string {
	limit := pick(t, "limit", " LIMIT 3", " LIMIT 1", " LIMIT 2 OFFSET 3", " LIMIT 1, 4", " LIMIT 100", " LIMIT ?", " LIMIT 0")
	if strings.Contains(limit, "?") {
		q.args = append(q.args, 2)
	}
	return limit
}

func direction(t *rapid.T) string { return pick(t, "direction", "", " DESC", " ASC") }

func (tab *table) drawTop(t *rapid.T) (q query) {
	list := pick(t, "list", "t.*", "id, "+tab.drawOperand(t).sql+" AS x", tab.drawColumn(t).sql+", "+tab.drawOperand(t).sql)
	q.text = "SELECT " + list + tab.drawSource(t, &q) + " ORDER BY "
	q.text += pick(t, "order", tab.drawOperand(t).sql, tab.drawOperand(t).sql, "2") + direction(t) + ", t.id" + direction(t) + q.drawLimit(t)
	q.ordered = true
	return q
}

func (tab *table) drawTotals(t *rapid.T) (q query) {
	var keys []term
	var list, groups, ties []string
	for n := range pick(t, "keys", 0, 1, 1, 1, 2) {
		key := tab.drawOperand(t)
		keys, groups, ties = append(keys, key), append(groups, key.sql), append(ties, key.sql+direction(t))
		switch alias := fmt.Sprint("key", n); pick(t, "named", "as written", "alias", "place", "hidden") {
		case "as written":
			list = append(list, key.sql)
		case "alias":
			list, groups[n], ties[n] = append(list, key.sql+" AS "+alias), alias, alias+direction(t)
		case "place":
			list = append(list, key.sql)
			groups[n], ties[n] = fmt.Sprint(len(list)), fmt.Sprint(len(list), direction(t))
		}
	}
	if len(list) == len(keys) && len(keys) > 0 && oneIn(t, 5, "distinct") {
		q.text = "SELECT DISTINCT " + strings.Join(list, ", ") + tab.drawSource(t, &q)
		if q.ordered = oneIn(t, 2, "ordered"); q.ordered {
			q.text += " ORDER BY " + strings.Join(ties, ", ") + pick(t, "limit", "", " LIMIT 3")
		}
		return q
	}
	// The alias i hides a column.
	alias := pick(t, "alias", "total", "total", "i")
	list = append(list, tab.drawAggregate(t).sql+" AS "+alias)
	for range pick(t, "totals", 0, 1, 2) {
		list = append(list, tab.drawTotal(t, keys).sql)
	}
	q.text = "SELECT " + strings.Join(list, ", ") + tab.drawSource(t, &q)
	if len(keys) > 0 {
		q.text += " GROUP BY " + strings.Join(groups, ", ")
	}
	if oneIn(t, 4, "having") {
		q.text += " HAVING " + pick(t, "condition", "count(*) > 1", alias+" > 1", alias+" IS NOT NULL", "("+tab.drawTotal(t, keys).sql+") > 1")
	}
	if q.ordered = len(keys) > 0 && oneIn(t, 2, "ordered"); q.ordered {
		if first := pick(t, "order", "", alias, tab.drawTotal(t, keys).sql); first != "" {
			ties = slices.Insert(ties, 0, first+direction(t))
		}
		if q.text += " ORDER BY " + strings.Join(ties, ", "); oneIn(t, 3, "limited") {
			q.text += q.drawLimit(t)
		}
	}
	return q
}
