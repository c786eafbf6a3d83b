package engine

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// throttledBytes and throttledTime limit a chunk under a throttle, which bites only between chunks.
	throttledBytes = 1 << 20
	throttledTime  = 500 * time.Millisecond
	// throttleGlance is how often a paused worker looks whether someone waits for its connection.
	throttleGlance = 10 * time.Millisecond
)

// Admit calls the throttle, if there is one.
func (l Limits) Admit(ctx context.Context) error {
	if l.Throttle == nil {
		return nil
	}
	if err := l.Throttle(ctx); err != nil {
		return fmt.Errorf("splitsql: Options.Throttle: %w", err)
	}
	return nil
}

// throttle waits until the next chunk may be read. Meanwhile the worker may give back its
// connection: the pause may be long, and the throttle itself may need the pool.
func (w *worker) throttle() error {
	verdict := make(chan error, 1)
	go func() {
		err := errors.New("splitsql: Options.Throttle ended its goroutine")
		defer func() { verdict <- err }()
		err = w.limits.Admit(w.work)
	}()
	glance := time.NewTicker(throttleGlance)
	defer glance.Stop()
	for leave := time.Now().Add(linger); w.session != nil; {
		select {
		case err := <-verdict:
			return err
		case now := <-glance.C:
			replaceable := !w.anchor || !w.sessions.Shared() && !w.sessions.Private()
			if !w.keeps() && now.After(leave) || replaceable && w.session.Wanted() {
				w.disconnect(false)
			}
		}
	}
	return <-verdict
}
