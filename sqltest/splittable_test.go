package sqltest_test

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/sqltest"
)

const newItems = "SELECT id FROM items WHERE shop = ?"

// splittable returns a mock under options of production, and a function that expects newItems.
func splittable(t *testing.T) (*splitsql.DB, func(ids ...int) *sqlmock.ExpectedQuery) {
	t.Helper()
	pool, mock, err := sqlmock.New(sqlmock.QueryMatcherOption(sqlmock.QueryMatcherEqual))
	if err != nil {
		t.Fatal(err)
	}
	db := splitsql.Wrap(sqltest.Splittable(pool), splitsql.Options{MustSplit: true, Guarantee: splitsql.ExactlyOnce, Key: []string{"id"}})
	t.Cleanup(func() {
		mock.ExpectClose()
		if err := errors.Join(db.Close(), mock.ExpectationsWereMet()); err != nil {
			t.Error(err)
		}
	})
	return db, func(ids ...int) *sqlmock.ExpectedQuery {
		rows := sqlmock.NewRows([]string{"id"})
		for _, id := range ids {
			rows.AddRow(id)
		}
		return mock.ExpectQuery(newItems).WithArgs(7).WillReturnRows(rows)
	}
}

func TestOnlyASplittableMockTakesMustSplit(t *testing.T) {
	db, expect := splittable(t)
	expect(1, 2)
	if got := mustIDs(t, db, newItems, 7); !slices.Equal(got, []int{1, 2}) {
		t.Errorf("got %v", got)
	}
	strict, _, err := sqltest.NewMock(splitsql.Options{MustSplit: true})
	if err != nil {
		t.Fatal(err)
	}
	defer strict.Close()
	if _, err := strict.ParallelQuery(t.Context(), newItems, 7); !errors.Is(err, splitsql.ErrUnsplittable) {
		t.Errorf("a plain mock gives %v", err)
	}
}

func TestFollowOnAMock(t *testing.T) {
	db, expect := splittable(t)
	var at splitsql.Checkpoint
	for _, window := range []struct {
		ids  []int
		mark int64
	}{{[]int{1, 2}, 2}, {nil, 2}, {[]int{5}, 5}} {
		expect(window.ids...)
		cur, err := db.Follow(t.Context(), at, splitsql.Watermark{Column: "items.id", Lag: time.Hour}, newItems, 7)
		got, err := ids(cur, err)
		if err != nil {
			t.Fatal(err)
		}
		stored, err := json.Marshal(cur.Checkpoint())
		if err = errors.Join(err, json.Unmarshal(stored, &at)); err != nil || !slices.Equal(got, window.ids) || !at.Done() || at.Watermark() != window.mark {
			t.Fatalf("got %v up to %v, and %v; want %+v", got, at.Watermark(), err, window)
		}
	}
}

func TestPollingAMock(t *testing.T) {
	db, expect := splittable(t)
	expect(1)
	expect(2, 3)
	expect().WillReturnError(sqltest.ErrInjected)
	mark := splitsql.Watermark{Column: "id", Lag: time.Hour, Poll: time.Millisecond}
	cur, err := db.Follow(t.Context(), splitsql.Checkpoint{}, mark, newItems, 7)
	if got, err := ids(cur, err); !errors.Is(err, sqltest.ErrInjected) || !slices.Equal(got, upTo(3)) {
		t.Fatalf("got %v and %v", got, err)
	}

	// A window that was left goes on with the next expected query.
	expect(4, 5)
	expect(5)
	mark.Poll = 0
	if cur, err = db.Follow(t.Context(), cur.Checkpoint(), mark, newItems, 7); err != nil || !cur.Next() {
		t.Fatal(err)
	}
	left := cur.Ack()
	if cur.Close(); left.Done() || left.Watermark() != int64(3) {
		t.Errorf("in mid-window the checkpoint is %v", left)
	}
	if got, err := ids(db.Follow(t.Context(), left, mark, newItems, 7)); err != nil || !slices.Equal(got, []int{5}) {
		t.Errorf("got %v and %v", got, err)
	}
}

func TestFollowOnATableWaitsForNoLag(t *testing.T) {
	for _, column := range []string{"id", "at"} {
		db := open(t, items(12), splitsql.Options{MustSplit: true})
		got, err := ids(db.Follow(t.Context(), splitsql.Checkpoint{}, splitsql.Watermark{Column: column, Lag: time.Hour}, "SELECT id FROM items"))
		if err != nil || !slices.Equal(sorted(got), upTo(12)) {
			t.Errorf("%s: got %v and %v", column, got, err)
		}
	}
}
