package sqlserver

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

func TestSnapshotRefusesWhatWouldEscapeIt(t *testing.T) {
	for query, cause := range map[string]string{
		"INSERT INTO orders OUTPUT inserted.id VALUES (9, 99, 1)": "write",
		"SELECT id FROM orders; DELETE FROM orders":               "write",
		"EXEC report":                                      "write",
		"SELECT id FROM orders WITH (HOLDLOCK)":            "lock",
		"SELECT id FROM orders WITH (NOLOCK)":              "NOLOCK",
		"SELECT id FROM orders (READPAST)":                 "READPAST",
		"SELECT max(id) FROM orders o WITH (NOLOCK)":       "NOLOCK",
		"SELECT TOP 1 id FROM orders WITH (READCOMMITTED)": "READCOMMITTED",
	} {
		s, pool := newStandIn(t, "sqlserver")
		db := splitsql.Wrap(pool, splitsql.Options{ChunkRows: 4, Snapshot: splitsql.SnapshotRequired})
		_, whole := db.ParallelQuery(t.Context(), query)
		cursor, split := db.QuerySplits(t.Context(), splitsql.Checkpoint{}, func(_ context.Context, n int64) (splitsql.Split, error) {
			if n > 0 {
				return splitsql.Split{}, io.EOF
			}
			return splitsql.Split{Query: query}, nil
		})
		if split == nil {
			_, split = testdb.ReadAll(cursor)
			must(t, cursor.Close())
		}
		if !errors.Is(whole, splitsql.ErrNoSnapshot) || !strings.Contains(whole.Error(), cause) || !errors.Is(split, splitsql.ErrNoSnapshot) || s.seen[query] {
			t.Errorf("%s: %v; as a split: %v; sent: %t", query, whole, split, s.seen[query])
		}
	}
}

// With READ_COMMITTED_SNAPSHOT, as on Azure SQL, the plain query sees one moment.
func TestCountedRowsAreOfOneMoment(t *testing.T) {
	const page = " ORDER BY shop, id OFFSET 2 ROWS FETCH NEXT 7 ROWS ONLY"
	for _, c := range []struct {
		from, allowed string
		strategy      splitsql.Strategy
		snapshot      bool
	}{
		{"orders", "1", splitsql.ByKey, true},
		{"orders WITH (NOLOCK)", "1", splitsql.ByKey, false},
		{"orders", "0", splitsql.Single, false},
	} {
		s, pool := newStandIn(t, "sqlserver")
		s.intercept = func(text string) (string, error) {
			return map[bool]string{true: "SELECT " + c.allowed}[strings.Contains(text, "sys.databases")], nil
		}
		plan, err := splitsql.Wrap(pool, splitsql.Options{ChunkRows: 4}).Explain(t.Context(), "SELECT id FROM "+c.from+page)
		if must(t, err); plan.Strategy != c.strategy || plan.Snapshot != c.snapshot {
			t.Errorf("%+v: %+v", c, plan)
		}
	}
}
