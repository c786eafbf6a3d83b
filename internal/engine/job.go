// Package engine reads the chunks of a job in parallel. Spans and a Chunker come in; batches of
// rows go out, in order if that is wanted and within a bound on memory. At any moment it can say
// what remains. It knows nothing of SQL text or dialects.
package engine

import (
	"context"
	"log/slog"
	"time"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/session"
)

// Job is what an engine reads.
type Job struct {
	// Work is the checkpoint before any row is read. Identity completes it when a checkpoint is
	// taken, which most cursors never do.
	Work     checkpoint.State
	Identity func() checkpoint.Identity

	Chunker Chunker
	// Cutter is nil if each span is one chunk.
	Cutter Cutter
	// Gauge is nil if the length of chunks is fixed. All workers then read from the start.
	Gauge Gauge
	// Feed is nil unless the spans are the caller's own statements.
	Feed Feed
	// KeyOf reads the key of a row. It is nil unless the key is unique.
	KeyOf func(rows *rowbuf.Batch, row int) ([]any, error)
	// MarkOf returns a bound up to which all rows of a chunk are among the first n of a batch or before
	// them, or nil. It lets a checkpoint leave those out where the key is not unique. It may be nil.
	MarkOf func(rows *rowbuf.Batch, n int) ([]any, error)

	// Columns is nil if only the first result can tell them.
	Columns []rowbuf.Column
	// Ordered is true if batches must be delivered in the order of the spans.
	Ordered bool
	// Gathered is true if the consumer is sure to take every row at once, so that no read-ahead is in vain.
	Gathered bool
	// KeepsAnchor leaves the anchor's session open at the end, for Engine.Anchor. The caller closes it.
	KeepsAnchor bool
}

// Limits are the caller's options, as far as they concern an engine.
type Limits struct {
	Guarantee checkpoint.Guarantee
	Memory    int64
	Logger    *slog.Logger
	// AllWorkers has every worker read from the start, whether or not that raises the rate.
	AllWorkers bool
	// Throttle is called before each chunk. It may be nil.
	Throttle func(context.Context) error
	// patience replaces usualPatience in tests.
	patience time.Duration
}

// Chunker reads spans. Several workers call it at once.
type Chunker interface {
	// Read calls consume with each result that the span takes, in turn, and stops at its first error.
	// If limit is above 0, a result may end after so many rows.
	Read(ctx context.Context, s *session.Session, span checkpoint.Span, limit int64, consume func(rowbuf.Stream) error) error
	// Repeatable reports whether reading the span is known not to write.
	Repeatable(span checkpoint.Span) bool
	// Check holds the columns of a result to those of the cursor.
	Check(cursor, result []rowbuf.Column) error
}

// Cutter cuts chunks from the start of a span. Several workers call it at once.
type Cutter interface {
	// Space returns the bytes to set aside for the next chunk, given the usual amount.
	Space(usual int64) int64
	// Next opens a quota for a chunk of about so many bytes at most. It does not block.
	Next(bytes int64) Quota
}

// Gauge is the side of a Cutter that fits its chunks to the readers. Its methods do not block.
type Gauge interface {
	// Progress returns the units that have been cut, and about how many are still unread.
	Progress() (cut, unread float64)
	// Aim holds for the quotas that are opened next.
	Aim(Aim)
}

// Aim is what chunks should be like, beside their bytes.
type Aim struct {
	// Readers is how many workers share the rest of the work, and should finish together.
	Readers int
	// Longest is about the time that a chunk may take, or 0. If Strict, chunks stay as short as the
	// first until one has been timed.
	Longest time.Duration
	Strict  bool
}

// Quota is the intended length of one chunk. It is told how the chunk turns out.
type Quota interface {
	// Units is the length, in rows of the driving table or in pages.
	Units() int64
	// Cut finds the end of the chunk in rest. last is true if no work lies beyond rest.
	Cut(ctx context.Context, s *session.Session, rest checkpoint.Span, last bool) (through checkpoint.Tuple, err error)
	// Guessed reports whether Cut did that without looking at the rows, so that they may be far too many.
	Guessed() bool
	// Add counts rows that were read.
	Add(rows, bytes int64)
	// End closes the quota.
	End(Ending)
}

// Ending is how the reading of a chunk ended.
type Ending int

const (
	// Dropped says nothing about the chunk's length.
	Dropped Ending = iota
	// Finished is for a chunk that was read to its end.
	Finished
	// CutOff is for a chunk that ran out of space, or lost its connection.
	CutOff
)

// Feed adds spans while the job runs. One goroutine calls it.
type Feed interface {
	// Span returns span number n, or io.EOF itself after the last. It may block until ctx ends.
	Span(ctx context.Context, n int64) (checkpoint.Span, error)
	// Retain drops what is kept for the spans that are not among ids.
	Retain(ids []int64)
}
