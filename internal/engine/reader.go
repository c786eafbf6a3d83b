package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/rowbuf"
)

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
	// span is the chunk as it was claimed or cut. last is true if no work lay beyond it then.
	span checkpoint.Span
	last bool
	// quota is nil if the chunk is read whole. rows counts those that this try has kept.
	quota Quota
	rows  int64

	// skip is the rows that an earlier try has sent, and skipped those that this try has passed over.
	skip, skipped checkpoint.Tally
	// held are the batches that are not yet published. They cost heldBytes, and may cost mayHold.
	held               []*Batch
	heldBytes, mayHold int64
	// eager is true if full batches are published at once.
	eager bool
	// overflows is true if it reads on whatever is buffered, to free its connection.
	overflows bool
	// unproven is true if the chunk's end is a guess, and it could not stop at any row. If it outgrows
	// its space it is dropped, and cut again.
	unproven bool

	// statements is the context of its statements, which interrupt ends.
	statements context.Context
	interrupt  context.CancelCauseFunc
	began      moment
	// The engine's lock guards these. heard is since when it has waited for the server, and is zero
	// while it waits for the consumer. missed is true if the server has once denied having its statement.
	heard  time.Time
	missed bool
}

func (r *reader) read() error {
	var limit int64
	if r.quota != nil {
		if err := r.cut(); err != nil {
			return err
		}
		if r.ledger.keyOf != nil {
			limit = 2 * r.quota.Units()
		}
	}
	r.eager = r.ledger.keyOf != nil || r.job.Cutter == nil && r.job.Feed == nil
	err := r.job.Chunker.Read(r.statements, r.session, r.span, limit, func(stream rowbuf.Stream) error {
		if err := r.job.Chunker.Check(r.adoptColumns(stream.Columns()), stream.Columns()); err != nil {
			return err
		}
		before := r.rows
		if err := r.pump(stream); err != nil || limit == 0 || r.rows-before < limit {
			return err
		}
		return errTooLong
	})
	if err := cmp.Or(err, r.skip.Verify(r.skipped)); err != nil {
		return err
	}
	return r.session.Check(r.statements)
}

// cut ends the chunk where its quota does, and leaves the rest of its span to others.
func (r *reader) cut() error {
	through, err := r.quota.Cut(r.statements, r.session, r.span, r.last)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ledger.begin(r.chunk, through)
	r.heard = time.Now()
	r.span, r.unproven = r.chunk.Span, r.ledger.keyOf == nil && r.quota.Guessed()
	r.changed.Broadcast()
	return nil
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
	var giveWay, stalled time.Time
	r.heard, r.missed = time.Time{}, false
	for unit := r.buffers.unit; r.work.Err() == nil; r.waitUntil(r.work, r.nextLook(giveWay)) {
		// Holding rows back is worth more than the window, once the consumer has nothing else.
		lack, room, starved := unit-r.credit, r.buffers.available(), r.starved(r.chunk)
		holds := !r.eager && r.heldBytes+unit <= r.mayHold && lack <= r.buffers.spare()
		if holds && starved {
			room = r.buffers.spare()
		}
		if lack > 0 && r.streams() && !holds {
			if r.unproven && len(r.held) > 0 {
				return nil, errTooLong
			}
			r.eager = true
			r.publish()
			starved = r.starved(r.chunk)
		}
		if lack > 0 && lack <= room {
			r.setAside(lack)
		}
		switch {
		case r.credit >= unit, r.streams() && starved, r.overflows:
			r.heard = time.Now()
			return r.buffers.emptyArena(), nil
		case !r.streams() && r.unproven:
			return nil, errTooLong
		case !r.streams():
			return nil, errNoSpace
		case r.blocksOthers(&stalled):
			return r.makeWay()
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
	b := &Batch{engine: r.Engine, rows: rows, size: rows.Len(), described: described}
	err := r.label(b)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.buffers.charge(b)
	switch {
	case err != nil || b.size == 0:
		r.buffers.recycle(b)
	case skipping:
		r.buffers.recycle(b)
		if r.skipped = r.skipped.Plus(b.tally(b.size)); r.skipped.Rows == r.skip.Rows {
			err = r.skip.Verify(r.skipped)
		}
	default:
		r.spend(b.cost)
		r.held, r.heldBytes, r.rows = append(r.held, b), r.heldBytes+b.cost, r.rows+int64(b.size)
		if r.quota != nil {
			r.quota.Add(int64(b.size), int64(rows.Used()+8*len(b.digests)))
		}
	}
	return err
}

// label works out what a checkpoint needs to know of a batch.
func (r *reader) label(b *Batch) (err error) {
	switch {
	case r.ledger.keyOf != nil && b.size > 0:
		b.last, err = r.ledger.keyOf(b.rows, b.size-1)
	case r.ledger.markOf != nil:
		b.last, err = r.ledger.markOf(b.rows, b.size)
	case r.digests():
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
	r.held, r.heldBytes = nil, 0
}
