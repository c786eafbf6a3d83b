//go:build go1.27

package rowbuf

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
)

// Relay scans one column at a time from a source that scans whole rows, as *sql.Rows does. Its zero
// value is ready for use.
//
// It reads a row's values once, and converts those for the destinations that database/sql knows.
// Any other destination it passes to the source, whose driver may know it.
type Relay struct {
	values, dest []any
	// whole is false if the source has failed to give some value of the row.
	whole    bool
	ordinary ordinaryTypes
}

// ScanColumn is [driver.RowsColumnScanner.ScanColumn] for the row of so many columns that source
// is on. As database/sql does, a caller asks for the columns in order, from the first.
func (r *Relay) ScanColumn(ctx driver.ScanContext, source interface{ Scan(dest []any) error }, columns, col int, dest any) error {
	if col == 0 {
		if len(r.values) != columns {
			r.values, r.dest = make([]any, columns), make([]any, columns)
		}
		for i := range r.dest {
			r.dest[i] = &r.values[i]
		}
		r.whole = source.Scan(r.dest) == nil
	}
	if r.whole && r.ordinary.has(dest) && checkPointer(dest) == nil {
		return sql.ConvertAssign(ctx, dest, r.values[col])
	}
	for i := range r.dest {
		r.dest[i] = discard{}
	}
	if raw, ok := dest.(*sql.RawBytes); ok {
		dest = (*[]byte)(raw) // or the source would hold the row against the next column's scan
	}
	r.dest[col] = dest
	return errorOfColumn(source.Scan(r.dest), col)
}

// errorOfColumn returns the cause of an error of [sql.Rows.Scan], unless it lies after column col.
func errorOfColumn(err error, col int) error {
	cause := errors.Unwrap(err)
	if cause == nil {
		return err
	}
	var failed int
	if _, mismatch := fmt.Sscanf(err.Error(), "sql: Scan error on column index %d", &failed); mismatch != nil {
		return err
	} else if failed > col {
		return nil
	}
	return cause
}

type discard struct{}

func (discard) Scan(any) error { return nil }
