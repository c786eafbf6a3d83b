package engine

import (
	"context"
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
	stalled := r.finish(outcome == nil)
	if stalled && outcome != nil {
		outcome = errStalled // whatever the driver has made of being interrupted
	}
	blocked := !r.anchor && r.sessions.Blocked(outcome)
	failures, repeatable := r.book(outcome)
	switch {
	case outcome == nil, r.work.Err() != nil, isYield(outcome):
		r.disconnectIf(stalled || r.session.Interrupted())
		return 0, nil
	case blocked && repeatable:
		r.limits.Logger.InfoContext(r.ctx, "splitsql: a lock is queued on the table; a helper leaves the work to the others")
		return 0, errRetired
	}
	err := outcome
	if repeatable {
		err = r.retrier.Allow(r.work, outcome, failures)
	}
	if err != nil {
		return 0, r.blame(err)
	}
	r.disconnectIf(!r.sessions.Private())
	return backoff.Delay(failures), nil
}

// finish ends the watch over the reader and its measuring, and reports whether it was interrupted.
func (r *reader) finish(complete bool) (stalled bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if complete && r.quota != nil {
		r.learn(r.began, r.quota.Units())
	}
	r.crew.reading.add(time.Now(), -1)
	r.current = nil
	r.interrupt(nil)
	return errors.Is(context.Cause(r.statements), errStalled)
}

func (r *reader) disconnectIf(broken bool) {
	if broken {
		r.disconnect(true)
	}
}

// blame names the caller's own statement in its error.
func (r *reader) blame(err error) error {
	if r.job.Feed != nil {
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
	ending := Dropped
	if r.quota != nil {
		defer func() { r.quota.End(ending) }()
	}
	if outcome == nil {
		r.publish()
		ending = Finished
		r.note(r.ledger.finish(c))
		return 0, true
	}

	passing := isYield(outcome) || r.sessions.IsTransient(outcome)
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
	if !passing || !canSkipSent || !r.job.Chunker.Repeatable(c.Span) {
		return 0, false
	}

	if !errors.Is(outcome, errOvertaken) {
		ending = CutOff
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
