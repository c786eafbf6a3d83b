package splitsql

import (
	"errors"
	"fmt"
	"time"

	"github.com/splitsql/splitsql/internal/backoff"
)

// These stop the reading of a chunk, whose rest goes back to the ledger.
var (
	errNoSpace   = errors.New("the chunk does not fit in a helper's space")
	errTooLong   = errors.New("the chunk has more rows than were guessed")
	errOvertaken = errors.New("an earlier chunk needs the anchor")
)

func isYield(err error) bool {
	return errors.Is(err, errNoSpace) || errors.Is(err, errTooLong) || errors.Is(err, errOvertaken)
}

// settle books the outcome of read. It returns the pause before the next try, or the error that
// ends the worker.
func (r *reader) settle(outcome error) (time.Duration, error) {
	blocked := !r.anchor && r.sessions.blocked(outcome)
	failures, repeatable := r.book(outcome)
	switch {
	case outcome == nil, r.work.Err() != nil, isYield(outcome):
		r.disconnectIf(r.cancelled)
		return 0, nil
	case blocked && repeatable:
		r.Logger.InfoContext(r.ctx, "splitsql: a lock is queued on the table; a helper leaves the work to the others")
		return 0, errRetired
	}
	err := outcome
	if repeatable {
		err = r.retrier.allow(r.work, outcome, failures)
	}
	if err != nil {
		return 0, r.strategyError(err)
	}
	r.disconnectIf(!r.sessions.alone)
	return backoff.Delay(failures), nil
}

func (r *reader) disconnectIf(broken bool) {
	if broken {
		r.disconnect(true)
	}
}

func (r *reader) strategyError(err error) error {
	if r.plan.Strategy == BySplits {
		return fmt.Errorf("splitsql: split %q: %w", r.span.Name, err)
	}
	return err
}

// book updates the ledger, and reports whether another try can go on without repeating a row. A
// chunk that must not be tried again stays claimed.
func (r *reader) book(outcome error) (failures int, repeatable bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.chunk
	r.sizer.drop(&r.quota)
	if outcome == nil {
		r.publish()
		r.sizer.finished(&r.quota)
		r.note(r.ledger.finish(c))
		return 0, true
	}

	passing := isYield(outcome) || r.Spec.IsTransient(outcome)
	if r.ledger.keyOf != nil && passing {
		r.publish()
	} else if !c.Begun {
		r.held = append(r.held, r.ledger.retract(c)...)
	}
	for _, b := range r.held {
		r.buffers.recycle(b)
	}
	r.held = nil
	canSkipSent := r.ledger.keyOf != nil || c.sent.Rows == 0 || r.digests()
	if !passing || !canSkipSent || !r.strategy.repeatable(c.span) {
		return 0, false
	}

	if !errors.Is(outcome, errOvertaken) {
		r.sizer.cutOff(&r.quota)
	}
	if errors.Is(outcome, errNoSpace) && r.ledger.keyOf == nil {
		c.whole, c.heavy = true, true
	} else if !isYield(outcome) {
		c.failures++
	}
	failures = c.failures
	r.note(r.ledger.giveBack(c))
	return failures, true
}
