package splitsql

import (
	"context"
	"fmt"
	"slices"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fingerprint"
	"github.com/splitsql/splitsql/internal/rowbuf"
)

// tuple is a bound: the key values of a row, or the first few of them. Only the database orders
// tuples. An empty one stands before every row.
type tuple []any

// span is a piece of the work, as a checkpoint stores it.
type span struct {
	// ID numbers a chunk or a split, in the order in which they were cut.
	ID int64 `json:"id,omitempty"`

	// After and Through are the half-open range of ByKey and ByPage.
	After   tuple `json:"after,omitempty"`
	Through tuple `json:"through,omitempty"`
	// Since keeps only the rows of these pages that were written since a transaction, if it is not 0.
	Since uint64 `json:"since,omitempty"`

	// Name and Split are the ID and the fingerprint of an Enumerator's split.
	Name  text             `json:"name,omitempty"`
	Split fingerprint.Hash `json:"split,omitempty"`
	// Set counts the result sets of a Single statement that are over.
	Set int `json:"set,omitempty"`

	// Begun is true once a row has been delivered.
	Begun bool `json:"begun,omitempty"`
	tally
}

// tally is a count of rows, with the sum of their hashes where the guarantee needs that.
type tally struct {
	Rows   int64  `json:"rows,omitempty"`
	Digest uint64 `json:"digest,omitempty"`
}

func (t tally) plus(other tally) tally { return tally{t.Rows + other.Rows, t.Digest + other.Digest} }

// isEmpty reports whether the span is a range that surely holds no row.
func (s *span) isEmpty() bool { return s.Through != nil && slices.Equal(s.After, s.Through) }

// strategy says how work is cut into chunks, and which statements read one.
type strategy interface {
	// cut finds the end of a chunk of about so many rows or pages at the start of rest.
	cut(ctx context.Context, s *session, rest span, units int64) (cut, error)
	// statements read a chunk in turn, each at most limit rows if that is above 0.
	statements(s span, limit int64) []dialect.Statement
	// repeatable reports whether the statements of a chunk are known not to write.
	repeatable(s span) bool
	// checkColumns holds the columns of a statement to those of the cursor.
	checkColumns(e *engine, columns []rowbuf.Column) error
}

// ownStatements is part of a strategy whose statements the planner wrote. They only read.
type ownStatements struct {
	// width counts their columns, with any hidden ones.
	width int
}

func (ownStatements) repeatable(span) bool { return true }

func (o ownStatements) checkColumns(_ *engine, columns []rowbuf.Column) error {
	if len(columns) != o.width {
		return fmt.Errorf("%w: a table was altered during the scan, and the query now has other columns", ErrResultChanged)
	}
	return nil
}

// cut is the end of a chunk.
type cut struct {
	through tuple
	// measured is true if the chunk is known to hold the units that were asked for.
	measured bool
	// beyond is about the units from through to the end of the range, or 0 if that is not known.
	beyond float64
	// judge is set if the end is a guess, and is told whether that gave about the units asked for.
	// It reports whether that has put an end to the guessing.
	judge func(good bool) bool
}
