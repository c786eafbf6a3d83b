package checks

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

func TestAStatementThatIsRejectedRunsWhole(t *testing.T) {
	t.Parallel()
	testdb.Each(t, []testdb.Kind{testdb.Postgres, testdb.SQLite}, func(t *testing.T, db *testdb.DB) {
		db.Numbered(t, "items", 300)
		const query = "SELECT id, grp + 41 FROM items"
		rejected := errors.New("the server does not like ranges")
		pool := hookedPool(t, db, func(text string) error {
			if strings.Contains(text, "grp + 41") && strings.Contains(text, "<=") && !strings.HasPrefix(text, "EXPLAIN") {
				return rejected
			}
			return nil
		})
		c := open(t, pool, small, query)
		if testdb.SameRows(t, db.Rows(t, query), testdb.Collect(t, c)); c.Plan().Strategy != splitsql.Single || !c.Checkpoint().Done() {
			t.Errorf("the plan is %+v", c.Plan())
		}
		outer := sql.OpenDB(splitsql.Wrap(pool, small).Connector())
		defer outer.Close()
		testdb.SameRows(t, db.Rows(t, query), plain(t, outer, query))

		insisting := small
		insisting.MustSplit = true
		if _, err := testdb.ReadAll(open(t, pool, insisting, query)); !errors.Is(err, splitsql.ErrUnsplittable) || !errors.Is(err, rejected) {
			t.Errorf("under MustSplit: %v", err)
		}
	})
}

// The throttle is called between the plan and the first chunk.
func TestACheckThatFailsBeforeTheFirstRowRunsWhole(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		for _, told := range []string{"unasked", "asked"} {
			query, apply := harmful[0].setUp(t, db, told)
			opts, changed := with(small, splitsql.SnapshotOff), make(chan struct{})
			opts.Throttle = func(context.Context) error {
				<-changed
				return nil
			}
			c := open(t, db.Pool, opts, query)
			release := sync.OnceFunc(func() { close(changed) })
			defer release()
			apply()
			if told == "asked" {
				_, err := c.Columns()
				must(t, err)
				if release(); c.Next() {
					t.Fatal("a row came under the names of other columns")
				}
				wantError(t, c.Err(), splitsql.ErrResultChanged, "altered")
				continue
			}
			release()
			got := take(t, c, 1)
			testdb.SameRows(t, db.Rows(t, query), append(got, testdb.Collect(t, c)...))
			if names := c.Plan(); names.Strategy != splitsql.Single || !strings.Contains(names.Reason, "altered") {
				t.Errorf("the plan is %+v", names)
			}
		}
	})
}

func TestAThrottlesErrorIsNoReasonToRunWhole(t *testing.T) {
	t.Parallel()
	db := testdb.New(t, testdb.SQLite)
	db.Numbered(t, "items", 100)
	opts, failure := small, errors.New("the replica is gone")
	opts.Workers = 1
	failures := []error{failure, nil}
	opts.Throttle = func(context.Context) (err error) {
		err, failures[0] = failures[0], nil
		return err
	}
	if _, err := testdb.ReadAll(open(t, db.Pool, opts, "SELECT * FROM items")); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}
