package splitsql

import (
	"cmp"
	"context"
	"time"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rowbuf"
)

// drainLimit is how long a helper reads on in a statement that it has given up, to save its connection.
const drainLimit = 20 * time.Millisecond

// blockLimit is how long the anchor waits in mid-statement for an earlier chunk that gives nothing.
// That chunk's reader may be waiting for it in turn: behind a queued lock, or for a pooler's connection.
const blockLimit = 2 * time.Second

// reader is one try at one chunk.
//
// Rows with a unique key are published as they come, because another try can go on after any of
// them. Others are held back until the chunk is complete, so that a failed try leaves no trace;
// only a chunk that outgrows its space, or is the whole query, is published early.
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
		if r.cut.beyond > 0 && r.chunk == r.ledger.chunks[len(r.ledger.chunks)-1] {
			r.sizer.uncut = r.cut.beyond // better than the planner's estimate
		}
		r.ledger.begin(r.chunk, r.cut.through)
		r.span = r.chunk.span
		r.changed.Broadcast()
		r.mu.Unlock()
	}
	var limit int64
	if r.ledger.keyOf != nil {
		limit = 2 * r.units
	}
	r.eager = r.ledger.keyOf != nil || r.plan.Strategy == Single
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
		err := r.strategy.checkColumns(r.engine, stream.Columns())
		if err == nil {
			err = r.pump(stream)
		}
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
