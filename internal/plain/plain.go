// Package plain runs a statement untouched. It reads through the driver's own *sql.Rows, with no
// goroutine or buffer between, so that it behaves exactly as those do. A statement comes in, and a
// cursor.Source goes out, which counts its handled rows as one span. It knows nothing of chunks.
package plain

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/cursor"
	"github.com/splitsql/splitsql/internal/engine"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/planner"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/session"
)

// Runner runs the statement. effects is true if it may leave state in its session.
type Runner func(ctx context.Context, effects bool, args []any) (*sql.Rows, error)

// Query is a request whose plan is Single, and the means to run it.
type Query struct {
	Request *planner.Request
	Plan    *planner.Plan
	// Given is the caller's own arguments, into which the driver may write. They are valid only until Open returns.
	Given []any
	// Run runs it, unless it needs a transaction from Sessions.
	Run      Runner
	Sessions session.Config
	Limits   engine.Limits
}

// source is the cursor.Source of a Query.
type source struct {
	query Query
	scope engine.Scope
	// guarded is true if the statement runs in a read-only transaction.
	guarded bool

	// mu guards the next fields against Close and the end of the context.
	mu       sync.Mutex
	rows     *sql.Rows
	sessions *session.Group
	closed   bool
	unwatch  func() bool
	// batcher reads the rows once Each has asked for batches.
	batcher *engine.Engine

	// span tallies the handled rows, and current the row that is delivered and not handled.
	span    checkpoint.Span
	current checkpoint.Tally
	// claimed is true while a row has been read, and waits for a checkpoint to be saved.
	claimed bool
	// drained is true if the current result set was read to its end, and done if all were.
	drained, done bool
	// values has a place for each column, and dest points to them.
	values, dest []any
}

// Open runs a query, and moves past the rows that its checkpoint has handled.
func Open(within engine.Scope, query Query) (cursor.Source, error) {
	s, r := &source{query: query, scope: within}, query.Request
	if r.From != nil {
		spans := r.Guarantee.ToResume(r.From.Spans, false)
		if s.done = len(spans) == 0; s.done {
			return s, nil
		}
		s.span = spans[0]
	}
	if r.Spec != nil {
		// The database itself keeps a function that is not known from writing a second time.
		mayWrite := r.From != nil && len(query.Plan.Statement.Functions) > 0 && r.Spec.Snapshots.StopsWrites
		s.guarded = mayWrite || r.Snapshot == session.Required && r.Spec.Snapshots.UnstableReads
	}
	if s.guarded {
		s.mu.Lock()
		s.unwatch = context.AfterFunc(within.Caller, func() { _ = s.Close() }) // Err reports the context
		s.mu.Unlock()
	}
	// The driver has the last word on a query that was interrupted.
	var interrupted error
	err := s.retrier(nil).Do(within.Caller, func() error {
		err := s.open(query.Given)
		if within.Caller.Err() != nil && !errors.Is(err, fault.ErrClosed) {
			interrupted = err
		}
		return err
	})
	if err != nil {
		_ = s.Close() // there is a better error
		return nil, cmp.Or(interrupted, err)
	}
	return s, nil
}

// Over presents rows that someone else has opened. They cannot be run again.
func Over(within engine.Scope, rows *sql.Rows) cursor.Source {
	return &source{query: Query{Request: &planner.Request{}, Plan: &planner.Plan{}}, scope: within, rows: rows}
}

// retrier allows no second try of a statement that may have written.
func (s *source) retrier(count *atomic.Int64) session.Retrier {
	if s.query.Request.Spec == nil || s.query.Plan.MayHaveEffects() {
		return session.Retrier{}
	}
	return s.query.Sessions.Retrier(count)
}

