package splitsql

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/splitsql/splitsql/internal/backoff"
	"github.com/splitsql/splitsql/internal/fingerprint"
	"github.com/splitsql/splitsql/internal/rowbuf"
)

// Watermark says how Follow tells new rows from old.
type Watermark struct {
	// Column grows as rows are written: an id or a time, named as "c" or "t.c". It should be indexed.
	Column string
	// After is the value to start above, or nil for the beginning. A checkpoint is tied to it.
	// A number or a time may be given as text, and a time without a zone is in UTC.
	After any
	// Lag is how long a row may take to show after its Column was stamped, and must be above zero.
	// On a PostgreSQL primary it need only cover the time from the stamp to the start of its
	// transaction. Elsewhere it must cover the time to the commit.
	Lag time.Duration
	// Poll is the pause between windows, with which the cursor never ends. 0 reads one window.
	Poll time.Duration
}

// Follow reads the rows of a query that are new since a checkpoint of its own, or all from the
// zero one. It works in windows: it reads the highest value of the column, waits until no row can
// still arrive below that, and scans the rows up to it in parallel. It holds no transaction between
// windows.
//
// Deletes are not seen. Rows with NULL in the column come in the first window only, and not with
// After. A query that cannot be split by key gives ErrUnsplittable.
func (db *DB) Follow(ctx context.Context, from Checkpoint, mark Watermark, query string, args ...any) (*Cursor, error) {
	r, err := db.newRequest(ctx, query, args)
	switch {
	case err != nil:
		return nil, err
	case mark.Column == "":
		return nil, misuse("Watermark.Column is empty; name a column that grows as rows are written")
	case mark.Lag <= 0:
		return nil, misuse("Watermark.Lag is %v; set it to the longest that a row may take to show after it was stamped", mark.Lag)
	case mark.Poll < 0:
		return nil, misuse("Watermark.Poll is %v; use 0 for one window, or a pause", mark.Poll)
	case mark.Poll > 0 && r.Snapshot == SnapshotRequired:
		return nil, fmt.Errorf("%w: each window has its own; drop Watermark.Poll or SnapshotRequired", ErrNoSnapshot)
	}
	mark.After = fingerprint.Copy([]any{mark.After})[0]
	id := r.identity()
	id.Args = fingerprint.Of(id.Args, mark.After)
	r.identity, r.keyed, r.mark = func() identity { return id }, true, &markWindow{Watermark: mark}
	if err := r.resume(from); err != nil {
		return nil, err
	}

	c := newCursor(ctx, r.Guarantee)
	f := &follower{request: r, scope: c.scope}
	c.source = f
	if err := f.start(); err != nil {
		_ = c.Close() // only a plain query can fail to close
		return nil, err
	}
	return c, nil
}

// follower is a source that reads one window after another, each with an engine of its own.
type follower struct {
	*request
	scope
	columns []rowbuf.Column
	// next is the window that has been found and not yet waited for, or nil.
	next *horizon
	// windows counts those that are over.
	windows int

	// mu guards what follows and the request's mark, which only take changes.
	mu     sync.Mutex
	plan   Plan
	window *engine
	// unordered is set by Each, and closed by Close.
	unordered, closed bool
}

// start checks the query and the column, and then goes on with the checkpoint's window or finds the next.
func (f *follower) start() error {
	from := f.from
	if from != nil {
		f.mark.storedFollow = *from.Follow
	} else if f.mark.After != nil {
		f.mark.Shown = shownValue(f.mark.After)
	}
	if from != nil && len(from.Spans) > 0 {
		if err := f.open(from); err != nil {
			return err
		}
	} else {
		// Planning an empty window tells the columns, and finds any mistake.
		f.from, f.mark.checking = nil, true
		p, err := f.makePlan(f.caller)
		if err != nil {
			return err
		}
		p.sessions.closeAll()
		f.plan, f.columns, f.mark.checking = p.plan, p.columns, false
		if f.next, err = f.findHorizon(f.retrier(nil)); err != nil {
			return err
		}
	}
	return nil
}

