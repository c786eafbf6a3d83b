package engine

import (
	"time"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/rowbuf"
)

// Batch is a run of a chunk's rows. Whoever takes it ends with Release, or Return.
type Batch struct {
	engine *Engine
	chunk  *chunk
	rows   *rowbuf.Batch
	size   int
	// described is what the driver said of the columns at the first row of its statement.
	described []rowbuf.Column
	// cost is its share of Limits.Memory.
	cost int64
	// after and last are the range of its keys, if they are unique. Otherwise last may be its last mark.
	after, last checkpoint.Tuple
	// digests[i] is the sum of the hashes of rows 0 to i, if the guarantee needs it.
	digests []uint64

	// taken is true once the consumer has it, and opens if that began its chunk.
	taken, opens bool
	handled      int
	// admitted is true once it has been counted against the allowance.
	admitted bool
}

// Rows returns the rows, which may have hidden columns after those of Columns.
func (b *Batch) Rows() *rowbuf.Batch { return b.rows }

// Columns returns the columns that the caller asked for.
func (b *Batch) Columns() []rowbuf.Column { return b.engine.columns }

// Len returns the number of rows, of which the first Handled are over.
func (b *Batch) Len() int { return b.size }

// Handled returns what Record was last told.
func (b *Batch) Handled() int { return b.handled }

// Opens reports whether taking the batch began its chunk.
func (b *Batch) Opens() bool { return b.opens }

// Err returns why the engine has stopped, if it has. No more of the rows should be delivered then.
func (b *Batch) Err() error {
	if b.engine.ctx.Err() == nil {
		return nil
	}
	return fault.Cause(b.engine.ctx)
}

// Record notes that the first n rows were handled.
func (b *Batch) Record(n int) {
	b.engine.mu.Lock()
	defer b.engine.mu.Unlock()
	b.handled = n
}

// Return is Record for a batch that is to be taken again.
func (b *Batch) Return(n int) {
	b.engine.mu.Lock()
	defer b.engine.mu.Unlock()
	b.handled, b.taken = n, false
}

// Release notes that all rows were handled, and frees their space.
func (b *Batch) Release() {
	e := b.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	e.meter.Steps.Add(1)
	e.crew.fed = time.Now()
	e.buffers.earn(b)
	e.allowance.released += int64(b.size)
	e.buffers.recycle(b)
	e.note(e.ledger.release(b))
}

// tally returns the tally of the first n rows.
func (b *Batch) tally(n int) checkpoint.Tally {
	if n == 0 || len(b.digests) == 0 {
		return checkpoint.Tally{Rows: int64(n)}
	}
	return checkpoint.Tally{Rows: int64(n), Digest: b.digests[n-1]}
}
