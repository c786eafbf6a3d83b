package keys

import (
	"context"
	"strings"
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/dialects"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
	"github.com/splitsql/splitsql/internal/testdb"
)

// lossy is SQLite behind a driver that drops the end of a text key.
type lossy struct{ dialect.Catalog }

func (l lossy) Spec() *dialect.Spec {
	spec := *dialects.SQLite.Spec()
	spec.Catalog = l
	return &spec
}

func (l lossy) Describe(ctx context.Context, c dialect.Conn, name sqltext.Name) (*dialect.Table, error) {
	table, err := l.Catalog.Describe(ctx, c, name)
	if err == nil {
		table.Column("k").Form.Decode = func(v any) (any, error) {
			text, _ := v.(string)
			return text[:1], nil
		}
	}
	return table, err
}

func TestBoundThatDoesNotAdvance(t *testing.T) {
	t.Parallel()
	db := testdb.New(t, testdb.SQLite)
	db.Exec(t, "CREATE TABLE t (k text NOT NULL PRIMARY KEY)")
	db.Exec(t, "INSERT INTO t VALUES ('a'), ('b'), ('c'), ('d1'), ('d2'), ('d3'), ('d4'), ('d5'), ('e')")
	options := splitsql.Options{ChunkRows: 2, Workers: 1, Memory: 16 << 10, Dialect: lossy{dialects.SQLite.Spec().Catalog}}
	const query = "SELECT k FROM t"

	// Whether the fault shows before the first row or after it, the scan ends, and not with wrong rows.
	cursor, err := splitsql.Wrap(db.Pool, options).ParallelQuery(t.Context(), query)
	must(t, err)
	defer cursor.Close()
	if got, err := testdb.ReadAll(cursor); err == nil {
		testdb.SameRows(t, db.Rows(t, query), got)
	} else if !strings.Contains(err.Error(), "does not come back unchanged") {
		t.Errorf("after %d rows: %v", len(got), err)
	}

	// A last key that lies beyond itself shows at once.
	db.Exec(t, "DELETE FROM t WHERE k = 'e'")
	cursor, err = splitsql.Wrap(db.Pool, options).ParallelQuery(t.Context(), query)
	must(t, err)
	defer cursor.Close()
	if plan := cursor.Plan(); plan.Strategy != splitsql.Single {
		t.Errorf("the plan is %+v", plan)
	}
	testdb.SameRows(t, db.Rows(t, query), testdb.Collect(t, cursor))
}
