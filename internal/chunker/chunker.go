// Package chunker cuts the next range from the work that remains, and runs the statements that read
// it: by key, by page, by the caller's splits, or whole. A span comes in, and results go out. It
// starts no goroutine and holds no connection.
package chunker

import (
	"context"
	"fmt"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/session"
)

// planned is an engine.Chunker whose statements the planner has vetted, and so only read.
type planned struct {
	// statements read a span in turn, each at most limit rows if that is above 0.
	statements func(span checkpoint.Span, limit int64) []dialect.Statement
	// hidden counts the columns that they have after the cursor's.
	hidden int
}

func (p planned) Read(ctx context.Context, s *session.Session, span checkpoint.Span, limit int64, consume func(rowbuf.Stream) error) error {
	for _, statement := range p.statements(span, limit) {
		if err := s.Read(ctx, statement, consume); err != nil {
			return err
		}
	}
	return nil
}

func (planned) Repeatable(checkpoint.Span) bool { return true }

func (p planned) Check(cursor, result []rowbuf.Column) error {
	if len(result) != len(cursor)+p.hidden {
		return fmt.Errorf("%w: a table was altered during the scan, and the query now has other columns", fault.ErrResultChanged)
	}
	return nil
}
