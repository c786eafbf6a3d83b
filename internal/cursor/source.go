// Package cursor delivers rows. A Source comes in; Next and Scan, Each, a driver's rows and
// checkpoints go out. It does not ask what kind of source it has.
package cursor

import (
	"database/sql/driver"
	"errors"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/engine"
	"github.com/splitsql/splitsql/internal/planner"
	"github.com/splitsql/splitsql/internal/rowbuf"
)

// Result is what a query is, however its rows are taken. Any goroutine may call Close.
type Result interface {
	// Columns returns the columns. Without types, only their names need be right.
	Columns(types bool) ([]rowbuf.Column, error)
	Plan() planner.Summary
	// Position returns the work that remains, also after Close. If it cannot read the key of a row,
	// it gives an error, and more work than remains.
	Position() (*checkpoint.State, error)
	// Close waits until no goroutine or connection is left.
	Close() error
}

// Source is a result that is read a row at a time.
type Source interface {
	Result
	// Next handles the current row, and moves to the next. It gives io.EOF after the last,
	// ErrEndOfSet if another result set may follow, and engine.ErrPause if pause wants a checkpoint
	// saved first.
	Next(pause *engine.Pause) error
	// NextSet moves to the next result set. It gives io.EOF if all have been read, and
	// fault.ErrClosed if the rest is given up.
	NextSet() error
	// Scan and Values read the current row, as a *sql.Rows and as a driver would.
	Scan(dest []any) error
	Values(dest []driver.Value) error
	// Handle marks the current row as handled.
	Handle()
	// Batches gives up the rows after the current one, in any order, to be taken in batches.
	Batches() (Batches, error)
}

// Batches is a result that is read a batch at a time.
type Batches interface {
	Result
	// Take is that of an engine.Engine, as is GiveUpOrder.
	Take(pause *engine.Pause) (*engine.Batch, error)
	GiveUpOrder()
}

// ErrEndOfSet says that a result set has ended, and another may follow.
var ErrEndOfSet = errors.New("end of a result set")
