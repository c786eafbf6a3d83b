package rewrite_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rewrite"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// statements returns one of each kind that the rewriter makes of a text, or none if it refuses.
func statements(spec *dialect.Spec, text string) []dialect.Statement {
	q, scan, err := plan(spec, text)
	if err != nil {
		return nil
	}
	q.MostRows()
	after, through := bound{int64(1), "a", int64(1)}[:len(scan.Columns)], bound{int64(2), nil, int64(2)}[:len(scan.Columns)]
	return append(scan.Chunk(after, through, 10), q.OverNoRows(), scan.Last(), scan.Walk(after, through, 10), scan.Count(10))
}

// FuzzRewrite checks that no text causes a panic, and that no splice lands in a string or comment,
// where its placeholders would go missing.
func FuzzRewrite(f *testing.F) {
	for _, e := range examples {
		f.Add(e.query)
	}
	f.Add("SELECT DISTINCT shop, $1 /* ? */, '?' FROM a.orders x, (SELECT 1) y WHERE x.id BETWEEN $2 AND $1 ORDER BY 1;")
	f.Add("SELECT [id], n = @p1 FROM orders WITH (NOLOCK) WHERE shop IN (@p1, 2) OPTION (RECOMPILE)")
	f.Fuzz(func(t *testing.T, text string) {
		for name, spec := range specs {
			for _, s := range statements(spec, text) {
				highest := 0
				for _, p := range sqltext.Analyze(s.Text, spec.Syntax).Params {
					highest = max(highest, p.Ordinal)
				}
				if highest != len(s.Args) {
					t.Fatalf("%s: %d placeholders for %d arguments in %s", name, highest, len(s.Args), s.Text)
				}
			}
		}
	})
}

// Allocated bytes stand in for time, which a busy machine would spoil.
func TestWorkIsLinear(t *testing.T) {
	shapes := map[string][3]string{
		"filters":  {"SELECT id FROM orders WHERE id > 0", " AND shop > ?", " ORDER BY shop"},
		"list":     {"SELECT id FROM orders WHERE shop IN (0", ", ?", ")"},
		"items":    {"SELECT id", ", o.name, ?", " FROM orders o ORDER BY shop"},
		"stars":    {"SELECT id", ", o.*", " FROM orders o"},
		"distinct": {"SELECT DISTINCT shop", ", name", " FROM orders"},
		"order":    {"SELECT id FROM orders ORDER BY shop, id", ", name", ""},
		"tables":   {"SELECT o.id FROM orders o", " JOIN orders p ON p.id = ?", ""},
	}
	for name, shape := range shapes {
		cost := func(n int) float64 {
			text := shape[0] + strings.Repeat(shape[1], n) + shape[2]
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			if len(statements(specs["sqlite"], text)) == 0 {
				t.Fatalf("%s: refused at %d", name, n)
			}
			runtime.ReadMemStats(&after)
			return float64(after.TotalAlloc - before.TotalAlloc)
		}
		if ratio := cost(960) / cost(120); ratio > 20 {
			t.Errorf("%s: 8 times the text takes %.0f times the memory", name, ratio)
		}
	}
}

func TestBoundsNeedRoomAmongTheParameters(t *testing.T) {
	spec := specs["sqlite"]
	for n, want := range map[int]bool{100: true, spec.MaxParams - 1: false} {
		_, scan, err := plan(spec, "SELECT id FROM orders WHERE total IN (0"+strings.Repeat(", ?", n)+")")
		if err != nil || scan.FitsParams() != want {
			t.Errorf("with %d arguments, FitsParams is not %v; error: %v", n, want, err)
		}
	}
}

func TestClockWordsAsArguments(t *testing.T) {
	for _, c := range []struct {
		spec, arg string
		refused   bool
	}{
		{"postgres", " NOW", true}, {"postgres", "tomorrow 12:00", true}, {"sqlite", "now", true},
		{"postgres", "today only", false}, {"sqlite", "today", false}, {"mysql", "now", false},
	} {
		spec := specs[c.spec]
		statement := sqltext.Analyze("SELECT id FROM orders WHERE name > "+spec.Placeholder(1), spec.Syntax)
		if _, err := rewrite.New(&spec.Grammar, statement, []any{c.arg}); rewrite.IsRefusal(err) != c.refused {
			t.Errorf("%s, %q: %v", c.spec, c.arg, err)
		}
	}
}
