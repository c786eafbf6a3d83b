package splitsql

import (
	"context"
	"database/sql"

	"github.com/splitsql/splitsql/internal/cursor"
)

// Each calls fn for batches of the remaining rows, on n goroutines at once, or GOMAXPROCS if n is
// 0. It gives up the order of the rows. It closes the cursor, and returns the first error.
//
// A batch is handled when fn returns nil having read it all. Returning nil sooner is an error,
// since its other rows would be lost. A batch is not valid after fn returns.
//
// Under ExactlyOnce without a unique key, the batches of one chunk are given out one at a time.
func (c *Cursor) Each(n int, fn func(context.Context, *Batch) error) error {
	if fn == nil {
		return c.rows.Each(n, nil)
	}
	return c.rows.Each(n, func(ctx context.Context, rows *cursor.Batch) error { return fn(ctx, &Batch{rows}) })
}

// Batch is some rows of a cursor, for one call of the function of Each. It is read as *sql.Rows is.
type Batch struct {
	rows *cursor.Batch
}

// Next prepares the next row for Scan, and returns false after the last.
func (b *Batch) Next() bool { return b.rows.Next() }

// Scan copies the columns of the current row into dest, exactly as sql.Rows.Scan does.
func (b *Batch) Scan(dest ...any) error { return b.rows.Scan(dest) }

// Columns returns the names of the columns.
func (b *Batch) Columns() ([]string, error) { return names(b.rows.Columns(false)) }

// ColumnTypes returns what the driver says about the columns.
func (b *Batch) ColumnTypes() ([]*sql.ColumnType, error) { return types(b.rows.Columns(true)) }

// Err returns nil, since a batch is in memory. Each returns the errors of reading.
func (b *Batch) Err() error { return nil }

// Close ends the reading of the batch. It need not be called.
func (b *Batch) Close() error {
	b.rows.Close()
	return nil
}

// Worker returns the number of the goroutine that has the batch, from 0 to n-1. No two calls with
// the same number run at once, so it can index sums that need no lock.
func (b *Batch) Worker() int { return b.rows.Worker() }
