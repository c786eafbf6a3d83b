package chunker

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/engine"
	"github.com/splitsql/splitsql/internal/rewrite"
	"github.com/splitsql/splitsql/internal/session"
)

// Evenly reads a partial query of so many columns in about n chunks of equal length, or in those of
// Size.Fixed, up to the key last. Its results are short however long a chunk is, so their bytes say
// nothing. If limit is above 0, each statement gives at most so many rows.
func Evenly(scan *rewrite.Scan, columns int, size Size, n int, last checkpoint.Tuple, limit int64) engine.Job {
	statements := func(span checkpoint.Span, _ int64) []dialect.Statement {
		if slices.Equal(span.Through, last) {
			span.Through = nil // one condition fewer to test on every row
		}
		return scan.Chunk(span.After, span.Through, limit)
	}
	cutter := &evenCutter{scan: scan, rows: size.Fixed}
	if size.Fixed == 0 {
		// A little more than a share, so that an estimate which is low leaves no sliver at the end.
		const margin = 1.1
		cutter.rows, cutter.parts = max(1, WholeNumber(margin*size.Units/float64(n))), n
	}
	return engine.Job{Chunker: planned{statements, scan.Width() - columns}, Cutter: cutter, Gathered: true}
}

// evenCutter is an engine.Cutter, and its own Quota. Walking the index can cost nearly as much as
// adding up the rows, so it divides an integer key by arithmetic. Gaps then make chunks uneven.
type evenCutter struct {
	scan *rewrite.Scan
	// rows is the length of a walk. parts is 0 if every bound must be walked to.
	rows  int64
	parts int
	ruler atomic.Pointer[Ruler]
}

func (*evenCutter) Space(usual int64) int64   { return usual }
func (c *evenCutter) Next(int64) engine.Quota { return c }
func (c *evenCutter) Units() int64            { return c.rows }
func (*evenCutter) Guessed() bool             { return false }
func (*evenCutter) Add(_, _ int64)            {}
func (*evenCutter) End(engine.Ending)         {}

func (c *evenCutter) Cut(ctx context.Context, s *session.Session, rest checkpoint.Span, _ bool) (checkpoint.Tuple, error) {
	if c.parts > 0 && c.ruler.Load() == nil {
		ruler, err := Measure(ctx, s, c.scan, rest)
		if err != nil {
			return nil, err
		}
		c.ruler.Store(ruler)
	}
	if c.parts > 0 {
		if through := c.ruler.Load().Advance(rest, 1/float64(c.parts)); through != nil {
			return through, nil
		}
	}
	return Walk(ctx, s, c.scan, rest, c.rows)
}

// Ruler finds bounds in a span by arithmetic, if its ends differ widely in an integer column.
type Ruler struct {
	scan   *rewrite.Scan
	first  checkpoint.Tuple
	stride *rewrite.Stride
}

// rulerMarks is how many rows a Ruler takes its span to have.
const rulerMarks = 1 << 20

// Measure asks for the first key of a span.
func Measure(ctx context.Context, c dialect.Conn, scan *rewrite.Scan, span checkpoint.Span) (*Ruler, error) {
	first, err := Walk(ctx, c, scan, span, 1)
	return &Ruler{scan: scan, first: first, stride: scan.Stride(first, span.Through, rulerMarks)}, err
}

// Advance returns the bound that lies a share of the measured span into rest, or nil if it cannot tell.
func (r *Ruler) Advance(rest checkpoint.Span, share float64) checkpoint.Tuple {
	// Bounds are rounded down, which must not add up to a chunk.
	const margin = 1.01
	after := rest.After
	if len(after) == 0 {
		after = r.first
	}
	return r.scan.Guess(r.stride, after, rest.Through, WholeNumber(margin*share*rulerMarks))
}
