package splitsql

import "github.com/splitsql/splitsql/internal/checkpoint"

// Guarantee says what Resume does with a split, or chunk, that was begun. A run that is not
// interrupted delivers each row once under every guarantee.
//
// A row is handled once Next is called again or Ack is called, so a row whose handler failed comes
// again. Under AtMostOnce it is handled as soon as it is delivered.
type Guarantee int

const (
	// AtLeastOnce continues after the last key handled, if the key is proven unique. Otherwise it
	// reads the split again from its start.
	AtLeastOnce Guarantee = iota
	// ExactlyOnce continues after the last key handled, if the key is proven unique. Otherwise it
	// skips the rows that were handled, and gives ErrResultChanged if they are no longer the same.
	ExactlyOnce
	// AtMostOnce skips the rest of the split.
	AtMostOnce
)

// String returns the name of the constant.
func (g Guarantee) String() string { return checkpoint.Guarantee(g).String() }
