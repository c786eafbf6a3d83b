package hunt

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/splitsql/splitsql/internal/testdb"
)

// query is a statement, and how much of its answer SQL determines.
type query struct {
	text string
	args []any
	// key is a value for Options.Key.
	key []string
	// ordered is true if its ORDER BY leaves no ties. If not, sorted has the columns whose sequence it fixes.
	ordered bool
	sorted  []int
	// vague is true if 'a' may stand for 'A' in the result.
	vague bool
	// manyPlans is true if a join, a subquery or a second index gives the server a choice.
	manyPlans bool
	shapes    shapes
}

// shapes is the set of things that a query has in it, for the report.
type shapes map[string]bool

// generator draws one query, or one view.
type generator struct {
	*dice
	*schema
	query
	shapes        shapes
	inView        bool
	aliases, ctes []string
	// nesting is how deep the views are that it has read.
	nesting int
}

func drawQuery(d *dice, s *schema) query {
	g := &generator{dice: d, schema: s, shapes: shapes{}}
	switch pick(d, "rows", "rows", "rows", "rows", "rows", "rows", "rows", "groups", "groups", "distinct", "windows", "latest", "union", "totals", "totals", "top") {
	case "rows":
		b := g.rows(g.source(2))
		if b.source.alias != "" && g.oneIn(4) {
			b.star = b.source.alias + ".*"
		} else if g.oneIn(4) {
			b.star = "*"
		}
		g.outermost(b)
	case "groups":
		g.outermost(g.groups(g.source(1)))
	case "distinct":
		g.outermost(g.distinct(g.source(1)))
	case "windows":
		g.outermost(g.windows(g.source(1)))
	case "latest":
		g.outermost(g.latest(g.source(g.roll(2))))
	case "union":
		g.outermost(g.union(true))
	case "totals":
		g.totals(g.source(g.roll(2)), merges(g.kind) && g.oneIn(5))
	default:
		g.top(g.source(g.roll(2)))
	}
	return g.finish()
}

// outermost makes a block the statement, perhaps with an order and a limit.
func (g *generator) outermost(b *block) {
	renamed := b.closed || g.oneIn(3)
	if renamed {
		g.name(b)
	}
	if b.star == "*" && g.kind.IsMySQL() {
		b.items = nil // MySQL takes a bare * only first
	}
	if g.text = b.String(); g.oneIn(2) {
		g.text += g.orderBy(b, renamed && b.star == "")
		if g.ordered && g.oneIn(3) {
			g.shapes["LIMIT"] = true
			g.text += g.limit()
		}
	}
	if g.oneIn(6) {
		key := g.leading(b.source)
		qualifier := strings.TrimSuffix(key[0].sql, key[0].name)
		g.key = mapped(filter(key, func(x term) bool { return x.sql == qualifier+x.name }), func(x term) string { return x.sql })
	}
	if alias := b.source.alias; alias != "" && !renamed && strings.Count(g.text, "SELECT") == 1 && b.star == "" && g.oneIn(2) {
		g.text = regexp.MustCompile(`\b`+alias+`\.`).ReplaceAllString(g.text, "")
	}
}

// orderBy mostly runs with an index or against it, and mostly ends with a key.
func (g *generator) orderBy(b *block, named bool) string {
	var keys []sortKey
	if b.indexes != nil && !g.oneIn(8) {
		index := pick(g.dice, b.indexes...)
		keys = slices.Clone(index[:len(index)-g.roll(len(index))*g.roll(2)])
	} else if len(b.items) > 0 {
		keys = []sortKey{{term: pick(g.dice, b.items...)}}
	}
	exact := func() []term { return termsOf(filter(keys, func(k sortKey) bool { return k.collation == "" })) }
	decided := func() bool { return slices.ContainsFunc(b.keys, func(key []term) bool { return covers(exact(), key) }) }
	if b.keys != nil && !decided() && !g.oneIn(3) {
		for _, x := range pick(g.dice, b.keys...) {
			if !slices.ContainsFunc(exact(), x.is) {
				keys = append(keys, sortKey{term: x})
			}
		}
	}
	if b.closed {
		keys = filter(keys, func(k sortKey) bool { return slices.ContainsFunc(b.items, k.is) })
	}
	if len(keys) == 0 {
		return ""
	}
	g.shapes["ORDER BY"], g.ordered = true, decided()
	backwards := g.oneIn(2)
	for i := range keys {
		k := &keys[i]
		if backwards != g.oneIn(12) {
			*k = k.reversed()
		}
		if (g.kind == testdb.Postgres || g.kind == testdb.SQLite) && g.oneIn(12) {
			k.nulls = pick(g.dice, "FIRST", "LAST")
		}
		place := slices.IndexFunc(b.items, k.is)
		if place < 0 {
			continue
		}
		if len(g.sorted) == i {
			g.sorted = append(g.sorted, place)
		}
		// A bare number or an argument would not mean the same again.
		if way := g.roll(3); way == 1 && named {
			k.sql = b.items[place].name
		} else if way == 2 || b.closed || k.name == "" {
			k.sql = strconv.Itoa(place + 1)
		}
	}
	return " ORDER BY " + spell(keys)
}

func (g *generator) limit() string {
	rows, skipped := pick(g.dice, 5, 1, 3, 8, 100, 0), pick(g.dice, 0, 0, 1, 3, 7)
	count := func(n int) string {
		if g.oneIn(4) {
			return g.bind(int64(n), "")
		}
		return strconv.Itoa(n)
	}
	switch {
	case g.kind == testdb.SQLServer, g.kind == testdb.Postgres && g.oneIn(3):
		return " OFFSET " + count(skipped) + " ROWS FETCH NEXT " + count(max(rows, 1)) + " ROWS ONLY"
	case skipped == 0:
		return " LIMIT " + count(rows)
	case g.kind != testdb.Postgres && g.oneIn(3):
		return " LIMIT " + count(skipped) + ", " + count(rows)
	default:
		return " LIMIT " + count(rows) + " OFFSET " + count(skipped)
	}
}

// bind gives a mark for an argument, since text is not drawn in the order in which it stands. A view gets the literal.
func (g *generator) bind(value any, literal string) string {
	if g.inView {
		return literal
	}
	g.args = append(g.args, value)
	return fmt.Sprintf("«%d»", len(g.args)-1)
}

var mark = regexp.MustCompile(`«\d+»`)

func (g *generator) finish() query {
	q := g.query
	if len(g.ctes) > 0 {
		q.text = "WITH " + strings.Join(g.ctes, ", ") + " " + q.text
	}
	q.args, q.shapes = nil, g.shapes
	q.manyPlans = len(g.aliases) > 1 || g.shapes["view"] || slices.ContainsFunc(g.tables, func(tab *relation) bool { return len(tab.indexes) > 1 })
	q.text = g.kind.Rebind(mark.ReplaceAllStringFunc(q.text, func(found string) string {
		n, _ := strconv.Atoi(strings.Trim(found, "«»"))
		q.args = append(q.args, g.args[n])
		return "?"
	}))
	return q
}
