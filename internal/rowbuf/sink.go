package rowbuf

import (
	"database/sql"
	"time"
)

// Sink takes the values of one column as the driver gave them, whatever their types. The bytes
// that Text and Bytes get must not be changed, and are good until the batch is reset.
type Sink interface {
	// Scan gets the values that have no method here, and all those of a *sql.Rows.
	sql.Scanner
	Int64(int64)
	Float64(float64)
	Time(time.Time)
	Text([]byte)
	Bytes([]byte)
}

// Into is a destination of Scan that spares its Sink a copy and an allocation for each value.
type Into struct{ Sink }

func (s *Scanner) pour(sink Sink) bool {
	switch c := &s.cell; c.kind {
	case kindInt64:
		sink.Int64(int64(c.word))
	case kindFloat64:
		sink.Float64(c.float64())
	case kindTime:
		sink.Time(c.time(s.batch))
	case kindString:
		sink.Text(c.payload)
	case kindBytes:
		sink.Bytes(c.payload)
	case kindNull:
		return sink.Scan(nil) == nil
	default:
		return false
	}
	return true
}
