package engine

import (
	"slices"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/rowbuf"
)

// ledger is all the work that is not yet handled, in the order of the scan. After each of its
// methods, the handled rows and those of remaining are together every row, once. The engine's lock
// guards it.
type ledger struct {
	chunks []*chunk
	// next numbers the next chunk.
	next int64
	// keyOf reads the key of a row. It is nil unless the key is unique.
	keyOf func(*rowbuf.Batch, int) ([]any, error)
	// markOf is Job.MarkOf. Batches of a chunk are then handled in turn.
	markOf func(*rowbuf.Batch, int) ([]any, error)
}

type phase int

const (
	pending phase = iota // waits for a worker
	cutting              // a worker is finding where its first chunk ends
	reading
	read // all its rows are in batches, or handled
)

// chunk is a span on its way through the engine. Its tally counts the batches that were released.
type chunk struct {
	checkpoint.Span
	phase phase
	// whole is true if it cannot be cut shorter. heavy is true if it does not fit in a helper's space.
	whole, heavy bool
	// failures counts the tries in a row that got nowhere, and stalls all those that went silent.
	failures, stalls int

	// batches have been published and not yet released. sent and reached count and end all the
	// rows that have ever been published, so a new try goes on from there.
	batches []*Batch
	sent    checkpoint.Tally
	reached checkpoint.Tuple
	// marked is the last mark in the batches that were released, or nil.
	marked checkpoint.Tuple
}

func newChunk(s checkpoint.Span) *chunk {
	return &chunk{Span: s, whole: s.Begun || s.Through == nil, sent: s.Tally, reached: s.After}
}

// shorten ends c at a bound, and keeps the rest of its range as pending work.
func (l *ledger) shorten(c *chunk, through checkpoint.Tuple) {
	rest := newChunk(c.Between(through, c.Through))
	if !rest.IsEmpty() {
		c.Through = through
		l.chunks = slices.Insert(l.chunks, slices.Index(l.chunks, c)+1, rest)
	}
}

// begin numbers a chunk that has been cut.
func (l *ledger) begin(c *chunk, through checkpoint.Tuple) {
	l.shorten(c, through)
	c.ID, c.phase = l.next, reading
	l.next++
}

// publish offers the next rows of a chunk to the consumer.
func (l *ledger) publish(c *chunk, b *Batch) {
	b.chunk, b.after = c, c.reached
	c.batches, c.sent, c.failures = append(c.batches, b), c.sent.Plus(b.tally(b.size)), 0
	if l.keyOf != nil {
		c.reached = b.last
	}
}

// finish records that c has no more rows, and reports whether that ended it.
func (l *ledger) finish(c *chunk) bool {
	c.phase = read
	return l.sweep(c)
}

// giveBack makes the unread rest of c pending, and reports whether that ended c. Without a unique
// key the rest is all of it, and the next reader skips what was sent.
func (l *ledger) giveBack(c *chunk) bool {
	if l.keyOf != nil && c.sent.Rows > 0 {
		l.shorten(c, c.reached)
		return l.finish(c)
	}
	c.phase, c.whole = pending, c.whole || c.sent.Rows > 0
	return false
}

// retract takes back the batches of a chunk that has not begun.
func (l *ledger) retract(c *chunk) []*Batch {
	batches := c.batches
	c.batches, c.sent, c.reached = nil, checkpoint.Tally{}, c.After
	return batches
}

// release records that all rows of b were handled, and reports whether that ended its chunk.
func (l *ledger) release(b *Batch) bool {
	c := b.chunk
	c.Tally = c.Plus(b.tally(b.size))
	if l.markOf != nil && b.last != nil {
		c.marked = b.last
	}
	c.batches = slices.DeleteFunc(c.batches, func(other *Batch) bool { return other == b })
	return l.sweep(c)
}

func (l *ledger) sweep(c *chunk) bool {
	if c.phase != read || len(c.batches) > 0 {
		return false
	}
	l.chunks = slices.DeleteFunc(l.chunks, func(other *chunk) bool { return other == c })
	return true
}

// deliverable returns the batch to deliver next, or nil. If ordered, that is the first of all. Else
// begun chunks go first, so that few are begun at once. If serial, a chunk lends one batch at a
// time, so that its handled rows are its first rows.
func (l *ledger) deliverable(ordered, serial bool) *Batch {
	var found *Batch
	for _, c := range l.chunks {
		i := slices.IndexFunc(c.batches, func(b *Batch) bool { return !b.taken })
		if i == 0 || i > 0 && !serial {
			if c.Begun {
				return c.batches[i]
			} else if found == nil {
				found = c.batches[i]
			}
		}
		if ordered {
			break
		}
	}
	return found
}

func (l *ledger) count(match func(*chunk) bool) int {
	n := 0
	for _, c := range l.chunks {
		if match(c) {
			n++
		}
	}
	return n
}

func (l *ledger) ids() []int64 {
	ids := make([]int64, len(l.chunks))
	for i, c := range l.chunks {
		ids[i] = c.ID
	}
	return ids
}
