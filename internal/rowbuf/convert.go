package rowbuf

import (
	"database/sql"
	"strconv"
	"time"
)

// The functions here store the current cell as database/sql would, or return false. Between
// unlike types database/sql prints the value and parses the text, and so do they, except where
// a short cut gives the same result.

// text returns the cell as database/sql prints it. The bytes are good until the next call.
func (s *Scanner) text() ([]byte, bool) {
	c, buf := &s.cell, s.scratch[:0]
	switch c.kind {
	case kindString, kindBytes:
		return c.payload, true
	case kindInt64:
		return strconv.AppendInt(buf, int64(c.word), 10), true
	case kindUint64:
		return strconv.AppendUint(buf, c.word, 10), true
	case kindFloat64:
		return strconv.AppendFloat(buf, c.float64(), 'g', -1, 64), true
	case kindFloat32:
		return strconv.AppendFloat(buf, float64(c.float32()), 'g', -1, 32), true
	case kindBool:
		return strconv.AppendBool(buf, c.word != 0), true
	case kindTime:
		return c.time(s.batch).AppendFormat(buf, time.RFC3339Nano), true
	default:
		return nil, false
	}
}

func setInt[T int | int8 | int16 | int32 | int64](s *Scanner, d *T) bool {
	v := int64(s.cell.word)
	if s.cell.kind != kindInt64 {
		text, _ := s.text()
		var err error
		if v, err = strconv.ParseInt(string(text), 10, 64); err != nil {
			return false
		}
	}
	if int64(T(v)) != v {
		return false
	}
	*d = T(v)
	return true
}

func setUint[T uint | uint8 | uint16 | uint32 | uint64](s *Scanner, d *T) bool {
	v := s.cell.word
	if direct := s.cell.kind == kindUint64 || s.cell.kind == kindInt64 && int64(v) >= 0; !direct {
		text, _ := s.text()
		var err error
		if v, err = strconv.ParseUint(string(text), 10, 64); err != nil {
			return false
		}
	}
	if uint64(T(v)) != v {
		return false
	}
	*d = T(v)
	return true
}

func (s *Scanner) setFloat64(d *float64) bool {
	c := &s.cell
	switch {
	case c.isText():
		if f, ok := parseShortDecimal(c.payload); ok {
			*d = f
			return true
		}
	case c.kind == kindFloat64:
		*d = c.float64()
		return true
	case c.kind == kindInt64:
		*d = float64(int64(c.word))
		return true
	}
	f, ok := s.parseFloat(64)
	if ok {
		*d = f
	}
	return ok
}

func (s *Scanner) setFloat32(d *float32) bool {
	c := &s.cell
	switch {
	case c.kind == kindFloat32:
		*d = c.float32()
		return true
	case c.kind == kindFloat64 && float64(float32(c.float64())) == c.float64():
		*d = float32(c.float64())
		return true
	}
	f, ok := s.parseFloat(32)
	if ok {
		*d = float32(f)
	}
	return ok
}

func (s *Scanner) parseFloat(bits int) (float64, bool) {
	text, _ := s.text()
	f, err := strconv.ParseFloat(string(text), bits)
	return f, err == nil
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// parseShortDecimal parses text such as -12.50 whose digits make an integer below 2^53. That
// integer and the power of ten are both exact as floats, so their quotient is rounded correctly.
func parseShortDecimal(text []byte) (float64, bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > len(powersOfTen) {
		return 0, false
	}
	var digits uint64
	decimals := 0
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			digits = digits*10 + uint64(c-'0')
		case c == '.' && decimals == 0 && i < len(text)-1:
			decimals = len(text) - 1 - i
		default:
			return 0, false
		}
	}
	if digits >= 1<<53 {
		return 0, false
	}
	f := float64(int64(digits)) / powersOfTen[decimals]
	if negative {
		f = -f
	}
	return f, true
}

func (s *Scanner) setString(d *string) bool {
	text, ok := s.cell.payload, s.cell.isText()
	if !ok {
		text, ok = s.text()
	}
	if ok {
		*d = s.newString(text)
	}
	return ok
}

func (s *Scanner) setBytes(d *[]byte) bool {
	if s.cell.kind == kindNull || s.cell.kind == kindNilBytes {
		*d = nil
		return true
	}
	text, ok := s.text()
	if ok {
		*d = s.newBytes(text)
	}
	return ok
}

func (s *Scanner) setRawBytes(d *sql.RawBytes) bool {
	switch s.cell.kind {
	case kindNull, kindNilBytes:
		*d = nil
		return true
	case kindBytes:
		*d = s.cell.payload
		return true
	default:
		text, ok := s.text()
		if ok {
			*d = s.lend(text)
		}
		return ok
	}
}

func (s *Scanner) setBool(d *bool) bool {
	c := &s.cell
	switch c.kind {
	case kindBool, kindInt64, kindUint64:
		if c.word <= 1 {
			*d = c.word == 1
			return true
		}
	case kindString, kindBytes:
		if v, err := strconv.ParseBool(string(c.payload)); err == nil {
			*d = v
			return true
		}
	default:
	}
	return false
}

func (s *Scanner) setTime(d *time.Time) bool {
	if s.cell.kind != kindTime {
		return false
	}
	*d = s.cell.time(s.batch)
	return true
}

func (s *Scanner) setAny(d *any) bool {
	if s.cell.kind == kindFailed {
		return false
	}
	*d = s.value()
	return true
}
