//go:build go1.27

package rowbuf

import (
	"database/sql"
	"database/sql/driver"
	"reflect"
	"strings"
	"time"
)

// DriversScan is true if database/sql lets a driver fill the destinations of Scan itself.
const DriversScan = true

// A route is how a column's values get from the driver into a cell.
type route uint8

const (
	// unknown and boxed take any value, as an sql.Scanner is given it.
	unknown route = iota
	boxed
	// These have MySQL's driver fill a variable, which allocates nothing.
	viaInt64
	viaFloat64
	viaTime
	viaBytes
	// viaWire copies the text that pgx has received.
	viaWire
)

// pauseAfterNull is the rows for which a column is boxed once a variable has refused a value.
// The driver's error costs as much as some tens of boxes.
const pauseAfterNull = 256

// columnSource reads the rows of a driver that scans by column. It learns the cheapest route for
// each column from its first value, if the driver is one whose columns keep to one Go type.
type columnSource struct {
	rows    driver.RowsColumnScanner
	columns []Column
	routes  []columnRoute
	// pkg is the package that rows is of, which for a wrapped driver is the wrapper's.
	pkg   string
	wire  WireRows
	types *WireTypes

	// These are the destinations. The source itself is the sql.Scanner, which appends to row.
	batch   *Batch
	row     Row
	current int
	int64   int64
	float64 float64
	time    time.Time
	bytes   sql.RawBytes
}

type columnRoute struct {
	route route
	pause int
}

// newColumnSource returns nil unless rows scans by column.
func newColumnSource(rows driver.Rows, columns []Column) Source {
	scanner, ok := rows.(driver.RowsColumnScanner)
	if !ok {
		return nil
	}
	s := &columnSource{rows: scanner, columns: columns, routes: make([]columnRoute, len(columns))}
	if t := reflect.TypeOf(rows); t.Kind() == reflect.Pointer {
		s.pkg = t.Elem().PkgPath()
	}
	s.wire = findWireRows(reflect.ValueOf(rows), 0)
	s.types = TypesOf(s.wire)
	return s
}

func (s *columnSource) Columns() []Column { return s.columns }
func (s *columnSource) Close() error      { return s.rows.Close() }

func (s *columnSource) Next(b *Batch) (bool, error) {
	if err := s.rows.NextRow(); err != nil {
		return false, unlessEOF(err)
	} else if b == nil {
		return true, nil
	}
	var none driver.ScanContext
	r := b.NewRow()
	for i := range s.routes {
		switch c := &s.routes[i]; {
		case c.pause > 0:
			c.pause--
			r = s.appendBoxed(b, r, i)
		case c.route == viaBytes && s.rows.ScanColumn(none, i, &s.bytes) == nil:
			if s.bytes == nil {
				r = r.Null()
			} else {
				r = r.Bytes(s.bytes)
			}
		case c.route == viaInt64 && s.rows.ScanColumn(none, i, &s.int64) == nil:
			r = r.Int64(s.int64)
		case c.route == viaTime && s.rows.ScanColumn(none, i, &s.time) == nil:
			r = b.AppendTime(r, s.time)
		case c.route == viaFloat64 && s.rows.ScanColumn(none, i, &s.float64) == nil:
			r = r.Float64(s.float64)
		case c.route == viaWire:
			if text := s.wire.RawValues()[i]; text == nil {
				r = r.Null()
			} else {
				r = r.Text(text)
			}
		default:
			if c.route > boxed {
				c.pause = pauseAfterNull
			}
			r = s.appendBoxed(b, r, i)
		}
	}
	b.AddWire(s.types.AppendKept(r, s.wire), len(s.routes), s.types)
	return true, nil
}

// appendBoxed appends a column of the current row. As in database/sql, a value that the driver
// cannot decode fails its Scan, and not the result.
func (s *columnSource) appendBoxed(b *Batch, r Row, col int) Row {
	s.batch, s.row, s.current = b, r, col
	if err := s.rows.ScanColumn(driver.ScanContext{}, col, s); err != nil {
		s.row = b.AppendFailure(r, err)
	}
	r, s.batch, s.row = s.row, nil, nil
	return r
}

// Scan implements [sql.Scanner].
func (s *columnSource) Scan(value any) error {
	if c := &s.routes[s.current]; c.route == unknown && value != nil {
		c.route = s.routeFor(value)
	}
	s.row = s.batch.AppendValue(s.row, value)
	return nil
}

// routeFor chooses the route of the current column, which holds value.
func (s *columnSource) routeFor(value any) route {
	column := &s.columns[s.current]
	switch s.pkg {
	case "github.com/go-sql-driver/mysql":
		switch value.(type) {
		case int64:
			return viaInt64
		case float64:
			return viaFloat64
		case time.Time:
			return viaTime
		case []byte:
			if !strings.Contains(column.DatabaseType, "BIGINT") { // only its largest values are bytes
				return viaBytes
			}
		}
	case "github.com/jackc/pgx/v5/stdlib":
		// The infinity of a time is a string too.
		_, isString := value.(string)
		if isString && column.ScanType != reflect.TypeFor[time.Time]() && s.types != nil && s.types.columns[s.current].format == textFormat {
			return viaWire
		}
	}
	return boxed
}
