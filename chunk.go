package splitsql

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fingerprint"
	"github.com/splitsql/splitsql/internal/rewrite"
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
}

// cut is the end of a chunk.
type cut struct {
	through tuple
	// measured is true if the chunk is known to hold the units that were asked for.
	measured bool
	// judge is set if the end is a guess, and is told whether that gave about the units asked for.
	// It reports whether that has put an end to the guessing.
	judge func(good bool) bool
}

// byKey cuts ranges of a key. Walking the index always works, but passes over each row a second
// time, and one worker at a time. So once a walk has measured an integer key, bounds are guessed
// for as long as that gives chunks of about the right size.
type byKey struct {
	scan *rewrite.Scan
	// exact forbids guessing.
	exact bool
	// stride is in use. spare has been measured or has given a good chunk, and gets one more try
	// after the edge of a group: the ids of the next tenant are likely to be as dense.
	stride, spare atomic.Pointer[rewrite.Stride]
}

func (b *byKey) cut(ctx context.Context, s *session, rest span, rows int64) (cut, error) {
	stride := b.stride.Load()
	if guess := b.scan.Guess(stride, rest.After, rest.Through, rows); guess != nil {
		return cut{through: guess, judge: func(good bool) bool { return b.judge(stride, good) }}, nil
	}
	through, err := b.bound(ctx, s, b.scan.Walk(rest.After, rest.Through, rows))
	if err != nil || through == nil {
		return cut{through: rest.Through}, err
	}
	// Only a chunk of a unique key can stop at any row when a guess was too long.
	if b.scan.Unique && !b.exact {
		b.learn(b.scan.Stride(rest.After, through, rows))
	}
	return cut{through: through, measured: true}, nil
}

// learn takes the stride of a walk, which is nil if it could not be measured.
func (b *byKey) learn(stride *rewrite.Stride) {
	if spare := b.spare.Swap(stride); stride == nil && spare != nil {
		stride = new(*spare) // a copy, which the verdicts on earlier guesses do not touch
	}
	b.stride.Store(stride)
}

func (b *byKey) judge(stride *rewrite.Stride, good bool) bool {
	if good && b.stride.Load() == stride {
		b.spare.Store(stride)
	}
	return !good && b.stride.CompareAndSwap(stride, nil)
}

// bound runs a statement for one key, and returns nil if it finds none.
func (b *byKey) bound(ctx context.Context, s *session, statement dialect.Statement) (tuple, error) {
	values, dest := make([]any, len(b.scan.Columns)), make([]any, len(b.scan.Columns))
	for i := range values {
		dest[i] = &values[i]
	}
	if err := dialect.ScanRow(ctx, s, statement, dest...); errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return b.scan.Decode(values)
}

func (b *byKey) statements(s span, limit int64) []dialect.Statement {
	return b.scan.Chunk(s.After, s.Through, limit)
}
