package hunt

import (
	"flag"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/splitsql/splitsql/internal/testdb"
)

var (
	seed        = flag.Uint64("seed", 1, "decides all that is drawn; 0 takes the time")
	queries     = flag.Int("queries", 0, "how many queries to compare on each database; 0 is a few hundred")
	first       = flag.Int("schema", 0, "start at this schema, as the name of a case gives it")
	shape       = flag.String("shape", "", "run only the queries that have this shape, as the report names it")
	differences = flag.Int("differences", 3, "give up on a database after so many differences")
	shrinkTries = flag.Int("shrink", 400, "how many smaller queries to try for each difference")
	duration    = flag.Duration("for", 0, "stop after so long, even if queries remain")
)

func TestHunt(t *testing.T) {
	t.Parallel()
	h := hunt{seed: *seed, queries: *queries, perSchema: 200}
	if h.seed == 0 {
		h.seed = uint64(time.Now().Unix())
	}
	if h.queries == 0 {
		h.queries, h.perSchema = 300, 50
		if testing.Short() {
			h.queries = 100
		}
	}
	for _, kind := range testdb.All {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			counts := h.on(t, kind)
			t.Logf("%s, seed %d\n%s", kind, h.seed, counts)
			// A few schemas that are drawn anew may all lack a key.
			if few := counts[everything].compared < 5000 && (*queries > 0 || *seed != 1); few || *shape != "" || t.Failed() {
				return
			}
			if all := counts[everything]; all.split < all.compared/4 {
				t.Error("under a quarter of the queries were split")
			}
			if all := counts[everything]; counts[retyped].compared > 1+all.split/100 {
				t.Error("over one split query in 100 has a column whose width or nullability is not the plain query's")
			}
			if totals := counts[mergeable]; totals.split < totals.compared/3 {
				t.Error("under a third of the totals and top rows that may be merged were")
			}
		})
	}
}

type hunt struct {
	seed               uint64
	queries, perSchema int
}

// on hunts on one database. Each schema and each query has dice of its own, so none depends on what came of another.
func (h hunt) on(t *testing.T, kind testdb.Kind) tally {
	g, counts, found, start := newGround(t, kind), tally{}, 0, time.Now()
	goOn := func() bool {
		return counts[everything].compared < h.queries && found < *differences && (*duration == 0 || time.Since(start) < *duration)
	}
	for round := *first; goOn(); round++ {
		if round > *first+20 && counts[everything].compared == 0 {
			t.Fatalf("no query of the shape %q could be compared", *shape)
		}
		stream := uint64(crc32.ChecksumIEEE([]byte(kind)))<<32 + uint64(round*(h.perSchema+1))
		s := drawSchema(seeded(h.seed, stream), kind)
		if err := g.use(s); err != nil {
			t.Logf("a schema is left out: %v", err)
			continue
		}
		draw := func(d *dice) run { return drawRun(d, kind, 7, func() query { return drawQuery(d, s) }) }
		for n := 1; n <= h.perSchema && goOn(); n++ {
			d := seeded(h.seed, stream+uint64(n))
			r := draw(d)
			if *shape != "" && !r.shapes[*shape] {
				continue
			}
			o := r.check(t.Context(), g.pool)
			if testdb.Alike() && strings.Contains(o.difference, "no shared snapshot: the server is") {
				continue // it was asked for, and rightly refused
			}
			if counts.add(r, o); o.difference != "" {
				found++
				f := g.shrink(finding{r, o, s.setup}, d.rolled, draw)
				t.Errorf("\n%s\n%s: %s\n%s", f.asCase(fmt.Sprintf("seed-%d-schema-%d-query-%d", h.seed, round, n), s.params), f.plan.Strategy, f.plan.Reason, f.plan.SQL)
				break // the schema is used up
			}
		}
	}
	return counts
}

// tally counts runs by shape.
type tally map[string]count

type count struct{ compared, split, resumed, failed int }

// These count like shapes.
const (
	everything = "all"
	mergeable  = "may be merged"
	rankable   = "may be ranked"
	retyped    = "typed by the plan"
)

func (t tally) add(r run, o outcome) {
	for _, name := range append(slices.Collect(maps.Keys(r.shapes)), everything) {
		t.count(name, o, o.split())
	}
	if o.retyped {
		t.count(retyped, o, true)
	}
	if r.mayMerge() {
		t.count(mergeable, o, o.merged())
	}
	if r.mayMerge() && r.shapes["top groups"] {
		t.count(rankable, o, strings.Contains(o.plan.Reason, "top rows are merged"))
	}
}

func (t tally) count(name string, o outcome, split bool) {
	c := t[name]
	if o.failed != nil {
		c.failed++
	} else if c.compared++; split {
		if c.split++; o.resumed {
			c.resumed++
		}
	}
	t[name] = c
}

func (t tally) String() string {
	const line = "%-18v%10v%10v%13v%20v\n"
	out := fmt.Sprintf(line, "shape", "compared", "split", "and resumed", "plain query failed")
	for _, name := range slices.SortedFunc(maps.Keys(t), func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) }) {
		out += fmt.Sprintf(line, name, t[name].compared, t[name].split, t[name].resumed, t[name].failed)
	}
	return out
}
