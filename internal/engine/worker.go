package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/splitsql/splitsql/internal/backoff"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/session"
)

const (
	// linger is how long a helper keeps its connection while the scan stands still, or someone waits
	// for it. A pool keeps few idle ones, so giving it back at once would mean dialling for every chunk.
	linger = 100 * time.Millisecond
	// poolPause is how long a helper stays away from a pool that has nothing to spare.
	poolPause = 50 * time.Millisecond
)

// worker takes buffer space, then a connection, then a chunk, in that order, so that it never
// holds a chunk that it cannot read.
type worker struct {
	*Engine
	anchor  bool
	session *session.Session
	// failures counts the connections in a row that could not be made.
	failures int

	// The engine's lock guards what follows. credit is the buffer space that it has set aside.
	credit int64
	// current is its try at a chunk, or nil.
	current *reader
	// seated is true for a helper that counts as one of the readers.
	seated bool
	// resting is true while it waits with a connection, and lent while another goroutine uses that.
	resting, lent bool
}

// errRetired ends a helper, and leaves the work to the others.
var errRetired = errors.New("helper retired")

func (w *worker) run() error {
	defer w.leave()
	for w.reserve() {
		pause, err := w.step()
		w.mu.Lock()
		w.spend(w.credit)
		w.seat(w.seated && w.session != nil && err == nil)
		w.changed.Broadcast()
		w.mu.Unlock()
		if errors.Is(err, errRetired) || w.work.Err() != nil {
			break
		} else if err != nil {
			return err
		}
		if pause > 0 {
			_ = backoff.Sleep(w.work, pause) // reserve sees the end
		}
	}
	return w.confirm()
}

// confirm has the anchor check the sessions once all chunks are read. Only then does Take report the end.
func (w *worker) confirm() error {
	w.mu.Lock()
	complete := w.anchor && w.allRead()
	w.mu.Unlock()
	if !complete {
		return nil
	}
	if err := w.confirmSessions(); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.confirmed = true
	w.changed.Broadcast()
	return nil
}

// spend gives up so much credit, or all there is. The caller holds the engine's lock.
func (w *worker) spend(bytes int64) {
	bytes = min(bytes, w.credit)
	w.credit -= bytes
	w.buffers.reserved -= bytes
}

func (w *worker) setAside(bytes int64) {
	w.credit += bytes
	w.buffers.reserved += bytes
}

// streams reports whether the worker may wait for space in mid-statement. The caller's own
// statements cannot be cut, so all their readers do.
func (w *worker) streams() bool { return w.anchor || w.job.Feed != nil }

// keeps reports whether the worker holds on to its connection while it has nothing to do. Even then
// a helper gives it up to someone who waits for one.
func (w *worker) keeps() bool {
	if w.sessions.Borrows() || w.job.Feed != nil && !w.sessions.Shared() && !w.sessions.Private() {
		return false
	}
	return w.anchor || w.sessions.Pinned()
}

// reserve waits for a seat, a chunk to read and the space for it, and reports false when the work has ended.
func (w *worker) reserve() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	var leave time.Time
	if w.session != nil && (!w.keeps() || !w.anchor) {
		leave = time.Now().Add(linger)
	}
	for w.note(false); w.work.Err() == nil; {
		// A helper may dial while a chunk is being cut, unless an open connection is unused.
		c, inCut, needed := w.nextChunk(), w.inCut(), w.mayRead()
		if dials := w.session == nil && !w.anchor; needed && (!dials && c != nil || dials && !w.anyResting() && (c != nil || inCut)) {
			want, available := w.chunkSpace(w.buffers.slot()), w.buffers.available()
			if want <= available || w.anchor && w.starved(c) {
				w.seat(true)
				w.setAside(min(want, available))
				return true
			}
		}
		switch {
		case w.session == nil:
			w.changed.Wait()
		case leave.IsZero() || time.Now().Before(leave):
			w.rest(leave)
		case (w.keeps() || needed && (inCut || time.Since(w.crew.fed) < linger)) && !w.session.Wanted():
			leave = time.Now().Add(linger) // the scan is moving, so more work will come
		default:
			w.seat(false)
			w.mu.Unlock()
			w.disconnect(false)
			w.mu.Lock()
			w.changed.Broadcast()
		}
	}
	return false
}

// rest waits for a change, with a connection that may be borrowed meanwhile. The caller holds the engine's lock.
func (w *worker) rest(deadline time.Time) {
	w.resting = true
	for w.waitUntil(w.work, deadline); w.lent; {
		w.changed.Wait()
	}
	w.resting = false
}

func (e *Engine) anyResting() bool {
	return slices.ContainsFunc(e.team, func(w *worker) bool { return w.resting && (w.anchor || w.seated || e.crew.seated < e.readers()-1) })
}

