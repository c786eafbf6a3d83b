package tabular

import (
	"bytes"
	"strconv"
)

// What a byte means in a CSV cell.
const (
	special = 1 << iota // needs quotes in any file
	comma
	tab
	semicolon
	mayLeadIntoFormula // at the start of a cell
)

var csvBytes = [256]uint8{
	',': comma, '"': special, ';': semicolon,
	'\n': special | mayLeadIntoFormula, '\r': special | mayLeadIntoFormula, '\t': tab | mayLeadIntoFormula,
	'=': mayLeadIntoFormula, '+': mayLeadIntoFormula, '-': mayLeadIntoFormula, '@': mayLeadIntoFormula,
	' ': mayLeadIntoFormula, 0xEF: mayLeadIntoFormula,
}

// delimiting returns the byte between cells, and the kinds of byte that put a cell in quotes.
func (e Encoding) delimiting() (separator byte, quoted uint8) {
	separator, quoted = ',', special|comma
	if e.Format == TSV {
		separator, quoted = '\t', special|tab
	}
	if e.Spreadsheet { // which of these splits a cell depends on the locale
		quoted |= comma | tab | semicolon
	}
	return separator, quoted
}

func (e *textEncoder) addCSVHeader() {
	if e.encoding.Spreadsheet {
		e.buf = append(e.buf, "\uFEFF"...)
	}
	row := make([]Value, len(e.columns))
	for i, c := range e.columns {
		row[i] = Value{class: classText, b: []byte(c.Name)}
	}
	e.addCSV(row)
}

// addCSV follows PostgreSQL's COPY: NULL is nothing, and the empty string is "".
func (e *textEncoder) addCSV(row []Value) {
	buf := e.buf
	for i := range row {
		if i > 0 {
			buf = append(buf, e.separator)
		}
		switch v := &row[i]; {
		case v.class == classCell, v.class == classText && e.columns[i].Type == Decimal:
			buf = append(buf, v.b...)
		case v.class == classText:
			buf = e.appendCell(buf, v.b)
		case v.class == classInt:
			buf = strconv.AppendInt(buf, v.n, 10)
		case v.class == classTime && e.columns[i].Type == Date:
			buf = e.dates.append(buf, v)
		default:
			buf = v.appendText(buf, e.columns[i].Type)
		}
	}
	buf = append(buf, '\n')
	e.buf = buf
}

func (e *textEncoder) appendCell(buf, text []byte) []byte {
	// Unquoted, \. on a line of its own ends the data for COPY.
	if len(text) == 0 || string(text) == `\.` {
		return appendQuoted(append(buf, '"'), text)
	}
	if csvBytes[text[0]]&mayLeadIntoFormula != 0 && isFormula(text) {
		if e.encoding.Spreadsheet {
			return appendQuoted(append(buf, '"', '\''), text)
		}
		e.tally.Formulas++
	}
	var seen uint8
	rest := text
	for ; len(rest) >= 4; rest = rest[4:] {
		seen |= csvBytes[rest[0]] | csvBytes[rest[1]] | csvBytes[rest[2]] | csvBytes[rest[3]]
	}
	for _, c := range rest {
		seen |= csvBytes[c]
	}
	if seen&e.quoted != 0 {
		return appendQuoted(append(buf, '"'), text)
	}
	return append(buf, text...)
}

// appendQuoted appends text with its quotes doubled, and the closing quote.
func appendQuoted(buf, text []byte) []byte {
	for {
		i := bytes.IndexByte(text, '"')
		if i < 0 {
			return append(append(buf, text...), '"')
		}
		buf, text = append(append(buf, text[:i+1]...), '"'), text[i+1:]
	}
}

// isFormula reports whether a spreadsheet might evaluate text, which is not empty. Some skip
// leading space first, and some take the full-width signs for the plain ones.
func isFormula(text []byte) bool {
	if text[0] == '\t' || text[0] == '\r' {
		return true
	}
	text = bytes.TrimLeft(text, " \t\r\n")
	if len(text) == 0 {
		return false
	}
	switch text[0] {
	case '=', '+', '@':
		return true
	case '-':
		return !isUnsignedNumber(text[1:])
	}
	switch string(text[:min(3, len(text))]) {
	case "＝", "＋", "－", "＠":
		return true
	}
	return false
}

// isUnsignedNumber reports whether s is digits, with at most one point between them.
func isUnsignedNumber(s []byte) bool {
	point := false
	for i, c := range s {
		if c == '.' && !point && i > 0 && i < len(s)-1 {
			point = true
		} else if c < '0' || c > '9' {
			return false
		}
	}
	return len(s) > 0
}
