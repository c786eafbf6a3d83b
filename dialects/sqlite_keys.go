package dialects

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/splitsql/splitsql/internal/dialect"
)

var (
	sqlitePlainType = regexp.MustCompile(`(?i)INT|CHAR|TEXT|CLOB|BLOB`)
	sqliteTimeType  = regexp.MustCompile(`(?i)DATE|TIME|BOOL`)
)

// sqliteForm returns the key form for a declared type, in a database of that encoding. Any column
// can hold any class of value. Drivers turn some text into times, going by the declared type or the
// lack of one, and would bind it back in another spelling. So except under plain types, text is read
// behind a mark.
func sqliteForm(declared, encoding string) *dialect.Form {
	form := &dialect.Form{Name: "value", Decode: decodeSQLite, Max: math.MaxInt64}
	form.Mixed = !sqlitePlainType.MatchString(declared) || sqliteTimeType.MatchString(declared)
	if strings.Contains(strings.ToUpper(declared), "BLOB") {
		form.Scale = blobScale()
	}
	switch {
	case encoding == "UTF-16le":
		carryUTF16(form, binary.LittleEndian)
	case encoding == "UTF-16be":
		carryUTF16(form, binary.BigEndian)
	case form.Mixed:
		markText(form, "", "", func(text string) (any, error) { return text, nil })
	}
	return form
}

// markText has a form select text between two pieces of SQL and behind a mark, and read it with decode.
func markText(form *dialect.Form, before, after string, decode func(string) (any, error)) {
	form.Select = func(column string) string {
		return "CASE typeof(" + column + ") WHEN 'text' THEN 't' || " + before + column + after + " ELSE " + column + " END"
	}
	form.Decode = func(v any) (any, error) {
		if text, ok := v.(string); ok {
			return decode(strings.TrimPrefix(text, "t"))
		}
		return decodeSQLite(v)
	}
}

// rawText starts a key value that holds the bytes of a text in hexadecimal. No UTF-8 has this byte.
const rawText = "\xff"

// carryUTF16 reads text as its bytes. Drivers get it through UTF-8, which alters a lone surrogate,
// U+FFFE and U+FFFF. Such a text goes back as a literal, since a bound blob would be taken for UTF-8.
func carryUTF16(form *dialect.Form, order binary.ByteOrder) {
	markText(form, "hex(CAST(", " AS BLOB))", func(digits string) (any, error) {
		b, err := hex.DecodeString(digits)
		units := make([]uint16, len(b)/2)
		for i := range units {
			units[i] = order.Uint16(b[2*i:])
		}
		runes := utf16.Decode(units)
		// SQLite also takes a byte order mark off the start of a bound text.
		if slices.ContainsFunc(runes, func(r rune) bool { return r == 0xfeff || r >= 0xfffd && r <= 0xffff }) {
			return rawText + digits, err
		}
		return string(runes), err
	})
	form.Compare = func(column, op string, v any) dialect.SQL {
		text, _ := v.(string)
		if b, err := hex.DecodeString(strings.TrimPrefix(text, rawText)); err == nil && strings.HasPrefix(text, rawText) {
			return dialect.Compare(column, op, dialect.Text("+CAST(X'"+hex.EncodeToString(b)+"' AS TEXT)"))
		}
		return dialect.Compare(column, op, dialect.Bind(v))
	}
}

func decodeSQLite(v any) (any, error) {
	switch v.(type) {
	case int64, float64, string:
		return v, nil
	}
	return dialect.DecodeBlob(v)
}
