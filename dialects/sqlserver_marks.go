package dialects

import (
	"encoding/binary"
	"errors"
	"strconv"
	"time"

	"github.com/splitsql/splitsql/internal/dialect"
)

// rowversion is the catalog's name for that type.
const rowversion = "timestamp"

var sqlServerMarks = dialect.Marks{
	Key:   sqlServerMark,
	Clock: "SELECT DATEDIFF_BIG(millisecond, '19700101', SYSUTCDATETIME()) / 1e3, DATEPART(tzoffset, SYSDATETIMEOFFSET()) * 60",
}

func sqlServerMark(column dialect.Column, sample, after any) (any, error) {
	switch {
	case column.Type == rowversion:
		return rowversionKey(after)
	case column.Tick > 0:
		return sqlServerTimeKey(column, after)
	}
	return typedMark(nil)(column, sample, after)
}

// rowversionKey takes the eight bytes, their number, or the hexadecimal that SQL Server's tools show.
func rowversionKey(after any) (any, error) {
	text, _ := after.(string)
	if n, ok := integerOf(after).(int64); ok && n >= 0 {
		return dialect.Blob(binary.BigEndian.AppendUint64(nil, uint64(n))), nil
	} else if n, err := strconv.ParseUint(text, 0, 64); err == nil {
		return dialect.Blob(binary.BigEndian.AppendUint64(nil, n)), nil
	} else if len(text) == 8 && text[0] < ' ' {
		return dialect.Blob(text), nil
	}
	return nil, errors.New("give a rowversion, such as 0x00000000000007D1")
}

// sqlServerTimeKey returns the latest value of the column's type that is not after the caller's. The
// server would round to the nearest, and so could skip a row.
func sqlServerTimeKey(column dialect.Column, after any) (any, error) {
	t, _, ok := timeOf(after)
	_, given := after.(time.Time)
	switch _, offset := t.Zone(); {
	case !ok:
		return nil, errNoTime
	case column.Zoned:
		return t.UTC().Truncate(column.Tick).Format("2006-01-02T15:04:05.9999999-07:00"), nil
	case offset != 0 && !given:
		return nil, errors.New("the column has no time zone, so give the time without one")
	}
	// A time.Time is stored as its own wall clock.
	t = time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.UTC)
	switch column.Type {
	case "date":
		return t.Format(time.DateOnly), nil
	case "smalldatetime":
		if t.Year() < 1900 || t.After(time.Date(2079, 6, 6, 23, 59, 0, 0, time.UTC)) {
			return nil, nil // it is beyond every value, and CONVERT would fail
		}
	case "datetime":
		if t.Year() < 1753 {
			return nil, nil
		}
		// It counts in 300ths of a second, which show as milliseconds that end in 0, 3 or 7.
		last := [10]int{0, 0, 0, 3, 3, 3, 3, 7, 7, 7}[t.Nanosecond()/1e6%10]
		return t.Truncate(10 * time.Millisecond).Add(time.Duration(last) * time.Millisecond).Format("2006-01-02T15:04:05.000"), nil
	}
	return t.Truncate(column.Tick).Format("2006-01-02T15:04:05.9999999"), nil
}
