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
)

// Retrier decides whether a failed read is tried again. The zero one never allows that.
type Retrier struct {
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
	return Retrier{spec: c.Spec, retries: c.Retries, logger: c.Logger, count: count}
}

// Exhausted reports whether so many failures in a row are more than may be tried again.
func (r Retrier) Exhausted(failures int) bool { return failures > r.retries }

// Allow returns nil if err, the latest of so many failures in a row, is worth another try.
// Otherwise it returns the error to report.
func (r Retrier) Allow(ctx context.Context, err error, failures int) error {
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
func (r Retrier) Do(ctx context.Context, try func() error) error {
	for failures := 1; ; failures++ {
		err := try()
		if err == nil || failures == 1 && r.count == nil && unreachable(err) {
			return err
		}
		if err := r.Wait(ctx, err, failures); err != nil {
			return err
		}
	}
}

func unreachable(err error) bool {
	var op *net.OpError
	return errors.As(err, &op) && op.Op == "dial" || errors.As(err, new(*net.DNSError))
}
