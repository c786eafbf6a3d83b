package hunt

import (
	"strconv"
	"strings"

	"github.com/splitsql/splitsql/internal/testdb"
)

// where draws a WHERE clause or none.
func (g *generator) where(r *relation, required ...string) string {
	var drawn []string
	for range pick(g.dice, 0, 0, 0, 1, 1, 2) {
		g.shapes["filter"] = true
		drawn = append(drawn, g.condition(r))
	}
	required = append(required, r.where...)
	if len(drawn) > 1 && g.oneIn(2) {
		if drawn = []string{strings.Join(drawn, " OR ")}; len(required) > 0 {
			drawn[0] = "(" + drawn[0] + ")"
		}
	}
	if required = append(required, drawn...); len(required) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(required, " AND ")
}

func (g *generator) condition(r *relation) string {
	switch pick(g.dice, "column", "column", "column", "indexed", "indexed", "expression", "subquery", "subquery", "clock") {
	case "indexed":
		return g.comparison(g.leading(r)[0])
	case "expression":
		x := g.expression(r)
		if g.kind == testdb.SQLServer {
			x.sql = "0 + " + x.sql // the parser that checks its SQL stumbles over a leading bracket
		}
		return g.comparison(x)
	case "subquery":
		return g.subquery(r)
	case "clock":
		return g.clock(r)
	default:
		return g.comparison(pick(g.dice, r.columns...))
	}
}

func (g *generator) comparison(x term) string {
	switch op := pick(g.dice, "<>", "=", ">", ">=", "<=", "IN", "NOT IN", "BETWEEN", "IS NULL", "IS NOT NULL"); op {
	case "IN", "NOT IN":
		return x.sql + " " + op + " (" + g.constant(x.typ) + ", " + g.constant(x.typ) + ")"
	case "BETWEEN":
		return x.sql + " BETWEEN " + g.constant(x.typ) + " AND " + g.constant(x.typ)
	case "IS NULL", "IS NOT NULL":
		return x.sql + " " + op
	default:
		return x.sql + " " + op + " " + g.constant(x.typ)
	}
}

// constant draws a literal, or an argument with its value.
func (g *generator) constant(typ *columnType) string {
	literal := typ.literal(g.dice)
	if !g.oneIn(3) {
		return literal
	}
	if n, err := strconv.ParseInt(literal, 10, 64); err == nil && typ.class == number {
		return g.bind(n, literal)
	}
	if inner, quoted := strings.CutPrefix(literal, "'"); quoted && typ.class == text {
		return g.bind(strings.ReplaceAll(inner[:len(inner)-1], "''", "'"), literal)
	}
	return literal
}

func (g *generator) subquery(r *relation) string {
	inner := g.table()
	pair, ok := g.link(r, inner)
	if !ok {
		return "EXISTS (SELECT 1 FROM " + inner.from + ")"
	}
	var narrower []string
	if g.oneIn(3) {
		narrower = append(narrower, g.comparison(pick(g.dice, inner.columns...)))
	}
	switch op := pick(g.dice, "EXISTS", "EXISTS", "NOT EXISTS", "NOT EXISTS", "IN", "NOT IN"); op {
	case "IN", "NOT IN":
		g.shapes["subquery"] = true
		return pair[0].sql + " " + op + " (SELECT " + pair[1].sql + " FROM " + inner.from + strings.Join(append([]string{""}, narrower...), " WHERE ") + ")"
	default:
		g.shapes["EXISTS"] = true
		return op + " (SELECT 1 FROM " + inner.from + " WHERE " + strings.Join(append(narrower, pair[1].sql+" = "+pair[0].sql), " AND ") + ")"
	}
}

// clock draws a condition that reads the clock. No drawn date is near enough to today for the moment to matter.
func (g *generator) clock(r *relation) string {
	g.shapes["clock"] = true
	var moments []string
	switch g.kind {
	case testdb.Postgres:
		moments = []string{"now()", "CURRENT_DATE", "LOCALTIMESTAMP(0)", "now() - interval '2 days'", "CURRENT_DATE - 2", "statement_timestamp()"}
	case testdb.SQLite:
		moments = []string{"CURRENT_TIMESTAMP", "CURRENT_DATE", "date('now')", "datetime('now', '-2 days')", "strftime('%Y-%m-%d', 'now')"}
	case testdb.SQLServer:
		moments = []string{"CURRENT_TIMESTAMP", "SYSUTCDATETIME()", "DATEADD(day, -2, GETDATE())"}
	default:
		moments = []string{"now()", "CURRENT_DATE", "curdate()", "utc_timestamp(3)", "now() - INTERVAL 2 DAY"}
	}
	left := "'2020-01-01'"
	if dates := filter(r.columns, func(c term) bool { return c.typ.class == date }); len(dates) > 0 {
		left = pick(g.dice, dates...).sql
	}
	return left + pick(g.dice, " < ", " < ", " <= ", " > ") + pick(g.dice, moments...)
}

// integer draws a column that is small, or else a constant.
func (g *generator) integer(r *relation) term {
	if columns := filter(r.columns, func(c term) bool { return c.typ == small }); len(columns) > 0 {
		return pick(g.dice, columns...)
	}
	return computed("(1 + 1)")
}

// expression draws a small integer that is computed from a row.
func (g *generator) expression(r *relation) term {
	g.shapes["expression"] = true
	n := g.integer(r).sql
	switch pick(g.dice, "sum", "rest", "default", "case", "count") {
	case "sum":
		return computed(n + " + 1")
	case "rest":
		return computed("(0 - " + n + ") % 4")
	case "default":
		return computed("coalesce(" + n + ", 2)")
	case "case":
		return computed("CASE WHEN " + g.comparison(pick(g.dice, r.columns...)) + " THEN " + n + " ELSE 1 END")
	default:
		g.shapes["subquery"] = true
		inner := g.table()
		return computed("(SELECT count(*) FROM " + inner.from + " WHERE " + g.integer(inner).sql + " < " + n + ")")
	}
}
