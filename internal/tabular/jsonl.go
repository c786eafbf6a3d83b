package tabular

import (
	"bytes"
	"encoding/base64"
	"math"
	"strings"
	"unicode/utf8"
)

const notUTF8 = "is not valid UTF-8; give --type COLUMN=bytes, or export CSV"

func jsonKeys(columns []Column) [][]byte {
	keys := make([][]byte, len(columns))
	for i, name := range uniqueNames(columns) {
		if i > 0 {
			keys[i] = []byte{','}
		}
		keys[i] = append(appendJSONString(keys[i], []byte(strings.ToValidUTF8(name, "\uFFFD"))), ':')
	}
	return keys
}

func (e *textEncoder) addJSON(row []Value) error {
	buf := e.buf
	buf = append(buf, '{')
	for i := range row {
		v, t := &row[i], e.columns[i].Type
		buf = append(buf, e.keys[i]...)
		switch v.class {
		case classNull:
			buf = append(buf, "null"...)
		case classText:
			if !utf8.Valid(v.b) {
				return e.columns[i].misfit(v, notUTF8)
			}
			buf = appendJSONText(buf, v.b, t)
		case classBytes:
			buf = append(base64.StdEncoding.AppendEncode(append(buf, '"'), v.b), '"')
		case classTime:
			buf = append(v.appendTime(append(buf, '"'), t, true), '"')
		case classFloat:
			if f := v.float(); math.IsNaN(f) || math.IsInf(f, 0) {
				buf = append(v.appendText(append(buf, '"'), t), '"')
				continue
			}
			fallthrough
		default:
			buf = v.appendText(buf, t)
		}
	}
	buf = append(buf, '}', '\n')
	e.buf = buf
	return nil
}

// appendJSONText writes a decimal as a number with all its digits, and a JSON value as itself.
func appendJSONText(buf, text []byte, t Type) []byte {
	if t == JSON && len(text) > 0 {
		// The value has been checked, so a line break in it can only be white space.
		start := len(buf)
		buf = append(buf, text...)
		for i := start; i < len(buf); i++ {
			if buf[i] == '\n' || buf[i] == '\r' {
				buf[i] = ' '
			}
		}
		return buf
	}
	if t == Decimal {
		if number, negative := bytes.CutPrefix(text, []byte("-")); isUnsignedNumber(number) {
			if negative {
				buf = append(buf, '-')
			}
			for len(number) > 1 && number[0] == '0' && number[1] != '.' { // MySQL's ZEROFILL
				number = number[1:]
			}
			return append(buf, number...)
		}
	}
	return appendJSONString(buf, text)
}

// jsonEscapes holds the letter that follows the backslash, for each byte that needs one.
var jsonEscapes = func() (table [256]byte) {
	for c := range 0x20 {
		table[c] = 'u'
	}
	table['"'], table['\\'], table['\n'], table['\r'], table['\t'] = '"', '\\', 'n', 'r', 't'
	return table
}()

func appendJSONString(buf, text []byte) []byte {
	const hexDigits = "0123456789abcdef"
	buf = append(buf, '"')
	start := 0
	for i, c := range text {
		escape := jsonEscapes[c]
		if escape == 0 {
			continue
		}
		buf = append(append(buf, text[start:i]...), '\\', escape)
		if escape == 'u' {
			buf = append(buf, '0', '0', hexDigits[c>>4], hexDigits[c&15])
		}
		start = i + 1
	}
	return append(append(buf, text[start:]...), '"')
}
