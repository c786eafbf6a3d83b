package checkpoint

import (
	"fmt"
	"slices"

	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/fingerprint"
)

// Tuple is a bound: the key values of a row, or the first few of them. Only the database orders
// tuples. An empty one stands before every row.
type Tuple []any

// Span is a piece of the work.
type Span struct {
	// ID numbers a chunk or a split, in the order in which they were cut.
	ID int64 `json:"id,omitempty"`

	// After and Through are the half-open range of ByKey and ByPage.
	After   Tuple `json:"after,omitempty"`
	Through Tuple `json:"through,omitempty"`
	// Arm is the place of its SELECT in a UNION ALL. One that has no key has no range.
	Arm int `json:"arm,omitempty"`
	// Since keeps only the rows of these pages that were written since a transaction, if it is not 0.
	Since uint64 `json:"since,omitempty"`

	// Name and Split are the ID and the fingerprint of an enumerator's split.
	Name  Text             `json:"name,omitempty"`
	Split fingerprint.Hash `json:"split,omitempty"`
	// Set counts the result sets of a Single statement that are over.
	Set int `json:"set,omitempty"`

	// Begun is true once a row has been delivered.
	Begun bool `json:"begun,omitempty"`
	Tally
}

// IsEmpty reports whether the span is a range that surely holds no row.
func (s *Span) IsEmpty() bool { return s.Through != nil && slices.Equal(s.After, s.Through) }

// Between returns a range of the same rows as s, of which none is handled.
func (s *Span) Between(after, through Tuple) Span {
	return Span{After: after, Through: through, Arm: s.Arm, Since: s.Since}
}

// Append adds next to spans, as a part of the last one if it continues that.
func Append(spans []Span, next Span) []Span {
	if n := len(spans) - 1; n >= 0 && spans[n].runsInto(next) {
		spans[n].Through = next.Through
		return spans
	}
	return append(spans, next)
}

func (s *Span) runsInto(next Span) bool {
	return s.Through != nil && slices.Equal(s.Through, next.After) && s.Arm == next.Arm && s.Since == next.Since &&
		s.Begun == next.Begun && (!s.Begun || s.ID == next.ID)
}

// Tally is a count of rows, with the sum of their hashes where the guarantee needs that.
type Tally struct {
	Rows   int64  `json:"rows,omitempty"`
	Digest uint64 `json:"digest,omitempty"`
}

// Plus returns the tally of both runs of rows.
func (t Tally) Plus(other Tally) Tally { return Tally{t.Rows + other.Rows, t.Digest + other.Digest} }

// Verify compares the rows that were skipped with t, those that had been handled.
func (t Tally) Verify(skipped Tally) error {
	const wayOut = "resume under AtLeastOnce or AtMostOnce, or start again"
	switch {
	case skipped.Rows < t.Rows:
		return fmt.Errorf("%w: %d rows were handled, and now there are only %d; %s", fault.ErrResultChanged, t.Rows, skipped.Rows, wayOut)
	case skipped != t:
		return fmt.Errorf("%w: the first %d rows are not those that were handled; %s", fault.ErrResultChanged, t.Rows, wayOut)
	}
	return nil
}
