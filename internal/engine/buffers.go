package engine

import (
	"math"

	"github.com/splitsql/splitsql/internal/rowbuf"
)

const (
	// largestBatch is the bytes at which handing over a batch no longer matters.
	largestBatch = 128 << 10
	// largestSlot holds two chunks of the size at which their round trips hardly matter.
	largestSlot = 8 << 20
)

// buffers keeps the rows of an engine within Limits.Memory. The engine's lock guards it.
type buffers struct {
	// limit leaves room for one more batch, for a starved consumer.
	limit int64
	// held is what batches take, and reserved what workers have set aside for more.
	held, reserved int64
	// slot is the bytes that a worker sets aside for a chunk.
	slot int64
	// unit is the least that a batch costs. Its rows may take arena bytes, and be mostRows.
	unit            int64
	arena, mostRows int
	free            []*rowbuf.Batch
}

func newBuffers(memory int64, workers int, digests bool) buffers {
	unit := max(1, min(memory/int64(16*(workers+2)), largestBatch))
	b := buffers{limit: max(memory-unit, unit), unit: unit, arena: int(unit), mostRows: math.MaxInt}
	b.slot = max(1, min(memory/int64(workers+2), largestSlot))
	if digests {
		b.arena, b.mostRows = max(1, b.arena*3/4), max(1, b.arena/4/8)
	}
	return b
}

func (b *buffers) available() int64 { return max(0, b.limit-b.held-b.reserved) }

// emptyArena returns an empty arena. It is paid for when it has been filled.
func (b *buffers) emptyArena() *rowbuf.Batch {
	n := len(b.free) - 1
	if n < 0 {
		return rowbuf.NewBatch(b.arena)
	}
	rows := b.free[n]
	b.free[n], b.free = nil, b.free[:n]
	return rows
}

// charge counts a filled batch.
func (b *buffers) charge(batch *Batch) {
	batch.cost = max(b.unit, int64(batch.rows.Size()+8*len(batch.digests)))
	b.held += batch.cost
	// An oversize row takes the place of spare arenas.
	for len(b.free) > 0 && b.held+int64(len(b.free))*b.unit > b.limit {
		b.emptyArena()
	}
}

func (b *buffers) recycle(batch *Batch) {
	b.held -= batch.cost
	batch.rows.Reset()
	b.free, batch.rows = append(b.free, batch.rows), nil
}
