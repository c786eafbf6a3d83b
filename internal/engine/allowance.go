package engine

import "github.com/splitsql/splitsql/internal/checkpoint"

// allowance holds a job to State.Most rows, whatever has been added to its spans since they were
// found. The engine's lock guards it.
type allowance struct {
	// lent counts the rows of the batches that were taken, and released those that are over.
	lent, released int64
}

// admit cuts a batch short if it has more rows than may still be delivered, and reports whether any are left.
func (e *Engine) admit(b *Batch) bool {
	if most := e.header.Most; most > 0 && !b.admitted {
		if e.allowance.lent == most {
			return false
		}
		b.size = int(min(int64(b.size), most-e.allowance.lent))
		b.admitted, e.allowance.lent = true, e.allowance.lent+int64(b.size)
	}
	return true
}

// deduct takes the handled rows from the allowance of a checkpoint. With none left, no work remains.
func (e *Engine) deduct(s *checkpoint.State) {
	if s.Most == 0 {
		return
	}
	s.Most -= e.allowance.released
	for _, c := range e.ledger.chunks {
		for _, b := range c.batches {
			s.Most -= int64(b.handled)
		}
	}
	if s.Most == 0 {
		s.Spans = nil
	}
}
