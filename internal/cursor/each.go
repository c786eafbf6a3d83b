package cursor

import (
	"context"
	"errors"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/splitsql/splitsql/internal/engine"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/rowbuf"
)

// Each calls fn for batches of the remaining rows, on n goroutines at once, and ends the cursor.
func (c *Cursor) Each(n int, fn func(context.Context, *Batch) error) error {
	if o := c.outcome.Load(); o != nil {
		return c.usable()
	}
	err := c.each(n, fn)
	if c.finish(err); fault.IsEnd(err) {
		return c.Err()
	}
	return c.usable() // it was closed, if nothing else
}

// each returns io.EOF after the last row.
func (c *Cursor) each(n int, fn func(context.Context, *Batch) error) error {
	switch {
	case n < 0:
		return fault.Misuse("Each was given %d goroutines; use 0 for GOMAXPROCS, or more", n)
	case fn == nil:
		return fault.Misuse("Each was given a nil function")
	case n == 0:
		n = runtime.GOMAXPROCS(0)
	}
	c.source.Handle()
	batches, err := c.source.Batches()
	if err != nil {
		return err
	}
	batches.GiveUpOrder()

	d := &dispatcher{cursor: c, batches: batches, fn: fn, free: make(chan *consumer, n)}
	for i := range n {
		d.free <- &consumer{number: i}
	}
	if err = d.run(); !fault.IsEnd(err) {
		c.cancel(err)
	}
	_ = d.group.Wait() // each error has cancelled the cursor, and the first is its cause
	if c.scope.Ctx.Err() != nil {
		return fault.Cause(c.scope.Ctx)
	}
	return err
}

// dispatcher gives the batches of a cursor to the goroutines of Each.
type dispatcher struct {
	cursor  *Cursor
	batches Batches
	fn      func(context.Context, *Batch) error
	group   errgroup.Group
	free    chan *consumer
}

type consumer struct {
	number  int
	scanner *rowbuf.Scanner
}

func (d *dispatcher) run() error {
	for c := d.cursor; ; {
		who := <-d.free
		var b *engine.Batch
		err := engine.ErrPause
		if !c.pause.Wanted(false) {
			b, err = d.batches.Take(c.pause)
		}
		if errors.Is(err, engine.ErrPause) || err == nil && b.Opens() && c.guarantee.ClaimsAhead() {
			err = d.saveAlone()
		}
		if err != nil {
			return err
		} else if b == nil {
			d.free <- who
			continue
		}
		d.hand(who, b)
	}
}

// saveAlone saves a checkpoint once no function is running.
func (d *dispatcher) saveAlone() error {
	if d.cursor.pause == nil {
		return nil
	}
	if err := d.group.Wait(); err != nil {
		return err
	}
	return d.cursor.save()
}

func (d *dispatcher) hand(who *consumer, b *engine.Batch) {
	if who.scanner == nil {
		who.scanner = rowbuf.NewScanner(b.Columns())
	}
	c, first := d.cursor, b.Handled()
	view := &Batch{consumer: who, result: d.batches, batch: b, delivered: first}
	if c.guarantee.ClaimsAhead() {
		b.Record(b.Len())
	}
	d.group.Go(func() (err error) {
		err = errors.New("splitsql: the function of Each ended its goroutine")
		defer func() {
			if err != nil {
				c.cancel(err)
			}
			d.free <- who
		}()
		if first < b.Len() {
			err = fault.NotEOF(d.fn(c.scope.Ctx, view))
		} else {
			err = nil
		}
		view.Close()
		c.scope.Meter.Rows.Add(int64(view.delivered - first))
		if err == nil && view.delivered < b.Len() {
			err = fault.Misuse("the function of Each returned nil with %d rows of its batch unread; read them all, or return an error", b.Len()-view.delivered)
		}
		if err == nil {
			b.Release()
		}
		return err
	})
}

// Batch is what lies behind the root's Batch.
type Batch struct {
	consumer *consumer
	result   Result
	batch    *engine.Batch
	// The current row is number delivered-1, if onRow.
	delivered     int
	onRow, closed bool
}

// Next prepares the next row for Scan, and returns false after the last.
func (b *Batch) Next() bool {
	b.onRow = !b.closed && b.delivered < b.batch.Len()
	if b.onRow {
		b.delivered++
	}
	return b.onRow
}

// Scan copies the columns of the current row into dest.
func (b *Batch) Scan(dest []any) error {
	switch {
	case b.closed, !b.onRow && b.delivered == b.batch.Len():
		return fault.ErrClosed
	case !b.onRow:
		return fault.ErrNoRow
	}
	return b.consumer.scanner.Scan(b.batch.Rows(), b.delivered-1, dest)
}

// Columns returns the columns. Without types, only their names need be right.
func (b *Batch) Columns(types bool) ([]rowbuf.Column, error) {
	if !types {
		return b.batch.Columns(), nil
	}
	return b.result.Columns(true)
}

// Close ends the reading of the batch.
func (b *Batch) Close() { b.closed = true }

// Worker returns the number of the goroutine that has the batch.
func (b *Batch) Worker() int { return b.consumer.number }
