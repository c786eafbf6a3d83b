package planner_test

import (
	"context"
	"database/sql"
	"errors"
	"reflect"
	"testing"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/memdb"
	"github.com/splitsql/splitsql/internal/planner"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// table is a planner.Database over a table in memory. It counts the questions that it is asked.
type table struct {
	*sql.DB
	spec  *dialect.Spec
	asked int
}

func newTable(t *testing.T, rows int) *table {
	orders := memdb.Table{Name: "orders", Columns: []string{"id", "total"}}
	for id := range rows {
		orders.Rows = append(orders.Rows, []any{id + 1, id % 7})
	}
	driver, err := memdb.New(orders)
	if err != nil {
		t.Fatal(err)
	}
	db := &table{DB: sql.OpenDB(driver), spec: driver.Spec()}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func (db *table) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	db.asked++
	return db.DB.QueryContext(ctx, query, args...)
}

func (db *table) Lock(ctx context.Context, shape dialect.Statement) ([]rowbuf.Column, error) {
	types, err := dialect.ColumnTypes(ctx, db, shape)
	return rowbuf.ColumnsOf(types), err
}

func (*table) Prepare(context.Context, string) error                  { return nil }
func (*table) Survey(context.Context, []sqltext.Name, []string) error { return nil }
func (*table) Shared() bool                                           { return false }
func (*table) Attempt(_ context.Context, try func() error) error      { return try() }

func (db *table) plan(t *testing.T, r planner.Request) (*planner.Plan, error) {
	r.Spec, r.Announce, db.asked = db.spec, func(context.Context, planner.Summary) {}, 0
	return planner.Make(t.Context(), &r, db)
}

func TestAPlanHoldsAllTheWorkAsSpans(t *testing.T) {
	db := newTable(t, 20)
	for text, want := range map[string][]checkpoint.Span{
		"SELECT * FROM orders":                                   {{Through: checkpoint.Tuple{int64(20)}}},
		"SELECT * FROM orders WHERE id < 9":                      {{Through: checkpoint.Tuple{int64(8)}}},
		"SELECT * FROM orders WHERE id > 20":                     nil,
		"SELECT * FROM orders ORDER BY id DESC LIMIT 5 OFFSET 2": {{After: checkpoint.Tuple{int64(19)}, Through: checkpoint.Tuple{int64(14)}}},
	} {
		plan, err := db.plan(t, planner.Request{Text: text, MustSplit: true})
		if err != nil || plan.Strategy != checkpoint.ByKey || !reflect.DeepEqual(plan.Work.Spans, want) {
			t.Errorf("%s: got %+v, %v; want the spans %v", text, plan, err, want)
		}
	}
}

func TestWhatIsNotSplitAsksLittle(t *testing.T) {
	db := newTable(t, 20)
	for text, most := range map[string]int{
		"SELECT * FROM orders": 1, "SELECT * FROM orders ORDER BY id LIMIT 5": 0, "SELECT random() FROM orders": 0, "DELETE FROM orders": 0,
	} {
		plan, err := db.plan(t, planner.Request{Text: text})
		if err != nil || plan.Strategy != checkpoint.Single || plan.SQL != text || db.asked > most {
			t.Errorf("%s: got %+v, %v after %d questions; want Single after %d", text, plan, err, db.asked, most)
		}
	}
}

func TestAPromiseThatCannotBeKeptIsAnError(t *testing.T) {
	db := newTable(t, 20)
	begun := &checkpoint.State{Strategy: checkpoint.ByKey, Spans: []checkpoint.Span{{}}, Key: &checkpoint.Key{Columns: []checkpoint.Column{{Name: "gone"}}}}
	for want, request := range map[error]planner.Request{
		fault.ErrUnsplittable:       {Text: "SELECT * FROM orders ORDER BY total", MustSplit: true},
		fault.ErrCheckpointMismatch: {Text: "SELECT * FROM orders", From: begun},
		fault.ErrResumedWrite:       {Text: "DELETE FROM orders", From: begun},
	} {
		if _, err := db.plan(t, request); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", request.Text, err, want)
		}
	}
}
