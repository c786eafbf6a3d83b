package follow_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

func (f *follower) expectWatermark(want any) {
	f.t.Helper()
	if got := f.at.Watermark(); got != want {
		f.t.Fatalf("the watermark is %#v, want %#v", got, want)
	}
}

// addTied inserts n rows from id first on, whose marks start at first and come in fours.
func addTied(t *testing.T, db *testdb.DB, first, n int) {
	t.Helper()
	db.Exec(t, fmt.Sprintf("INSERT INTO events (id, mark) SELECT %d + i, %[1]d + i - i %% 4 FROM %s", first, db.Kind.Series(n)))
}

func TestWindows(t *testing.T) {
	each(t, func(t *testing.T, db *testdb.DB) {
		events(t, db, "BIGINT")
		for _, opts := range []splitsql.Options{{}, {ChunkRows: 7}, {ChunkRows: 7, Key: []string{"id"}, Guarantee: splitsql.ExactlyOnce}} {
			db.Exec(t, "DELETE FROM events")
			f := follow(t, db, opts)
			f.expect()
			f.expectWatermark(nil)

			addTied(t, db, 1, 100)
			f.expect(span(1, 100)...)
			f.expectWatermark(int64(97))
			f.expect()
			f.expectWatermark(int64(97))

			// The mark stays when the highest rows go, so that those below do not come again.
			db.Exec(t, "DELETE FROM events WHERE id > 50")
			f.expect()
			f.expectWatermark(int64(97))

			addTied(t, db, 101, 40)
			add(t, db, "141, 9223372036854775807")
			f.expect(span(101, 141)...)
			f.expect()
		}
	})
}

func TestUpdatedRowComesAgain(t *testing.T) {
	each(t, func(t *testing.T, db *testdb.DB) {
		events(t, db, "BIGINT")
		add(t, db, "1, -5", "2, 0")
		f := follow(t, db, splitsql.Options{})
		f.expect(1, 2)
		db.Exec(t, "UPDATE events SET mark = 1 WHERE id = 1")
		f.expect(1)
	})
}

func TestQueryShapes(t *testing.T) {
	each(t, func(t *testing.T, db *testdb.DB) {
		events(t, db, "BIGINT")
		db.Numbered(t, "items", 60)
		db.Exec(t, "CREATE TABLE heap (id BIGINT, mark BIGINT)")
		db.Exec(t, "CREATE VIEW recent AS SELECT id, mark FROM events")
		for _, test := range []struct {
			query, column string
			args          []any
		}{
			{"SELECT id FROM events WHERE id < ? OR id > ?", "mark", []any{10, 25}},
			{"SELECT id FROM events ORDER BY id DESC", "mark", nil},
			{"SELECT id FROM events -- all of them", "id", nil},
			{"SELECT e.id FROM events e JOIN items i ON i.id = e.id WHERE i.grp > 2", "e.mark", nil},
			{"SELECT id FROM heap", "mark", nil},
			{"SELECT id FROM recent", "mark", nil},
		} {
			for _, chunkRows := range []int{0, 6} {
				t.Run(fmt.Sprint(test.query, "/", chunkRows), func(t *testing.T) {
					db.Exec(t, "DELETE FROM events")
					f := follow(t, db, splitsql.Options{ChunkRows: chunkRows})
					f.query, f.args, f.mark.Column = db.Rebind(test.query), test.args, test.column
					var got [][]any
					for _, first := range []int{1, 21} {
						addTied(t, db, first, 20)
						db.Exec(t, "DELETE FROM heap")
						db.Exec(t, "INSERT INTO heap SELECT id, mark FROM events")
						for _, id := range f.window() {
							got = append(got, []any{id})
						}
					}
					testdb.SameRows(t, db.Rows(t, test.query, test.args...), got)
				})
			}
		}
	})
}

func TestNullMarksComeInTheFirstWindowOnly(t *testing.T) {
	each(t, func(t *testing.T, db *testdb.DB) {
		events(t, db, "BIGINT")
		for _, opts := range []splitsql.Options{{}, {ChunkRows: 1}} {
			db.Exec(t, "DELETE FROM events")
			add(t, db, "1, NULL", "2, NULL")
			onlyNulls := follow(t, db, opts)
			onlyNulls.expect(1, 2)
			onlyNulls.expect()

			add(t, db, "3, 10")
			mixed := follow(t, db, opts)
			mixed.expect(1, 2, 3)
			onlyNulls.expect(3)

			add(t, db, "4, NULL", "5, 11")
			mixed.expect(5)
			onlyNulls.expect(5)
		}
	})
}

