package session

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync/atomic"

	"github.com/splitsql/splitsql/internal/backoff"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fault"
)

// Retrier decides whether a failed read is tried again. The zero one never allows that.
type Retrier struct {
	config  *Config
	spec    *dialect.Spec
	retries int
	logger  *slog.Logger
	// count is nil before there is a cursor.
	count *atomic.Int64
}

// Retrier returns one that adds its retries to count, which is nil before there is a cursor.
func (c *Config) Retrier(count *atomic.Int64) Retrier {
	if c.Mock {
		return Retrier{} // a test expects its statement once
	}
	return Retrier{config: c, spec: c.Spec, retries: c.Retries, logger: c.Logger, count: count}
}

// Exhausted reports whether so many failures in a row are more than may be tried again.
func (r Retrier) Exhausted(failures int) bool { return failures > r.retries }

// Allow returns nil if err, the latest of so many failures in a row, is worth another try.
// Otherwise it returns the error to report.
func (r Retrier) Allow(ctx context.Context, err error, failures int) error {
	noteRefusal(r.spec, err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case r.retries == 0 || !r.spec.IsTransient(err) && !errors.Is(err, dialect.ErrRewritten):
		return err
	case r.Exhausted(failures):
		return fmt.Errorf("splitsql: giving up after %d tries without progress: %w", failures, err)
	}
	if r.count != nil {
		r.count.Add(1)
	}
	r.logger.WarnContext(ctx, "splitsql: trying again after a transient fault", "failures", failures, "error", err)
	return nil
}

// Wait is Allow, and then the pause before the next try.
func (r Retrier) Wait(ctx context.Context, err error, failures int) error {
	if err := r.Allow(ctx, err, failures); err != nil {
		return err
	}
	return backoff.Sleep(ctx, backoff.Delay(failures))
}

// Do calls try until it works. Before there is a cursor, a server that cannot be reached at all is
// reported at once, as it is by a plain query.
//
// A try that only found an idle connection to be stale does not count.
func (r Retrier) Do(ctx context.Context, try func() error) error {
	stale := r.idle()
	for failures := 1; ; failures++ {
		before := r.idle()
		err := try()
		if err == nil || failures == 1 && r.count == nil && unreachable(err) {
			return err
		}
		if stale > 0 && r.idle() < before && r.config.isLost(err) && ctx.Err() == nil {
			stale, failures = stale-1, failures-1
		} else if err := r.Wait(ctx, err, failures); err != nil {
			return err
		}
	}
}

func (r Retrier) idle() int {
	if r.config == nil || r.config.Pool == nil {
		return 0
	}
	return r.config.Pool.Stats().Idle
}

// isLost reports whether err may mean that its connection is gone. A database whose connections can
// be private has no network to lose them on.
func (c *Config) isLost(err error) bool {
	if spec := c.Spec; spec != nil && (spec.Private != nil || spec.Snapshots.Blocked != nil && spec.Snapshots.Blocked(err)) {
		return false
	}
	return !c.Mock && c.Spec.IsTransient(err) && !errors.As(err, new(fault.ConnectError))
}

func unreachable(err error) bool {
	var op *net.OpError
	return errors.As(err, &op) && op.Op == "dial" || errors.As(err, new(*net.DNSError))
}
