//go:build go1.27

package cursor

import (
	"cmp"
	"database/sql/driver"
	"io"
)

var _ driver.RowsColumnScanner = (*driverRows)(nil)

// NextRow and ScanColumn take the place of Next, so that the caller's destinations reach the cursor.
func (r *driverRows) NextRow() error {
	if !r.cursor.Next() {
		return cmp.Or(r.cursor.Err(), io.EOF)
	}
	return nil
}

func (r *driverRows) ScanColumn(ctx driver.ScanContext, col int, dest any) error {
	if u, ok := r.cursor.source.(*unbatched); ok {
		return u.scanner.ScanColumn(u.batch.Rows(), u.delivered-1, col, dest)
	}
	return r.Relay.ScanColumn(ctx, r.cursor.source, len(r.names), col, dest)
}