// open runs the query, and moves past what has been handled.
func (s *source) open(args []any) error {
	_ = s.replace(nil) // they have failed
	rows, err := s.run(args)
	if err != nil {
		return err
	}
	if err := s.replace(rows); err != nil {
		return err
	}
	for range s.span.Set {
		if !rows.NextResultSet() {
			return cmp.Or(rows.Err(), checkpoint.Tally{Rows: 1}.Verify(checkpoint.Tally{}))
		}
	}
	var skipped checkpoint.Tally
	for skipped.Rows < s.span.Rows && rows.Next() {
		row, err := s.hash()
		if err != nil {
			return err
		}
		skipped = skipped.Plus(row)
	}
	return cmp.Or(rows.Err(), s.span.Verify(skipped))
}

func (s *source) run(args []any) (*sql.Rows, error) {
	if !s.guarded {
		return s.query.Run(s.scope.Caller, s.query.Plan.MayHaveEffects(), args)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions = session.NewGroup(s.query.Sessions)
	return s.sessions.Lead().Guarded(s.scope.Caller, s.query.Request.Text, args)
}

// replace closes the rows and keeps others, or with nil their connection too.
func (s *source) replace(rows *sql.Rows) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if rows != nil {
		if s.rows = rows; !s.closed {
			return nil
		}
		err = fault.ErrClosed
	}
	if s.rows != nil {
		err = cmp.Or(err, s.rows.Close())
	}
	if s.sessions != nil {
		s.sessions.Close()
	}
	return err
}

func (s *source) Close() error {
	s.mu.Lock()
	s.closed = true
	if s.unwatch != nil {
		s.unwatch()
	}
	batcher := s.batcher
	s.mu.Unlock()
	if batcher != nil {
		_ = batcher.Close() // it cannot fail
	}
	return s.replace(nil)
}

func (s *source) Plan() planner.Summary { return s.query.Plan.Summary }

// Columns has to run a query of which nothing remains, as only that tells them.
func (s *source) Columns(types bool) ([]rowbuf.Column, error) {
	r, statement := s.query.Request, s.query.Plan.Statement
	switch {
	case s.batcher != nil:
		return s.batcher.Columns(types)
	case s.rows != nil && !types:
		names, err := s.rows.Columns()
		columns := make([]rowbuf.Column, len(names))
		for i, name := range names {
			columns[i].Name = name
		}
		return columns, err
	case s.rows != nil:
	case statement.Writes || r.Mock:
		return nil, nil
	default:
		s.guarded = len(statement.Functions) > 0 && r.Spec != nil
		if err := s.open(r.Args); err != nil {
			return nil, err
		}
	}
	described, err := rowbuf.Describe(s.rows)
	return rowbuf.ColumnsOf(described), err
}

func (s *source) Position() (*checkpoint.State, error) {
	if s.batcher != nil {
		return s.batcher.Position()
	}
	state := s.work()
	state.Identity, state.Guarantee = s.query.Request.Identity(), s.query.Request.Guarantee
	return &state, nil
}

func (s *source) work() checkpoint.State {
	if s.done {
		return checkpoint.State{}
	}
	return checkpoint.State{Spans: []checkpoint.Span{s.span}}
}

// Batches hands the rest of the current result set to an engine.
func (s *source) Batches() (cursor.Batches, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, fault.ErrClosed
	}
	var rest rowbuf.Stream
	if !s.done {
		var err error
		if rest, err = rowbuf.StreamOf(s.rows); err != nil {
			return nil, err
		}
	}
	s.batcher = engine.Adopt(s.scope, engine.Job{Work: s.work(), Identity: s.query.Request.Identity}, s.query.Limits, rest, func() error {
		if s.rows.NextResultSet() {
			return fault.Misuse("Each reads one result set, and the query has several; use Next and NextResultSet")
		}
		return nil
	})
	return batches{s}, nil
}

// batches is a source once it has a batcher.
type batches struct{ *source }

func (b batches) Take(pause *engine.Pause) (*engine.Batch, error) { return b.batcher.Take(pause) }
func (b batches) GiveUpOrder()                                    { b.batcher.GiveUpOrder() }
