package main

import (
	"context"
	"fmt"
	"time"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/backoff"
	"github.com/splitsql/splitsql/internal/source"
)

const (
	// throttleTrust is how long a value of zero holds for, and throttlePoll the time between looks in a pause.
	throttleTrust = 250 * time.Millisecond
	throttlePoll  = 500 * time.Millisecond
	// throttlePatience is how long the read stays paused for a server that gives no value.
	throttlePatience = 30 * time.Second
)

// throttle is --throttle-query. However many workers wait, one of them asks the server.
type throttle struct {
	db      *source.DB
	query   string
	display *display

	// turn is held by the worker that asks, and guards clearUntil.
	turn       chan struct{}
	clearUntil time.Time
}

// startThrottle sets Options.Throttle, if the flag was given. It waits for it once, so that a mistake
// in the query shows at once, and no snapshot is taken while the server is in trouble.
func (r *exportRequest) startThrottle(ctx context.Context, db *source.DB) error {
	if r.throttleQuery == "" {
		return nil
	}
	if err := db.CheckRead(ctx, r.throttleQuery); err != nil {
		return usageErrorf("--throttle-query: %w", err)
	}
	if r.options.Snapshot != splitsql.SnapshotOff {
		switch blocks, err := db.SnapshotBlocksWriters(ctx); {
		case err != nil:
			return err
		case blocks && r.options.Snapshot == splitsql.SnapshotRequired:
			return usageErrorf("a pause in a snapshot would block this database's writers; drop --throttle-query or --snapshot required, or set journal_mode to WAL")
		case blocks:
			r.options.Snapshot = splitsql.SnapshotOff
		}
	}
	t := &throttle{db: db, query: r.throttleQuery, display: r.display, turn: make(chan struct{}, 1)}
	r.options.Throttle = t.wait
	if err := t.wait(ctx); err != nil {
		return fmt.Errorf("--throttle-query: %w", err)
	}
	return nil
}

func (t *throttle) wait(ctx context.Context) error {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for answered := time.Now(); time.Now().After(t.clearUntil); {
		switch value, err := t.db.Gauge(ctx, t.query); {
		case err != nil && (ctx.Err() != nil || !t.db.IsTransient(err) || time.Since(answered) > throttlePatience):
			return err
		case err != nil:
			t.display.pause("--throttle-query has no answer")
		case value > 0:
			answered = time.Now()
			t.display.pause(fmt.Sprintf("--throttle-query gives %g", value))
		default:
			t.clearUntil = time.Now().Add(throttleTrust)
			t.display.pause("")
			return nil
		}
		if err := backoff.Sleep(ctx, throttlePoll); err != nil {
			return err
		}
	}
	return nil
}

// warnUnthrottled says so if the throttle cannot pause a plan.
func (r *exportRequest) warnUnthrottled(what string, plan splitsql.Plan) {
	if r.throttleQuery != "" && plan.Strategy == splitsql.Single {
		r.display.warnf("--throttle-query cannot pause %s once it has begun, since it is not split: %s", what, inFlags.Replace(plan.Reason))
	}
}

// readAhead returns Options.Memory for a rate, or for none if that is 0. Chunks are cut to fit it, so
// with room for about a second of rows, the server reads at the pace of the writing.
func readAhead(rate int) int64 {
	const rowBytes, least = 128, 128 << 10
	if rate == 0 {
		return bufferedRows
	}
	return max(min(int64(rate), bufferedRows/rowBytes)*rowBytes, least)
}
