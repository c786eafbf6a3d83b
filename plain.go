package splitsql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// errEndOfSet says that a result set has ended, and another may follow.
var errEndOfSet = errors.New("end of a result set")

// runner runs a query that is not split. effects is true if it may leave state in its session.
type runner func(ctx context.Context, effects bool, args []any) (*sql.Rows, error)

// plain reads a query that is not split through the driver's own *sql.Rows, with no goroutine or
// buffer between, so that it behaves exactly as those do. It counts the handled rows as one span.
type plain struct {
	*planner
	scope
	// guarded is true if the statement runs in a read-only transaction.
	guarded bool

	// mu guards the next fields against Close and the end of the context.
	mu      sync.Mutex
	rows    *sql.Rows
	closed  bool
	unwatch func() bool
	// batcher reads rows once Each has asked for batches.
	batcher *engine

	// span tallies the handled rows, and current the row that is delivered and not handled.
	span    span
	current tally
	// drained is true if the current result set was read to its end, and done if all were.
	drained, done bool
	// values and dest are for hashing a row.
	values, dest []any
}

func openPlain(within scope, planned *planner) (*plain, error) {
	p := &plain{planner: planned, scope: within}
	if p.from != nil {
		spans := p.Guarantee.toResume(p.from.Spans, false)
		if p.done = len(spans) == 0; p.done {
			return p, nil
		}
		p.span = spans[0]
	}
	// The database itself keeps a function that is not known from writing a second time.
	mayWrite := p.from != nil && len(p.statement.Functions) > 0 && p.Spec != nil && p.Spec.Syntax.Flavor != sqltext.SQLite && !p.Spec.Snapshots.UnstableReads
	p.guarded = mayWrite || p.Snapshot == SnapshotRequired && p.Spec != nil && p.Spec.Snapshots.UnstableReads
	p.sessions = newSessions(p.request)
	if p.guarded {
		p.mu.Lock()
		p.unwatch = context.AfterFunc(p.caller, func() { _ = p.close() }) // Err reports the context
		p.mu.Unlock()
	}
	// The driver gets the caller's own arguments, into which it may write, and has the last word on
	// a query that was interrupted.
	var interrupted error
	err := p.retrier(nil).do(p.caller, func() error {
		err := p.open(p.given)
		if p.caller.Err() != nil && !errors.Is(err, errClosed) {
			interrupted = err
		}
		return err
	})
	if err != nil {
		_ = p.close() // there is a better error
		return nil, cmp.Or(interrupted, err)
	}
	p.sizes.remember(planned)
	return p, nil
}

// cursorOver presents rows that someone else has opened.
func cursorOver(ctx context.Context, rows *sql.Rows) *Cursor {
	c := newCursor(ctx, AtLeastOnce)
	c.plain = &plain{planner: newPlanner(&request{}), scope: c.scope, rows: rows}
	return c
}

func (p *planner) mayHaveEffects() bool { return p.statement.Writes || len(p.statement.Functions) > 0 }

// retrier allows no second try of a statement that may have written.
func (p *plain) retrier(m *meter) retrier {
	if p.Spec == nil || p.mayHaveEffects() {
		return retrier{}
	}
	return p.request.retrier(m)
}

// open runs the query, and moves past what has been handled.
func (p *plain) open(args []any) error {
	_ = p.replace(nil) // they have failed
	rows, err := p.run(args)
	if err != nil {
		return err
	}
	if err := p.replace(rows); err != nil {
		return err
	}
	for range p.span.Set {
		if !rows.NextResultSet() {
			return cmp.Or(rows.Err(), tally{Rows: 1}.verify(tally{}))
		}
	}
	var skipped tally
	for skipped.Rows < p.span.Rows && rows.Next() {
		row, err := p.hash()
		if err != nil {
			return err
		}
		skipped = skipped.plus(row)
	}
	return cmp.Or(rows.Err(), p.span.verify(skipped))
}

func (p *plain) run(args []any) (*sql.Rows, error) {
	if !p.guarded && p.whole != nil {
		return p.whole(p.caller, p.mayHaveEffects(), args)
	} else if !p.guarded {
		return p.pool.QueryContext(p.caller, p.text, args...)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	opened, err := p.sessions.open(p.caller)
	if err != nil {
		return nil, err
	}
	if err := p.sessions.begin(p.caller, opened); err != nil {
		return nil, err
	}
	return opened.Conn.QueryContext(p.caller, p.text, args...)
}

// replace closes the rows and keeps others, or with nil their connection too.
func (p *plain) replace(rows *sql.Rows) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if rows != nil {
		if p.rows = rows; !p.closed {
			return nil
		}
		err = errClosed
	}
	if p.rows != nil {
		err = cmp.Or(err, p.rows.Close())
	}
	p.sessions.closeAll()
	return err
}

