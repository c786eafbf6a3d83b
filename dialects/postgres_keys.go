package dialects

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/splitsql/splitsql/internal/dialect"
)

// postgresForm returns the key form of a base type, or nil. Every bound goes to a bare
// parameter, which takes the column's type and collation. Most go as text, which each driver and
// each of pgx's modes passes on unread.
func postgresForm(base string) *dialect.Form {
	form := &dialect.Form{Name: base, Decode: dialect.DecodeText, Scale: postgresScale(base)}
	switch base {
	case "int2":
		return integerForm(math.MaxInt16)
	case "int4":
		return integerForm(math.MaxInt32)
	case "int8":
		return integerForm(math.MaxInt64)
	case "oid":
		form.Decode = dialect.DecodeInteger
	case "bool":
		form.Decode = dialect.DecodeAs[bool]
	case "bytea":
		form.Select, form.Decode = dialect.Wrapped("encode(", ", 'hex')"), decodeHexBlob
	case "text", "varchar":
		form.Name = "text"
	case "bpchar", "name", "citext", "enum", "numeric", "uuid", "interval",
		"inet", "cidr", "macaddr", "macaddr8", "bit", "varbit", "pg_lsn":
	case "time", "timetz":
		form.Select = dialect.Wrapped("", "::text")
	case "date", "timestamp", "timestamptz":
		// Neither DateStyle nor a zone of the client's touches the bits of a time.
		form.Select, form.Decode = selectBits(base+"_send"), func(v any) (any, error) { return decodeTimeBits(v, base == "timestamptz") }
	case "float4", "float8":
		// As text a float loses digits when extra_float_digits is low.
		form.Select, form.Decode = selectBits(base+"send"), decodeFloatBits
	default:
		return nil
	}
	return form
}

func integerForm(limit int64) *dialect.Form {
	return &dialect.Form{Name: "integer", Decode: dialect.DecodeInteger, Max: limit}
}

// selectBits reads a column in its binary wire format, as hexadecimal text.
func selectBits(send string) func(string) string {
	return dialect.Wrapped("encode("+send+"(", "), 'hex')")
}

// decodeHexBlob reads bytes that came as hexadecimal text, which bytea_output does not touch.
func decodeHexBlob(v any) (any, error) {
	text, err := dialect.DecodeText(v)
	if err != nil {
		return nil, err
	}
	b, err := hex.DecodeString(fmt.Sprint(text))
	return dialect.Blob(b), err
}

// decodeFloatBits gives text, since NaN would not equal itself as a float64.
func decodeFloatBits(v any) (any, error) {
	bits, err := decodeHexBlob(v)
	if err != nil {
		return nil, err
	}
	var f float64
	switch b, _ := bits.(dialect.Blob); len(b) {
	case 4:
		f = float64(math.Float32frombits(binary.BigEndian.Uint32([]byte(b))))
	case 8:
		f = math.Float64frombits(binary.BigEndian.Uint64([]byte(b)))
	default:
		return nil, dialect.Unexpected(v)
	}
	switch {
	case math.IsInf(f, 1):
		return "Infinity", nil
	case math.IsInf(f, -1):
		return "-Infinity", nil
	}
	return strconv.FormatFloat(f, 'g', -1, 64), nil
}

// decodeTimeBits gives ISO 8601 text for the days of a date, or the microseconds of a timestamp.
// Both count from the year 2000, and their extreme values are the infinities.
func decodeTimeBits(v any, zoned bool) (any, error) {
	bits, err := decodeHexBlob(v)
	if err != nil {
		return nil, err
	}
	const epoch, secondsPerDay = 946_684_800, 24 * 60 * 60
	var t time.Time
	var count, most int64
	layout := "-01-02"
	switch b, _ := bits.(dialect.Blob); len(b) {
	case 4:
		count, most = int64(int32(binary.BigEndian.Uint32([]byte(b)))), math.MaxInt32
		t = time.Unix(epoch+count*secondsPerDay, 0).UTC()
	case 8:
		count, most = int64(binary.BigEndian.Uint64([]byte(b))), math.MaxInt64
		t, layout = time.Unix(epoch+count/1e6, count%1e6*1e3).UTC(), layout+"T15:04:05.999999"
	default:
		return nil, dialect.Unexpected(v)
	}
	if zoned {
		layout += "-07:00"
	}
	switch {
	case count == most:
		return "infinity", nil
	case count < -most:
		return "-infinity", nil
	case t.Year() < 1:
		return fmt.Sprintf("%04d%s BC", 1-t.Year(), t.Format(layout)), nil
	}
	return fmt.Sprintf("%04d%s", t.Year(), t.Format(layout)), nil
}

// postgresColumn is a column as the catalog queries return it.
type postgresColumn struct {
	Name, Type, Base, Collation string
	NotNull, Denied             bool
	Modifier                    int
	// Spread is from the statistics. Varied is true if there is no NULL, and over a tenth of the values differ.
	Spread struct {
		Correlation *float64
		Varied      bool
	}
}

func (p postgresColumn) column() dialect.Column {
	c := dialect.Column{Name: p.Name, Type: p.Type, NotNull: p.NotNull, Form: postgresForm(p.Base)}
	if c.Form != nil && p.Collation != "" {
		c.Form.Name += " " + p.Collation
	}
	if p.Collation != "default" {
		c.Collation = p.Collation
	}
	c.Denied, c.Scattered = p.Denied, p.Base == "uuid"
	if correlation := p.Spread.Correlation; correlation != nil {
		c.Scattered, c.Serial = math.Abs(*correlation) < 0.5, math.Abs(*correlation) > 0.95 && p.Spread.Varied
	}
	switch p.Base {
	case "date":
		c.Tick = 24 * time.Hour
	case "timestamp", "timestamptz":
		c.Tick, c.Zoned = time.Microsecond, p.Base == "timestamptz"
		if p.Modifier >= 0 {
			c.Tick = dialect.TickOfDigits(p.Modifier)
		}
	}
	return c
}