func (e *Engine) inCut() bool {
	return slices.ContainsFunc(e.ledger.chunks, func(c *chunk) bool { return c.phase == cutting })
}

// nextChunk returns the first pending chunk that the worker may take. The number of chunks under
// way is limited, since a checkpoint names each. The caller holds the engine's lock.
func (w *worker) nextChunk() *chunk {
	crowded := w.ledger.count(func(c *chunk) bool { return c.phase != pending || c.whole }) >= w.mostChunks()
	for i, c := range w.ledger.chunks {
		if i > 0 && w.columns == nil {
			break // the first split says what the columns are
		}
		if c.phase == pending && (w.streams() || !c.heavy) && (!crowded || c.whole || i == 0) {
			return c
		}
	}
	return nil
}

// chunkSpace returns the bytes to set aside for the next chunk, given the usual amount.
func (e *Engine) chunkSpace(slot int64) int64 {
	if e.job.Cutter != nil {
		slot = e.job.Cutter.Space(slot)
	}
	return min(slot, e.buffers.limit)
}

func (e *Engine) mostChunks() int { return 3*e.workers + 1 }

// step reads one chunk, and says how long to pause before the next.
func (w *worker) step() (time.Duration, error) {
	if pause, err := w.connect(); w.session == nil {
		return pause, err
	}
	if w.limits.Throttle != nil {
		if err := w.throttle(); err != nil {
			return 0, err
		} else if pause, err := w.connect(); w.session == nil {
			return pause, err
		}
	}
	r := w.claim()
	if r == nil {
		return 0, nil
	}
	if pause, err := r.settle(r.read()); pause > 0 || err != nil {
		return pause, err
	}
	switch {
	case w.session == nil:
	case w.session.Stale():
		w.disconnect(false)
	case !w.keeps() && !w.anchor && w.session.Wanted(), r.overflows:
		w.disconnect(false)
		return 4 * poolPause, nil
	}
	return 0, nil
}

// connect leaves the worker without a session if it has to pause or stop.
func (w *worker) connect() (time.Duration, error) {
	if w.session != nil {
		return 0, nil
	}
	if !w.anchor && w.sessions.Pinned() {
		return 0, errRetired // its snapshot went with its connection
	}
	var err error
	w.session, err = w.sessions.Join(w.work, w.io, session.Role{Anchor: w.anchor, Keeps: w.job.Feed != nil})
	switch {
	case err == nil:
		w.failures = 0
		return 0, nil
	case errors.Is(err, session.ErrPoolBusy):
		return poolPause, nil
	case errors.Is(err, fault.ErrResultChanged):
		return 0, err
	}
	w.failures++
	if w.anchor {
		return backoff.Delay(w.failures), w.retrier.Allow(w.work, err, w.failures)
	}
	if w.work.Err() == nil && (w.retrier.Exhausted(w.failures) || w.sessions.Blocked(err) || errors.Is(err, fault.ErrUnlike)) {
		w.limits.Logger.WarnContext(w.ctx, "splitsql: a helper could not connect, and leaves the work to the others", "error", err)
		return 0, errRetired
	}
	return backoff.Delay(w.failures), nil
}

func (w *worker) leave() {
	if w.anchor {
		defer close(w.anchorLeft)
	}
	switch {
	case w.anchor && w.job.KeepsAnchor:
		w.kept, w.session = w.session, nil
	case !w.anchor && w.session != nil && w.work.Err() != nil:
		w.session.CloseBehind(w.anchorLeft)
	}
	w.disconnect(false)
}

// Anchor returns, after Close, the session that Job.KeepsAnchor has left open. It is nil if that was lost.
func (e *Engine) Anchor() *session.Session { return e.kept }

func (w *worker) disconnect(broken bool) {
	if w.session != nil {
		w.session.Close(broken)
		w.session = nil
	}
}

// claim takes the next chunk, unless another worker was quicker.
func (w *worker) claim() *reader {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := w.nextChunk()
	// A cut is soon over, and leaving now would mean asking a throttle again.
	for leave := time.Now().Add(linger); c == nil && w.inCut() && w.work.Err() == nil && time.Now().Before(leave); c = w.nextChunk() {
		w.waitUntil(w.work, leave)
	}
	if c == nil {
		return nil
	}
	r := &reader{worker: w, chunk: c, span: c.Span, skip: c.sent, last: c == w.ledger.chunks[len(w.ledger.chunks)-1]}
	r.statements, r.interrupt = context.WithCancelCause(w.io)
	r.began, r.mayHold = w.crew.now(), w.chunkSpace(w.buffers.fullSlot)
	w.current, r.heard = r, r.began.at
	w.crew.reading.add(r.began.at, 1)
	if c.phase = reading; !c.whole {
		c.phase, r.quota = cutting, w.nextQuota()
	}
	w.changed.Broadcast()
	return r
}
