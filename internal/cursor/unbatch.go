package cursor

import (
	"database/sql/driver"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/engine"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/rowbuf"
)

// RowsOf returns a Source that gives the rows of batches one by one.
func RowsOf(batches Batches, guarantee checkpoint.Guarantee) Source {
	return &unbatched{Result: batches, batches: batches, guarantee: guarantee}
}

type unbatched struct {
	Result
	batches   Batches
	guarantee checkpoint.Guarantee

	// The current row is number delivered-1 of batch, of which handled rows are handled.
	batch              *engine.Batch
	delivered, handled int
	scanner            *rowbuf.Scanner
}

func (u *unbatched) Next(pause *engine.Pause) error {
	if u.handled = u.delivered; u.batch != nil && u.delivered == u.batch.Len() {
		u.batch.Release()
		u.batch = nil
	}
	if u.batch != nil {
		if err := u.batch.Err(); err != nil {
			return err
		}
	}
	if pause.Wanted(false) {
		return engine.ErrPause
	}
	if u.batch == nil {
		b, err := u.batches.Take(pause)
		if err != nil {
			return err
		}
		if u.scanner == nil {
			u.scanner = rowbuf.NewScanner(b.Columns())
		}
		u.batch, u.delivered, u.handled = b, 0, 0
		if pause != nil && b.Opens() && u.guarantee.ClaimsAhead() {
			return engine.ErrPause
		}
	}
	u.delivered++
	return nil
}

// NextSet gives up the rest: a result in batches has only one set.
func (u *unbatched) NextSet() error { return fault.ErrClosed }

func (u *unbatched) Scan(dest []any) error {
	if u.batch == nil || u.delivered == 0 {
		return fault.ErrNoRow
	}
	return u.scanner.Scan(u.batch.Rows(), u.delivered-1, dest)
}

func (u *unbatched) Values(dest []driver.Value) error {
	return u.scanner.Values(u.batch.Rows(), u.delivered-1, dest)
}

func (u *unbatched) Handle() { u.handled = u.delivered }

func (u *unbatched) Position() (*checkpoint.State, error) {
	if u.batch != nil {
		u.batch.Record(u.handled)
	}
	return u.batches.Position()
}

func (u *unbatched) Batches() (Batches, error) {
	if u.batch != nil {
		u.batch.Return(u.handled)
		u.batch = nil
	}
	return u.batches, nil
}
