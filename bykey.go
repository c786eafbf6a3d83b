package splitsql

import (
	"context"
	"database/sql"
	"errors"
	"sync/atomic"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rewrite"
)

// byKey cuts ranges of a key. Walking the index always works, but passes over each row a second
// time, and one worker at a time. So once a walk has measured an integer key, bounds are guessed
// for as long as that gives chunks of about the right size.
type byKey struct {
	ownStatements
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
		judge := func(good bool) bool { return b.judge(stride, good) }
		return cut{through: guess, beyond: stride.Rows(guess, rest.Through), judge: judge}, nil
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
