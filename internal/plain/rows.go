package plain

import (
	"cmp"
	"database/sql"
	"database/sql/driver"
	"io"
	"slices"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/cursor"
	"github.com/splitsql/splitsql/internal/engine"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/planner"
	"github.com/splitsql/splitsql/internal/rowbuf"
)

func (s *source) Handle() { s.span.Tally, s.current = s.span.Plus(s.current), checkpoint.Tally{} }

func (s *source) Next(pause *engine.Pause) error {
	if s.claimed {
		s.claimed = false
		return nil
	}
	s.Handle()
	switch {
	case s.scope.Caller.Err() != nil:
		return s.scope.Caller.Err()
	case pause.Wanted(false):
		return engine.ErrPause
	case s.done:
		return io.EOF
	}
	err := s.advance()
	if err == nil {
		s.current, err = s.hash()
	}
	if err != nil {
		s.current = checkpoint.Tally{}
		return err
	}
	r := s.query.Request
	if s.span.Rows == planner.EnoughRows {
		r.Sizes.NoteLarge(r, s.query.Plan)
	}
	if s.claimed, s.span.Begun = pause != nil && !s.span.Begun && r.Guarantee.ClaimsAhead(), true; s.claimed {
		return engine.ErrPause
	}
	return nil
}

// advance moves the rows on. After a transient fault it runs the query again, if it can tell which
// rows to skip.
func (s *source) advance() (err error) {
	ctx, r := s.scope.Ctx, s.query.Request
	for failures := 1; err != nil || !s.rows.Next(); failures++ {
		if err = cmp.Or(err, s.rows.Err()); err == nil {
			s.drained = true
			return s.ended()
		} else if ctx.Err() != nil || s.span.Rows > 0 && !r.Guarantee.VerifiesOffsets() {
			return fault.NotEOF(err)
		} else if err := s.retrier(&s.scope.Meter.Retries).Wait(ctx, err, failures); err != nil {
			return fault.NotEOF(err)
		}
		err = s.open(r.Args)
	}
	return nil
}

// ended tells the end of all rows from that of a result set, after which the rows stay open.
func (s *source) ended() error {
	if _, err := s.rows.Columns(); err == nil {
		return cursor.ErrEndOfSet
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return cmp.Or(s.scope.Caller.Err(), fault.ErrClosed)
	}
	s.done = true
	s.scope.Meter.Chunks.Add(1)
	return io.EOF
}

func (s *source) NextSet() error {
	s.Handle()
	if s.done {
		return io.EOF
	}
	switch {
	case s.rows.NextResultSet():
		s.span.Set, s.span.Tally, s.dest, s.drained = s.span.Set+1, checkpoint.Tally{}, nil, false
		return nil
	case s.rows.Err() != nil:
		return fault.NotEOF(s.rows.Err())
	case s.drained:
		return s.ended()
	}
	return io.EOF // as after Close, the unread rows remain
}

func (s *source) Scan(dest []any) error {
	if s.rows == nil || s.batcher != nil {
		return fault.ErrNoRow
	}
	if s.guarded {
		// The end of the context closes the rows at any time, so their bytes cannot be lent.
		dest = slices.Clone(dest)
		for i := range dest {
			if raw, ok := dest[i].(*sql.RawBytes); ok {
				dest[i] = (*[]byte)(raw)
			}
		}
	}
	return s.rows.Scan(dest...)
}

func (s *source) Values(dest []driver.Value) error {
	err := s.scanValues()
	for i, v := range s.values {
		dest[i] = v
	}
	return err
}

// scanValues reads the current row into values.
func (s *source) scanValues() error {
	if s.dest == nil {
		columns, err := s.rows.Columns()
		if err != nil {
			s.values = nil
			return err
		}
		s.values, s.dest = make([]any, len(columns)), make([]any, len(columns))
		for i := range s.values {
			s.dest[i] = &s.values[i]
		}
	}
	return s.rows.Scan(s.dest...)
}

// hash returns the tally of the current row.
func (s *source) hash() (checkpoint.Tally, error) {
	if !s.query.Request.Guarantee.VerifiesOffsets() {
		return checkpoint.Tally{Rows: 1}, nil
	}
	err := s.scanValues()
	return checkpoint.Tally{Rows: 1, Digest: rowbuf.Hash(s.values)}, err
}
