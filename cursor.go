package splitsql

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/splitsql/splitsql/internal/rowbuf"
)

// source gives a cursor its batches.
type source interface {
	// take waits for the next batch. It gives io.EOF once every row is handled, and errPause if
	// pause wants a checkpoint saved first.
	take(pause *pause) (*batch, error)
	// position returns the work that remains, also after close. If it cannot read the key of a row,
	// it gives an error, and more work than remains.
	position() (*state, error)
	// shape returns the columns. Without types, only their names need be right.
	shape(types bool) ([]rowbuf.Column, error)
	currentPlan() Plan
	giveUpOrder()
	// close waits until no goroutine or connection is left.
	close()
}

// scope is what the parts of one cursor share.
type scope struct {
	// caller is the caller's context. ctx also ends with the cursor.
	caller, ctx context.Context
	meter       *meter
}

// Cursor is the result of a query. It has every method of *sql.Rows, with the same behaviour, and
// can also say what remains to be read. Like *sql.Rows it is for one goroutine, except that any may
// call Close or Progress.
type Cursor struct {
	scope
	cancel    context.CancelCauseFunc
	guarantee Guarantee
	saver     *saver

	// A query that is not split, unless it is large, is read through plain until Each needs batches of it.
	plain  *plain
	source source

	// The current row is number delivered-1 of batch, of which handled rows are handled.
	batch              *batch
	delivered, handled int
	scanner            *rowbuf.Scanner

	ending sync.Once
	// outcome is set when the cursor has ended.
	outcome atomic.Pointer[outcome]
}

type outcome struct{ err error }

func newCursor(ctx context.Context, guarantee Guarantee) *Cursor {
	c := &Cursor{scope: scope{caller: ctx, meter: &meter{}}, guarantee: guarantee}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	return c
}

// Next prepares the next row for Scan, and marks the one before as handled. It returns false at the
// end and after an error, which Err tells apart, and closes the cursor then.
func (c *Cursor) Next() bool {
	if b := c.batch; b != nil && c.delivered < b.size && c.saver == nil && b.engine.ctx.Err() == nil {
		c.deliver()
		return true
	}
	if c.outcome.Load() != nil {
		return false
	}
	step := c.nextOfBatches
	if c.source == nil {
		step = c.nextOfPlain
	}
	err := step()
	if errors.Is(err, errEndOfSet) {
		return false
	} else if err != nil {
		c.finish(err)
	}
	return err == nil
}

func (c *Cursor) deliver() {
	c.handled = c.delivered
	c.delivered++
	c.meter.rows.Add(1)
}

func (c *Cursor) nextOfBatches() error {
	if c.handled = c.delivered; c.batch != nil && c.delivered == c.batch.size {
		c.batch.release()
		c.batch = nil
	}
	if c.batch != nil && c.batch.engine.ctx.Err() != nil {
		return causeOf(c.batch.engine.ctx)
	}
	if err := c.saveIfDue(); err != nil {
		return err
	}
	for c.batch == nil {
		b, err := c.source.take(c.pause())
		if errors.Is(err, errPause) {
			err = c.save()
		} else if err == nil {
			err = c.begin(b)
		}
		if err != nil {
			return err
		}
	}
	c.deliver()
	return nil
}

func (c *Cursor) begin(b *batch) error {
	if c.scanner == nil {
		c.scanner = rowbuf.NewScanner(b.engine.columns)
	}
	c.batch, c.delivered, c.handled = b, 0, 0
	if b.opens && c.guarantee.claimsAhead() {
		return c.save()
	}
	return nil
}

func (c *Cursor) nextOfPlain() error {
	c.plain.handle()
	if err := c.caller.Err(); err != nil {
		return err
	}
	if err := c.saveIfDue(); err != nil {
		return err
	}
	opens, err := c.plain.next()
	if err == nil && opens && c.guarantee.claimsAhead() {
		err = c.save()
	}
	if err == nil {
		c.meter.rows.Add(1)
	}
	return err
}

// finish ends the cursor for a cause, which is io.EOF itself after the last row.
func (c *Cursor) finish(cause error) {
	if cause == io.EOF { //nolint:errorlint // a driver's error may wrap it
		cause = c.save()
	} else if c.caller.Err() != nil && errors.Is(cause, context.Cause(c.caller)) {
		cause = c.caller.Err()
	}
	_ = c.end(cause) // the rows were read, or there is a better error
}

