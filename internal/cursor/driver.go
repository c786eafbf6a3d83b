package cursor

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"io"
	"reflect"
	"slices"

	"github.com/splitsql/splitsql/internal/rowbuf"
)

// Rows returns the cursor as a real *sql.Rows.
func (c *Cursor) Rows() *sql.Rows {
	if c.usable() == nil {
		if rows, err := rowbuf.Open(c.scope.Caller, c.Driver()); err == nil {
			return rows
		}
	}
	// The cursor has ended. Opening cannot fail under a context that never does, and Next closes
	// the rows with the cursor's error.
	_ = c.Close()
	rows, _ := rowbuf.Open(context.Background(), c.Driver())
	rows.Next()
	return rows
}

// Driver returns the cursor as a driver would present it.
func (c *Cursor) Driver() driver.Rows { return &driverRows{cursor: c} }

type driverRows struct {
	cursor *Cursor
	// names are the columns, and types is nil until more than that is asked of them.
	names []string
	types rowbuf.Meta
	rowbuf.Relay
}

// Columns begins every question about the columns, whose answers may change from row to row on
// SQLite. If the cursor has failed it gives the last names known, and Next reports the error.
func (r *driverRows) Columns() []string {
	if columns, err := r.cursor.Columns(false); err == nil {
		r.names, r.types = rowbuf.Meta(columns).Columns(), nil
	}
	return r.names
}

func (r *driverRows) meta() rowbuf.Meta {
	if r.types == nil {
		r.types, _ = r.cursor.Columns(true)
	}
	for len(r.types) < len(r.names) {
		r.types = append(slices.Clip(r.types), rowbuf.Column{ScanType: reflect.TypeFor[any]()})
	}
	return r.types
}

func (r *driverRows) ColumnTypeScanType(i int) reflect.Type   { return r.meta().ColumnTypeScanType(i) }
func (r *driverRows) ColumnTypeLength(i int) (int64, bool)    { return r.meta().ColumnTypeLength(i) }
func (r *driverRows) ColumnTypeNullable(i int) (bool, bool)   { return r.meta().ColumnTypeNullable(i) }
func (r *driverRows) ColumnTypeDatabaseTypeName(i int) string { return r.meta()[i].DatabaseType }

func (r *driverRows) ColumnTypePrecisionScale(i int) (int64, int64, bool) {
	return r.meta().ColumnTypePrecisionScale(i)
}

func (r *driverRows) Next(dest []driver.Value) error {
	c := r.cursor
	if !c.Next() {
		return cmp.Or(c.Err(), io.EOF)
	}
	return c.source.Values(dest)
}

func (r *driverRows) HasNextResultSet() bool { return r.cursor.outcome.Load() == nil }

func (r *driverRows) NextResultSet() error {
	if r.cursor.NextResultSet() {
		return nil
	}
	return cmp.Or(r.cursor.Err(), io.EOF)
}

func (r *driverRows) Close() error { return r.cursor.Close() }