func TestAfter(t *testing.T) {
	each(t, func(t *testing.T, db *testdb.DB) {
		events(t, db, "BIGINT")
		add(t, db, "1, NULL", "2, 9", "3, 9007199254740992", "4, 9007199254740993")
		for _, after := range []any{int64(9007199254740992), uint64(9007199254740992), "9007199254740992"} {
			f := follow(t, db, splitsql.Options{})
			f.mark.After = after
			f.expect(4)
			f.expect()

			f.mark.After = 3
			if _, err := f.read(0); !errors.Is(err, splitsql.ErrCheckpointMismatch) {
				t.Errorf("with another After: got %v", err)
			}
		}

		ahead := follow(t, db, splitsql.Options{})
		ahead.mark.After = int64(9007199254741000)
		ahead.expect()
		add(t, db, "5, 9007199254741000", "6, 9007199254741001")
		ahead.expect(6)

		// MySQL and SQLite would compare such text without complaint, and wrongly.
		nonsense := follow(t, db, splitsql.Options{})
		nonsense.mark.After = "yesterday"
		if ids, err := nonsense.read(0); err == nil {
			t.Errorf("text that is no number gave ids %v and no error", ids)
		}
	})
}

func TestRefusals(t *testing.T) {
	each(t, func(t *testing.T, db *testdb.DB) {
		events(t, db, "BIGINT")
		add(t, db, "1, 1")
		good := splitsql.Watermark{Column: "mark", Lag: shortLag}
		for _, test := range []struct {
			mark        splitsql.Watermark
			query, want string
		}{
			{splitsql.Watermark{Column: "mark"}, allIDs, "Lag"},
			{splitsql.Watermark{Column: "mark", Lag: -1}, allIDs, "Lag"},
			{splitsql.Watermark{Column: "mark", Lag: shortLag, Poll: -1}, allIDs, "Poll"},
			{splitsql.Watermark{Column: "mark", Lag: shortLag, After: struct{}{}}, allIDs, "After"},
			{splitsql.Watermark{Lag: shortLag}, allIDs, "Column"},
			{splitsql.Watermark{Column: "missing", Lag: shortLag}, allIDs, "missing"},
			{splitsql.Watermark{Column: "mark + 1", Lag: shortLag}, allIDs, "mark + 1"},
			{good, "SELECT id FROM missing", "missing"},
			{good, "SELECT COUNT(*) FROM events", ""},
			{good, "SELECT id FROM events UNION ALL SELECT id FROM events", ""},
			{good, "DELETE FROM events", ""},
		} {
			f := follow(t, db, splitsql.Options{})
			f.mark, f.query = test.mark, test.query
			if _, err := f.read(0); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("%+v on %s: got %v, want an error that names %q", test.mark, test.query, err, test.want)
			}
		}
		f := follow(t, db, splitsql.Options{Key: []string{"id"}})
		f.query = "SELECT id FROM events GROUP BY id HAVING count(*) > 1"
		if _, err := f.read(0); !errors.Is(err, splitsql.ErrUnsplittable) || !strings.Contains(err.Error(), "span windows") {
			t.Errorf("groups that span windows: got %v", err)
		}
		follow(t, db, splitsql.Options{}).expect(1)
	})
}

func TestCheckpointOfSomethingElse(t *testing.T) {
	each(t, func(t *testing.T, db *testdb.DB) {
		events(t, db, "BIGINT")
		add(t, db, "1, 10", "2, 20")
		f := follow(t, db, splitsql.Options{})
		f.expect(1, 2)
		plain, err := f.db.ParallelQuery(t.Context(), allIDs)
		must(t, err)
		must(t, plain.Close())

		for name, change := range map[string]func(*follower){
			"column":        func(f *follower) { f.mark.Column = "id" },
			"query":         func(f *follower) { f.query += " WHERE id > 0" },
			"ParallelQuery": func(f *follower) { f.at = plain.Checkpoint() },
		} {
			other := *f
			change(&other)
			if _, err := other.read(0); !errors.Is(err, splitsql.ErrCheckpointMismatch) {
				t.Errorf("%s: got %v", name, err)
			}
		}
		if _, err := f.db.Resume(t.Context(), f.at, allIDs); !errors.Is(err, splitsql.ErrCheckpointMismatch) {
			t.Errorf("Resume: got %v", err)
		}
		f.mark.Lag *= 2
		f.expect()
	})
}