// end stops all work, once.
func (c *Cursor) end(cause error) (closeErr error) {
	c.ending.Do(func() {
		c.outcome.Store(&outcome{cause})
		c.cancel(errClosed)
		if c.plain == nil {
			c.source.close()
		} else if closeErr = c.plain.close(); cause == nil {
			c.outcome.Store(&outcome{closeErr})
		}
	})
	return closeErr
}

// Close stops the reading, and waits until every connection is back in the pool. It may be called
// more than once, and does not call the function of OnCheckpoint.
func (c *Cursor) Close() error { return c.end(c.Err()) }

// Err returns the error that ended the cursor, if any. Without a check of it, a short result looks
// like a whole one.
func (c *Cursor) Err() error {
	if o := c.outcome.Load(); o != nil {
		return o.err
	}
	return c.caller.Err()
}

// usable returns the error that *sql.Rows gives once it has ended.
func (c *Cursor) usable() error {
	if err := c.Err(); err != nil || c.outcome.Load() == nil {
		return err
	}
	return errClosed
}

// Scan copies the columns of the current row into dest, exactly as sql.Rows.Scan does.
func (c *Cursor) Scan(dest ...any) error {
	if err := c.usable(); err != nil {
		return err
	}
	switch {
	case c.source == nil:
		return c.plain.scan(dest)
	case c.batch == nil || c.delivered == 0:
		return errNoRow
	}
	return c.scanner.Scan(c.batch.rows, c.delivered-1, dest)
}

// Columns returns the names of the columns. For QuerySplits it waits for the first split.
func (c *Cursor) Columns() ([]string, error) {
	if c.source == nil && c.plain.rows != nil && c.usable() == nil {
		return c.plain.rows.Columns()
	}
	columns, err := c.shape(false)
	if err != nil {
		return nil, err
	}
	return rowbuf.Meta(columns).Columns(), nil
}

// ColumnTypes returns what the driver says about the columns. For QuerySplits it waits for the first split.
func (c *Cursor) ColumnTypes() ([]*sql.ColumnType, error) {
	columns, err := c.shape(true)
	if err != nil {
		return nil, err
	}
	return rowbuf.ColumnTypes(columns)
}

func (c *Cursor) shape(types bool) ([]rowbuf.Column, error) {
	if err := c.usable(); err != nil {
		return nil, err
	} else if c.source == nil {
		return c.plain.shape()
	}
	return c.source.shape(types)
}

// NextResultSet moves to the next result set, as sql.Rows.NextResultSet does. A query that is
// split has only one.
func (c *Cursor) NextResultSet() bool {
	if c.outcome.Load() != nil {
		return false
	} else if c.source != nil {
		_ = c.Close() // only a plain query can fail to close
		return false
	}
	err := c.plain.nextSet()
	if err != nil {
		c.finish(err)
	}
	return err == nil
}

// Checkpoint returns the work that remains, the current row included. It is also valid after an
// error or Close.
func (c *Cursor) Checkpoint() Checkpoint {
	if c.guarantee.claimsAhead() {
		c.handle()
	}
	if c.source == nil {
		return Checkpoint{c.plain.position()}
	}
	if c.batch != nil {
		c.batch.record(c.handled)
	}
	s, err := c.source.position()
	if err != nil {
		c.cancel(err)
	}
	return Checkpoint{s}
}

// Ack marks the current row as handled, and returns the work that remains after it. For effects
// that happen exactly once, store it in the same transaction as they are.
func (c *Cursor) Ack() Checkpoint {
	c.handle()
	return c.Checkpoint()
}

func (c *Cursor) handle() {
	if c.source == nil {
		c.plain.handle()
	} else if c.batch != nil {
		c.handled = c.delivered
	}
}

// Plan returns how the query is read.
func (c *Cursor) Plan() Plan {
	if c.plain != nil {
		return c.plain.plan
	}
	return c.source.currentPlan()
}

// Progress returns what the cursor has done so far. It is safe to call from any goroutine.
func (c *Cursor) Progress() Progress {
	return Progress{Rows: c.meter.rows.Load(), Chunks: c.meter.chunks.Load(), Retries: c.meter.retries.Load()}
}
