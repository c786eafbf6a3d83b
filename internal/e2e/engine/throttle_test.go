package engine

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/backoff"
	"github.com/splitsql/splitsql/internal/testdb"
)

// gate is a throttle that lets so many chunks pass, and then waits for a verdict.
type gate struct {
	passes, waiting atomic.Int64
	opened          chan struct{}
	verdict         error
}

func newGate(passes int64) *gate {
	g := &gate{opened: make(chan struct{})}
	g.passes.Store(passes)
	return g
}

func (g *gate) throttle(ctx context.Context) error {
	if g.passes.Add(-1) >= 0 {
		return nil
	}
	g.waiting.Add(1)
	select {
	case <-g.opened:
		return g.verdict
	case <-ctx.Done():
		return ctx.Err()
	}
}

func TestThrottlePauses(t *testing.T) {
	long(t)
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		const n, query = 12_000, "SELECT * FROM items"
		padded(t, db, "items", n, 1000)
		g := newGate(3)
		g.verdict = errors.New("enough")
		c := open(t, db.Pool, splitsql.Options{MustSplit: true, Throttle: g.throttle}, query)
		go func() {
			defer close(g.opened)
			for t.Context().Err() == nil && (g.waiting.Load() < 4 || db.Pool.Stats().InUse > 1) {
				time.Sleep(10 * time.Millisecond)
			}
			if _, err := db.Pool.ExecContext(t.Context(), "UPDATE items SET grp = 0 WHERE id % 1000 = 1"); err != nil {
				t.Errorf("writing during the pause: %v", err)
			}
		}()
		seen := ids{}.read(t, c, -1)
		if !errors.Is(c.Err(), g.verdict) || len(seen) > n/3 {
			t.Fatalf("%d rows in three chunks, and then %v", len(seen), c.Err())
		}

		// The throttle may use the cursor's own pool, even if the workers could fill that.
		var calls atomic.Int64
		db.Pool.SetMaxOpenConns(2)
		c = resume(t, db.Pool, splitsql.Options{MustSplit: true, Throttle: func(ctx context.Context) error {
			calls.Add(1)
			return db.Pool.PingContext(ctx)
		}}, c.Checkpoint(), query)
		if seen.drain(t, c).once(t, n); c.Progress().Chunks < 8 || calls.Load() < c.Progress().Chunks {
			t.Errorf("%d calls for %d chunks of over 8 MB in all", calls.Load(), c.Progress().Chunks)
		}
	})
}

func TestThrottleOfWholeQueryAndClose(t *testing.T) {
	db := testdb.New(t, testdb.SQLite)
	db.Numbered(t, "items", 100)
	g := newGate(1)
	close(g.opened)
	g.verdict = errors.New("not now")
	opts := splitsql.Options{Throttle: g.throttle}
	c := open(t, db.Pool, opts, "SELECT id FROM items")
	wantStrategy(t, c, splitsql.Single)
	ids{}.drain(t, c).once(t, 100)
	if _, err := splitsql.Wrap(db.Pool, opts).ParallelQuery(t.Context(), "SELECT id FROM items"); !errors.Is(err, g.verdict) {
		t.Errorf("the second query gave %v", err)
	}

	g = newGate(0)
	c = open(t, db.Pool, splitsql.Options{ChunkRows: 10, Throttle: g.throttle}, "SELECT id FROM items")
	eventually(t, "the scan is paused", func() bool { return g.waiting.Load() > 0 })
	if must(t, c.Close()); db.Pool.Stats().InUse != 0 {
		t.Errorf("%d connections in use after Close", db.Pool.Stats().InUse)
	}
}

func TestThrottleByReplicaLag(t *testing.T) {
	long(t)
	primary := testdb.StartServer(t, testdb.Postgres)
	db := primary.New(t)
	const n = 12_000 // half of them are more than is read ahead before the replica lags
	padded(t, db, "items", n, 1000)
	standby := primary.Standby(t)
	replica := db.At(standby.Addr).Open(t)
	eventually(t, "the replica reports its position", func() bool { return db.Int(t, "SELECT count(replay_lsn) FROM pg_stat_replication") > 0 })
	_, err := replica.ExecContext(t.Context(), "SELECT pg_wal_replay_pause()")
	must(t, err)

	var pauses atomic.Int64
	c := open(t, db.Pool, splitsql.Options{MustSplit: true, Workers: 2, Throttle: func(ctx context.Context) error {
		const query = "SELECT coalesce(max(pg_wal_lsn_diff(pg_current_wal_lsn(), replay_lsn)), 0) FROM pg_stat_replication"
		for {
			var lag float64
			if err := db.Pool.QueryRowContext(ctx, query).Scan(&lag); err != nil || lag < 1<<20 {
				return err
			}
			pauses.Add(1)
			if err := backoff.Sleep(ctx, 50*time.Millisecond); err != nil {
				return err
			}
		}
	}}, "SELECT * FROM items")
	seen := ids{}.read(t, c, 1)
	db.Exec(t, "CREATE TABLE copied AS SELECT * FROM items")

	var before atomic.Int64
	go func() {
		for t.Context().Err() == nil && pauses.Load() < 20 {
			time.Sleep(10 * time.Millisecond)
		}
		before.Store(c.Progress().Rows)
		if _, err := replica.ExecContext(t.Context(), "SELECT pg_wal_replay_resume()"); err != nil {
			t.Error(err)
		}
	}()
	if seen.drain(t, c).once(t, n); pauses.Load() < 20 || before.Load() > n/2 {
		t.Errorf("%d pauses, and %d rows of %d while the replica lagged", pauses.Load(), before.Load(), n)
	}
}