// open starts to read the window that the mark describes.
func (f *follower) open(from *state) error {
	r := *f.request
	mark := *f.mark
	r.from, r.mark = from, &mark
	var p *planner
	err := f.retrier(f.meter).do(f.ctx, func() (err error) {
		p, err = r.makePlan(f.ctx)
		return err
	})
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		p.sessions.closeAll()
		return errClosed
	}
	*f.mark, f.plan, f.window = mark, p.plan, p.start(f.scope)
	if f.columns == nil {
		f.columns = p.columns
	}
	if f.unordered {
		f.window.giveUpOrder()
	}
	if len(p.columns) != len(f.columns) {
		return fmt.Errorf("%w: a table was altered, and the query now has other columns", ErrResultChanged)
	}
	return nil
}

// take implements source.
func (f *follower) take(pause *pause) (*batch, error) {
	for {
		if f.window != nil {
			b, err := f.window.take(pause)
			if err != io.EOF { //nolint:errorlint // a driver's error may wrap it
				return b, err
			}
			f.window.close()
			f.endWindow()
		}
		if f.windows > 0 && f.mark.Poll == 0 {
			return nil, io.EOF
		} else if pause.wanted(true) {
			return nil, errPause
		}
		if err := f.await(); err != nil && f.ctx.Err() != nil {
			return nil, causeOf(f.ctx)
		} else if err != nil {
			return nil, notEOF(err)
		}
	}
}

// await finds the next window, and opens it once it is complete. An empty one ends at once.
func (f *follower) await() (err error) {
	if f.next == nil {
		if err := backoff.Sleep(f.ctx, f.mark.Poll); err != nil {
			return err
		}
		if f.next, err = f.findHorizon(f.retrier(f.meter)); err != nil {
			return err
		}
	}
	next := f.next
	if next.high == nil && !f.mark.wantsNulls() {
		f.endWindow()
		return nil
	}
	if err := f.settle(next); err != nil {
		return err
	}
	f.mu.Lock()
	f.mark.High, f.mark.HighShown = next.high, next.shown
	f.mu.Unlock()
	return f.open(nil)
}

func (f *follower) endWindow() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.window != nil {
		f.plan = f.window.currentPlan()
		f.meter.steps.Add(1)
	}
	f.mark.storedFollow = f.mark.advanced()
	f.window, f.next = nil, nil
	f.windows++
}

// advanced returns the marks once the window is over.
func (s storedFollow) advanced() storedFollow {
	if s.High != nil {
		s.Low, s.Shown = s.High, s.HighShown
	}
	s.Started, s.High, s.HighShown = true, nil, nil
	return s
}

// position implements source.
func (f *follower) position() (*state, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	marks := f.mark.storedFollow
	between := &state{identity: f.identity(), Strategy: ByKey, Guarantee: f.Guarantee, Follow: &marks}
	if f.window == nil {
		// A window that has not been opened is found again by a resume.
		between.Growing = f.windows == 0 || marks.High != nil
		marks.High, marks.HighShown = nil, nil
		return between, nil
	}
	s, err := f.window.position()
	if len(s.Spans) == 0 {
		marks = marks.advanced()
		return between, err
	}
	s.Follow = &marks
	return s, err
}

// shape implements source.
func (f *follower) shape(types bool) ([]rowbuf.Column, error) {
	f.mu.Lock()
	window := f.window
	f.mu.Unlock()
	if window != nil {
		return window.shape(types)
	}
	return f.columns, nil
}

// currentPlan implements source.
func (f *follower) currentPlan() Plan {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.window != nil {
		return f.window.currentPlan()
	}
	return f.plan
}

// giveUpOrder implements source.
func (f *follower) giveUpOrder() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.unordered = true; f.window != nil {
		f.window.giveUpOrder()
	}
}

// close implements source.
func (f *follower) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed = true; f.window != nil {
		f.window.close()
	}
}