func (p *plain) close() error {
	p.mu.Lock()
	p.closed = true
	if p.unwatch != nil {
		p.unwatch()
	}
	batcher := p.batcher
	p.mu.Unlock()
	if batcher != nil {
		batcher.close()
	}
	return p.replace(nil)
}

// hash returns the tally of the current row.
func (p *plain) hash() (tally, error) {
	if !p.Guarantee.verifiesOffsets() {
		return tally{Rows: 1}, nil
	}
	if p.dest == nil {
		columns, err := p.rows.Columns()
		if err != nil {
			return tally{}, err
		}
		p.values, p.dest = make([]any, len(columns)), make([]any, len(columns))
		for i := range p.values {
			p.dest[i] = &p.values[i]
		}
	}
	err := p.rows.Scan(p.dest...)
	return tally{1, rowbuf.Hash(p.values)}, err
}

func (p *plain) handle() { p.span.tally, p.current = p.span.plus(p.current), tally{} }

// next moves to the next row, and reports whether that begins the span. After a transient fault it
// runs the query again if it can tell which rows to skip.
func (p *plain) next() (opens bool, err error) {
	if p.done {
		return false, io.EOF
	}
	if fault := p.fault(); fault != nil {
		if err := fault.Due(); err != nil {
			return false, err
		}
	}
	for failures := 1; err != nil || !p.rows.Next(); failures++ {
		if err = cmp.Or(err, p.rows.Err()); err == nil {
			p.drained = true
			return false, p.ended()
		} else if p.ctx.Err() != nil || p.span.Rows > 0 && !p.Guarantee.verifiesOffsets() {
			return false, notEOF(err)
		} else if err := p.retrier(p.meter).wait(p.ctx, err, failures); err != nil {
			return false, notEOF(err)
		}
		err = p.open(p.args)
	}
	if p.current, err = p.hash(); err != nil {
		p.current = tally{}
		return false, err
	}
	opens, p.span.Begun = !p.span.Begun, true
	if p.span.Rows == enoughRows {
		p.sizes.noteLarge(p.planner)
	}
	if fault := p.fault(); fault != nil {
		fault.Count(1)
	}
	return opens, nil
}

// ended tells the end of all rows from that of a result set, after which the rows stay open.
func (p *plain) ended() error {
	if _, err := p.rows.Columns(); err == nil {
		return errEndOfSet
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return cmp.Or(p.caller.Err(), errClosed)
	}
	p.done = true
	p.meter.chunks.Add(1)
	return io.EOF
}

func (p *plain) nextSet() error {
	p.handle()
	if p.done {
		return io.EOF
	}
	switch {
	case p.rows.NextResultSet():
		p.span.Set, p.span.tally, p.dest, p.drained = p.span.Set+1, tally{}, nil, false
		return nil
	case p.rows.Err() != nil:
		return notEOF(p.rows.Err())
	case p.drained:
		return p.ended()
	}
	return io.EOF // as after Close, the unread rows remain
}

func (p *plain) scan(dest []any) error {
	if p.rows == nil {
		return errNoRow
	}
	if p.guarded {
		// The end of the context closes the rows at any time, so their bytes cannot be lent.
		dest = slices.Clone(dest)
		for i := range dest {
			if raw, ok := dest[i].(*sql.RawBytes); ok {
				dest[i] = (*[]byte)(raw)
			}
		}
	}
	return p.rows.Scan(dest...)
}

// shape has to run a query of which nothing remains, as only that tells its columns.
func (p *plain) shape() ([]rowbuf.Column, error) {
	if p.rows == nil && (p.statement.Writes || p.Mock) {
		return nil, nil
	} else if p.rows == nil {
		p.guarded = len(p.statement.Functions) > 0 && p.Spec != nil
		if err := p.open(p.args); err != nil {
			return nil, err
		}
	}
	types, err := p.rows.ColumnTypes()
	return rowbuf.ColumnsOf(types), err
}

func (p *plain) position() *state {
	s := &state{identity: p.identity(), Guarantee: p.Guarantee}
	if !p.done {
		s.Spans = []span{p.span}
	}
	return s
}

// inBatches hands the rest of the current result set to an engine.
func (p *plain) inBatches() (source, error) {
	e := newEngine(p.scope, p.request, p.plan, nil, p.sessions, state{})
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errClosed
	} else if p.batcher = e; p.done {
		return e, nil
	}
	stream, err := rowbuf.StreamOf(p.rows)
	if err != nil {
		return nil, err
	}
	c := newChunk(p.span)
	c.phase, e.columns, e.ledger.chunks = reading, stream.Columns(), []*chunk{c}
	r := &reader{worker: &worker{engine: e, anchor: true}, chunk: c, eager: true}
	e.supervise(func() error {
		err := r.pump(stream)
		if err == nil && p.rows.NextResultSet() {
			err = misuse("Each reads one result set, and the query has several; use Next and NextResultSet")
		} else if err == nil {
			r.book(nil)
		}
		return notEOF(err)
	})
	return p.withFault(e), nil
}
