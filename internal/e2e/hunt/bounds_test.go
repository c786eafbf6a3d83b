package hunt

import (
	"math"
	"strconv"
	"testing"

	"github.com/splitsql/splitsql/internal/testdb"
)

// Without ChunkRows, the bounds of a large table are guessed by arithmetic. The hunt's tables are too small for that.
func TestGuessedBounds(t *testing.T) {
	t.Parallel()
	rounds := uint64(8)
	if testing.Short() {
		rounds = 2
	}
	for _, kind := range testdb.All {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			g := newGround(t, kind)
			for round := range rounds {
				d := seeded(*seed, round)
				s := drawUnevenSchema(d, kind)
				if err := g.use(s); err != nil {
					t.Fatal(err)
				}
				r := drawRun(d, kind, 1000, func() query { return drawScan(d, s) })
				r.ChunkRows, r.MustSplit, r.Memory = 0, true, pick[int64](d, 128<<10, 64<<10, 256<<10)
				if o := r.check(t.Context(), g.pool); o.failed != nil || o.difference != "" || !o.split() {
					t.Errorf("round %d: %s; %s\n%s; %v\nunder %v: %+v", round, s.setup[0], s.setup[1].sql, r.text, r.args, r, o)
				}
			}
		})
	}
}

// drawUnevenSchema has an index with an integer b that runs evenly for a while, then leaps or
// changes pace, so that bounds are guessed wrongly.
func drawUnevenSchema(d *dice, kind testdb.Kind) *schema {
	s, limit := &schema{kind: kind}, int64(math.MaxInt64)
	column := func(name string, typ *columnType) term { return term{sql: name, name: name, typ: typ} }
	texts := filter(typesOf(kind), func(c *columnType) bool { return c.class == text && c.declared != "text" })
	id, c := column("id", small), column("c", &columnType{"int", number, "0|1|2"})
	a := column("a", pick(d, &columnType{"int", number, "1|2|7"}, pick(d, texts...)))
	b := column("b", &columnType{"bigint", number, "0|500|-70000"})
	if d.oneIn(2) {
		b.typ.declared, limit = "int", math.MaxInt32
	}
	tab := table{relation: &relation{from: "t", columns: []term{id, a, b, c}}}
	columns := pick(d, []term{b}, []term{a, b}, []term{b, c}, []term{c, b, a})
	switch constraint := pick(d, "primary", "unique", "none"); constraint {
	case "primary":
		tab.primary = s.drawIndex(d, columns, true)
	default:
		tab.indexes, tab.unique = [][]sortKey{s.drawIndex(d, columns, true)}, []bool{constraint == "unique"}
		if constraint == "none" {
			tab.primary = []sortKey{{term: id}}
		}
	}
	at, step := pick(d, 0, -limit, limit-3000), int64(1)
	s.add(tab, 3000, func(row int, x term) string {
		if x.name != "b" {
			return value(d, row, x)
		}
		if d.oneIn(500) {
			at, step = d.random.Int64N(limit)-d.random.Int64N(limit), 1<<d.roll(12)
		}
		if at <= limit-step {
			at += step * int64(d.roll(2))
		}
		return strconv.FormatInt(at, 10)
	})
	return s
}

// drawScan reads much of the table, in any order or in that of its last index.
func drawScan(d *dice, s *schema) query {
	g, tab := &generator{dice: d, schema: s, shapes: shapes{}}, s.tables[0]
	index := tab.indexes[len(tab.indexes)-1]
	g.text = "SELECT " + list(termsOf(index)) + ", id FROM t"
	if d.oneIn(2) {
		g.text += pick(d, " WHERE id < 900 OR ", " WHERE ") + g.comparison(pick(d, tab.columns[1:]...))
	}
	if d.oneIn(2) {
		if d.oneIn(2) {
			index = mapped(index, sortKey.reversed)
		}
		g.text, g.sorted = g.text+" ORDER BY "+spell(index), []int{0, 1, 2}[:len(index)]
	}
	return g.finish()
}
