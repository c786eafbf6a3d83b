package splitsql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/splitsql/splitsql/internal/backoff"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rowbuf"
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

// drainLimit is how long a helper reads on in a statement that it has given up, to save its connection.
const drainLimit = 20 * time.Millisecond

// blockLimit is how long the anchor waits in mid-statement for an earlier chunk that gives nothing.
// That chunk's reader may be waiting for it in turn: behind a queued lock, or for a pooler's connection.
const blockLimit = 2 * time.Second

// reader is one try at one chunk.
//
// Rows with a unique key are published as they come, because another try can go on after any of
// them. Others are held back until the chunk is complete, so that a failed try leaves no trace;
// only a chunk that outgrows its space is published early.
type reader struct {
	*worker
	chunk *chunk
	// span is the chunk as it was claimed or cut. The quota has no units if it is read whole.
	span span
	quota

	// skip is the rows that an earlier try has sent, and skipped those that this try has passed over.
	skip, skipped tally
	held          []*batch
	// eager is true if full batches are published at once.
	eager bool
	// cancelled is true if a statement was cancelled, which may have closed the connection.
	cancelled bool
}

func (r *reader) read() error {
	if r.units > 0 {
		var err error
		if r.cut, err = r.strategy.cut(r.io, r.session, r.span, r.units); err != nil {
			return err
		}
		r.mu.Lock()
		r.ledger.begin(r.chunk, r.cut.through)
		r.span = r.chunk.span
		r.changed.Broadcast()
		r.mu.Unlock()
	}
	var limit int64
	if r.eager = r.ledger.keyOf != nil; r.eager {
		limit = 2 * r.units
	}
	for _, statement := range r.strategy.statements(r.span, limit) {
		before := r.rows
		if err := r.query(statement); err != nil {
			return err
		} else if limit > 0 && r.rows-before >= limit {
			return errTooLong
		}
	}
	if err := r.skip.verify(r.skipped); err != nil {
		return err
	}
	return r.sessions.check(r.io, r.session)
}

func (r *reader) query(statement dialect.Statement) error {
	if r.Spec != nil && r.Spec.PreparesAnew && !r.oneTable {
		r.session.raw.Release()
	}
	ctx, cancel := context.WithCancel(r.io)
	defer cancel()
	return r.session.query(ctx, statement, func(stream rowbuf.Stream) error {
		err := r.pump(stream)
		if err != nil && (r.Spec == nil || r.Spec.CloseDrains) {
			r.drain(stream, cancel)
			r.cancelled = ctx.Err() != nil
		}
		return err
	})
}

// drain reads the rest of a result where it can be interrupted, as closing it could not be.
func (r *reader) drain(stream rowbuf.Stream, cancel context.CancelFunc) {
	if !r.anchor {
		defer time.AfterFunc(drainLimit, cancel).Stop()
	}
	_ = stream.Skip() // a broken connection shows when it is next used
}

// pump copies a result into batches.
func (r *reader) pump(stream rowbuf.Stream) error {
	if err := r.checkColumns(stream.Columns()); err != nil {
		return err
	}
	for more := true; more; {
		rows, err := r.space()
		if err != nil {
			return err
		}
		most, skipping := r.buffers.mostRows, r.skipped.Rows < r.skip.Rows
		if skipping {
			most = int(min(int64(most), r.skip.Rows-r.skipped.Rows))
		}
		more, err = stream.Fill(rows, most)
		if err := cmp.Or(r.keep(rows, stream.Columns(), skipping), err); err != nil {
			return err
		}
		if more && r.eager {
			r.flush()
		}
	}
	return nil
}

func (r *reader) checkColumns(columns []rowbuf.Column) error {
	if splits, ok := r.strategy.(*bySplits); ok {
		return splits.checkColumns(r, columns)
	}
	width := len(r.columns)
	if key, ok := r.strategy.(*byKey); ok {
		width = key.scan.Width()
	}
	if len(columns) != width {
		return fmt.Errorf("%w: a table was altered during the scan, and the query now has other columns", ErrResultChanged)
	}
	return nil
}

// space returns an arena once there is room for it.
func (r *reader) space() (*rowbuf.Batch, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var giveWay time.Time
	for unit := r.buffers.unit; r.work.Err() == nil; r.waitUntil(r.work, giveWay) {
		if r.credit < unit && r.streams() {
			r.eager = true
			r.publish()
		}
		if lack := unit - r.credit; lack > 0 && lack <= r.buffers.available() {
			r.setAside(lack)
		}
		switch {
		case r.credit >= unit, r.streams() && r.starved(r.chunk):
			return r.buffers.emptyArena(), nil
		case !r.streams():
			return nil, errNoSpace
		case !r.ordered || len(r.ledger.chunks[0].batches) > 0:
			giveWay = time.Time{} // the consumer has work
		case r.ledger.chunks[0].phase == pending, !giveWay.IsZero() && time.Now().After(giveWay):
			return nil, errOvertaken
		case giveWay.IsZero():
			giveWay = time.Now().Add(blockLimit)
		}
	}
	return nil, r.work.Err()
}

// keep pays for a filled arena and holds it, unless its rows were sent before.
func (r *reader) keep(rows *rowbuf.Batch, described []rowbuf.Column, skipping bool) error {
	b := &batch{engine: r.engine, rows: rows, size: rows.Len(), described: described}
	err := r.label(b)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.buffers.charge(b)
	switch {
	case err != nil || b.size == 0:
		r.buffers.recycle(b)
	case skipping:
		r.buffers.recycle(b)
		if r.skipped = r.skipped.plus(b.tally(b.size)); r.skipped.Rows == r.skip.Rows {
			err = r.skip.verify(r.skipped)
		}
	default:
		r.spend(b.cost)
		r.held, r.rows, r.bytes = append(r.held, b), r.rows+int64(b.size), r.bytes+int64(rows.Used()+8*len(b.digests))
	}
	return err
}

// label works out what a checkpoint needs to know of a batch.
func (r *reader) label(b *batch) (err error) {
	if r.ledger.keyOf != nil && b.size > 0 {
		b.last, err = r.ledger.keyOf(b.rows, b.size-1)
	} else if r.digests() {
		b.digests = make([]uint64, b.size)
		var sum, hash uint64
		for i := 0; i < b.size && err == nil; i++ {
			hash, err = b.rows.Digest(i, len(r.columns))
			sum += hash
			b.digests[i] = sum
		}
	}
	return err
}

func (r *reader) flush() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.publish()
}

// publish hands over the held batches. The caller holds the engine's lock.
func (r *reader) publish() {
	for _, b := range r.held {
		r.ledger.publish(r.chunk, b)
		r.changed.Broadcast()
	}
	r.held = nil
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
	if splits, ok := r.strategy.(*bySplits); !passing || ok && !splits.repeatable(c.ID) || r.ledger.keyOf == nil && c.sent.Rows > 0 && !r.digests() {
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
