package scan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/drift"
	"github.com/splitsql/splitsql/internal/engine"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/planner"
	"github.com/splitsql/splitsql/internal/rewrite"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/session"
)

// relay is a cursor.Batches whose engine can hand over to another. If a split fails before its first
// row, the plain query takes over. If a scan by page has lost its snapshot, a second pass reads the
// rows that have been written since, and so may have moved.
type relay struct {
	within engine.Scope
	// prepared is the plan of the first engine. passes counts the second passes.
	prepared *Prepared
	passes   int
	// begun is true once a batch has been taken, or the plain query has taken over.
	begun bool

	// mu guards what follows. Only the goroutine that takes batches changes running.
	mu      sync.Mutex
	running *Running
	// shown is the columns that the caller has been told, or nil.
	shown             []rowbuf.Column
	unordered, closed bool
}

func (r *relay) Take(pause *engine.Pause) (*engine.Batch, error) {
	for {
		b, err := r.running.Take(pause)
		var next *Running
		switch {
		case err == nil:
			r.begun = true
			return b, nil
		case fault.IsEnd(err) && r.running.owesPass():
			next, err = r.catchUp()
		case !fault.IsEnd(err) && !r.begun && r.mayRunWhole(err):
			next, err = r.runWhole(err)
		}
		if err == nil {
			err = r.handOver(next)
		}
		if err != nil {
			return nil, err
		}
	}
}

func (r *relay) handOver(next *Running) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		_ = next.Close() // it cannot fail
		return fault.ErrClosed
	}
	if r.running = next; r.unordered {
		next.GiveUpOrder()
	}
	return nil
}

func (r *relay) catchUp() (*Running, error) {
	_ = r.running.Close() // it cannot fail
	call := *r.prepared.call
	r.within.Meter.Retries.Add(1)
	if r.passes++; r.passes > max(call.Retries, 1) {
		return nil, fmt.Errorf("splitsql: giving up after losing the snapshot of a scan by page %d times; resume from the checkpoint", r.passes)
	}
	from, err := r.running.Position()
	if err != nil {
		return nil, err
	}
	call.Request.From = from
	var p *Prepared
	sessions := call.Sessions()
	if err := sessions.Retrier(&r.within.Meter.Retries).Do(r.within.Ctx, func() (err error) {
		p, err = call.Prepare(r.within.Ctx)
		return err
	}); err != nil {
		return nil, err
	}
	next := p.Start(r.within)
	next.summary = r.running.Plan()
	return next, nil
}

// mayRunWhole reports whether an error may be the fault of splitting, and the plain query could stand in.
func (r *relay) mayRunWhole(err error) bool {
	request := &r.prepared.call.Request
	switch spec := request.Spec; {
	case r.within.Ctx.Err() != nil, errors.Is(err, engine.ErrPause), errors.Is(err, context.Canceled), spec.IsTransient(err),
		errors.Is(err, fault.ErrNoSnapshot), errors.As(err, new(fault.CallerError)), spec.Interrupted != nil && spec.Interrupted(err):
		return false
	case r.running.HasFirstRow() && !errors.Is(err, fault.ErrResultChanged):
		return false // the statement runs, and has failed at some later row
	case request.From != nil:
		return false // it would repeat the rows of earlier runs
	}
	return request.Snapshot != session.Required || !request.Spec.Snapshots.UnstableReads
}

func (r *relay) runWhole(cause error) (*Running, error) {
	_ = r.running.Close() // it cannot fail
	c := r.prepared.call
	r.begun = true
	if c.Request.MustSplit {
		return nil, fmt.Errorf("%w: %w", fault.ErrUnsplittable, cause)
	}
	// The server's message may quote an argument, and a reason is logged.
	reason := rewrite.Refusal("the first chunks failed")
	if change := drift.Change(""); errors.As(cause, &change) {
		reason = rewrite.Refusal(change)
	} else if errors.Is(cause, fault.ErrUnlike) {
		reason = "the connection that planned the split was lost, and the others differ from it"
	}
	plan, err := planner.Whole(r.within.Caller, &c.Request, r.prepared.Plan, reason)
	if err != nil {
		return nil, err
	}
	r.within.Meter.Chunks.Store(0)
	whole, err := c.readAhead(r.within, plan)
	if err != nil {
		return nil, err
	}
	columns, err := whole.Columns(false)
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil || r.shown != nil && !slices.Equal(columnNames(r.shown), columnNames(columns)) {
		_ = whole.Close() // it cannot fail
		return nil, cause
	}
	return whole, nil
}

func (r *relay) current() *Running {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.running
}

func (r *relay) Columns(types bool) ([]rowbuf.Column, error) {
	columns, err := r.current().Columns(types)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.shown = columns
	return columns, err
}

func (r *relay) Plan() planner.Summary                { return r.current().Plan() }
func (r *relay) Position() (*checkpoint.State, error) { return r.current().Position() }

func (r *relay) GiveUpOrder() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unordered = true
	r.running.GiveUpOrder()
}

func (r *relay) Close() error {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	return r.current().Close()
}
