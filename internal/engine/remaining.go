package engine

import (
	"slices"

	"github.com/splitsql/splitsql/internal/checkpoint"
)

// remaining returns the ledger's work as a checkpoint stores it. Chunks finish out of order: if
// (20,30] ends while (10,20] is open, the result still holds (10,20].
func (l *ledger) remaining() ([]checkpoint.Span, error) {
	var spans []checkpoint.Span
	var failure error
	for _, c := range l.chunks {
		pieces, err := l.unhandled(c)
		if err != nil {
			pieces, failure = []checkpoint.Span{c.Span}, err
		}
		for _, s := range pieces {
			spans = checkpoint.Append(spans, s)
		}
	}
	return spans, failure
}

// unhandled returns what is left of a chunk. With a unique key that is the ranges of its unhandled
// rows, which under Each can have holes. Without one it is the whole chunk and a tally.
func (l *ledger) unhandled(c *chunk) ([]checkpoint.Span, error) {
	whole, open := c.Span, c.phase != read
	if !whole.Begun && whole.Through != nil {
		whole.ID = 0
	}
	for _, b := range c.batches {
		whole.Tally = whole.Plus(b.tally(b.handled))
		open = open || b.handled < b.size
	}
	switch {
	case !open:
		return nil, nil
	case l.markOf != nil:
		return l.afterMark(c, whole)
	case l.keyOf == nil:
		return []checkpoint.Span{whole}, nil
	}

	var pieces []checkpoint.Span
	add := func(after, through checkpoint.Tuple) {
		piece := whole.Between(after, through)
		piece.ID, piece.Begun = whole.ID, whole.Begun
		if len(pieces) == 0 {
			piece.Tally = whole.Tally
		}
		if !piece.IsEmpty() {
			pieces = append(pieces, piece)
		}
	}
	for _, b := range c.batches {
		switch {
		case b.handled == 0:
			add(b.after, b.last)
		case b.handled < b.size:
			after, err := l.keyOf(b.rows, b.handled-1)
			if err != nil {
				return nil, err
			}
			add(after, b.last)
		}
	}
	if n := len(pieces) - 1; c.phase != read || n >= 0 && slices.Equal(pieces[n].Through, c.reached) {
		add(c.reached, c.Through)
	}
	return pieces, nil
}

// afterMark returns the whole of a chunk, less what lies up to the last mark in its handled rows.
func (l *ledger) afterMark(c *chunk, whole checkpoint.Span) ([]checkpoint.Span, error) {
	if c.marked != nil {
		whole.After = c.marked
	}
	if len(c.batches) > 0 {
		if mark, err := l.markOf(c.batches[0].rows, c.batches[0].handled); err != nil {
			return nil, err
		} else if mark != nil {
			whole.After = mark
		}
	}
	if whole.IsEmpty() {
		return nil, nil
	}
	return []checkpoint.Span{whole}, nil
}