func TestResumeInMidWindow(t *testing.T) {
	each(t, func(t *testing.T, db *testdb.DB) {
		events(t, db, "BIGINT")
		for _, chunkRows := range []int{0, 5} {
			db.Exec(t, "DELETE FROM events")
			f := follow(t, db, splitsql.Options{ChunkRows: chunkRows, Guarantee: splitsql.ExactlyOnce})
			add(t, db, "1, NULL", "2, NULL", "3, NULL", "4, NULL")
			addTied(t, db, 5, 36)

			got, err := f.read(3)
			must(t, err)
			if f.at.Done() {
				t.Fatal("Done after 3 rows of 40")
			}
			f.expectWatermark(nil)
			addTied(t, db, 41, 20)
			for more := got; len(more) > 0 || len(got) < 60 && f.at.Watermark() != int64(57); got = append(got, more...) {
				more, err = f.read(11)
				must(t, err)
			}
			sameIDs(t, got, span(1, 60)...)
		}
	})
}

func TestPoll(t *testing.T) {
	each(t, func(t *testing.T, db *testdb.DB) {
		events(t, db, "BIGINT")
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		mark := splitsql.Watermark{Column: "mark", Lag: shortLag, Poll: 10 * time.Millisecond}
		pool := db.Open(t)
		cur, err := splitsql.Wrap(pool, splitsql.Options{ChunkRows: 3}).Follow(ctx, splitsql.Checkpoint{}, mark, allIDs)
		must(t, err)
		defer cur.Close()
		if columns, err := cur.Columns(); err != nil || len(columns) != 1 {
			t.Fatalf("before the first row, the columns are %v, %v", columns, err)
		}

		// The function runs before each wait, however seldom it was asked for.
		var got []int64
		cur.OnCheckpoint(time.Hour, func(at splitsql.Checkpoint) error {
			switch n := len(got); {
			case n == 0 || !at.Done():
			case n == 24:
				cancel()
			case db.Int(t, "SELECT COUNT(*) FROM events") == int64(n):
				requireNoTransaction(t, db)
				addTied(t, db, n+1, 8)
			}
			return nil
		})
		addTied(t, db, 1, 8)
		for cur.Next() {
			var id int64
			must(t, cur.Scan(&id))
			got = append(got, id)
		}
		if !errors.Is(cur.Err(), context.Canceled) {
			t.Errorf("the cursor ended with %v", cur.Err())
		}
		sameIDs(t, got, span(1, 24)...)
		must(t, cur.Close())
		if n := pool.Stats().InUse; n != 0 {
			t.Errorf("%d connections are still in use", n)
		}

		add(t, db, "25, 25")
		once := follow(t, db, splitsql.Options{})
		once.at = stored(t, cur.Checkpoint())
		once.expect(25)
	})
}

// requireNoTransaction runs a statement that waits for every transaction that has read the table.
func requireNoTransaction(t *testing.T, db *testdb.DB) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	if db.Kind == testdb.SQLite {
		eventually(t, "no reader holds the log", func() bool { return db.Rows(t, "PRAGMA wal_checkpoint(TRUNCATE)")[0][0] == int64(0) })
		return
	}
	must(t, db.Run(ctx, "ALTER TABLE events ADD spare INT", "ALTER TABLE events DROP COLUMN spare"))
}

func TestCloseEndsTheWaitForRows(t *testing.T) {
	each(t, func(t *testing.T, db *testdb.DB) {
		events(t, db, "BIGINT")
		add(t, db, "1, 1")
		pool := db.Open(t)
		mark := splitsql.Watermark{Column: "mark", Lag: shortLag, Poll: time.Hour}
		cur, err := splitsql.Wrap(pool, splitsql.Options{}).Follow(t.Context(), splitsql.Checkpoint{}, mark, allIDs)
		must(t, err)
		if !cur.Next() {
			t.Fatal(cur.Err())
		}
		must(t, cur.Close())
		if n := pool.Stats().InUse; n != 0 {
			t.Errorf("%d connections are still in use", n)
		}
	})
}
