package dialects

import (
	"encoding/hex"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/splitsql/splitsql/internal/dialect"
)

var (
	mysqlTypePattern   = regexp.MustCompile(`(?s)^(\w+)(?:\((?:(\d+)(?:,(\d+))?|.*)\))?`)
	mysqlMemberPattern = regexp.MustCompile(`(?s)'(?:[^'\\]|''|\\.)*'`)
	mysqlNamePattern   = regexp.MustCompile(`^([a-z0-9]+)_\w+$`)
)

// mysqlType is a column's type as SHOW COLUMNS spells it, such as decimal(15,2).
type mysqlType struct {
	text, base, collation string
	size, scale           int
	maria                 bool
	// computed is true for a column of a view, CTE or derived table.
	computed bool
	// sorted is max_sort_length: the bytes of each value's weights that a sort looks at.
	sorted int
	// shifts is true on MySQL if the session's zone may repeat an hour. Its views and temporary
	// tables pass a TIMESTAMP through local time, and then cannot tell the two hours apart.
	shifts bool
}

func parseMySQLType(text, collation string, maria bool) mysqlType {
	t := mysqlType{text: text, collation: collation, maria: maria, sorted: 1024}
	if m := mysqlTypePattern.FindStringSubmatch(text); m != nil {
		t.base = strings.ToLower(m[1])
		t.size, _ = strconv.Atoi(m[2])
		t.scale, _ = strconv.Atoi(m[3])
	}
	return t
}

func (t mysqlType) column(name string, notNull bool) dialect.Column {
	c := dialect.Column{Name: name, Type: t.text, NotNull: notNull, Form: t.form()}
	if c.Form == nil && t.collation != "" {
		c.Type += " COLLATE " + t.collation
	}
	switch t.base {
	case "date":
		c.Tick = 24 * time.Hour
	case "datetime", "timestamp":
		c.Tick, c.Zoned = dialect.TickOfDigits(t.size), t.base == "timestamp"
	}
	c.Rounding = t.rounding()
	return c
}

func (t mysqlType) rounding() *dialect.Rounding {
	switch t.base {
	case "tinyint", "smallint", "mediumint", "int", "bigint", "year", "bit", "decimal":
		return &dialect.Rounding{Digits: t.scale}
	case "date":
		return &dialect.Rounding{Days: true}
	case "datetime", "timestamp", "time":
		return &dialect.Rounding{Digits: t.size, Ranges: t.base == "time"}
	}
	return nil
}

// width guesses the bytes of a value.
func (t mysqlType) width() int {
	switch {
	case strings.HasSuffix(t.base, "text"), strings.HasSuffix(t.base, "blob"), t.base == "json":
		return 1024
	case strings.HasSuffix(t.base, "char"), strings.HasSuffix(t.base, "binary"):
		return min(t.size, 1024)
	}
	return 8
}

// form returns the key form of the type, or nil. The forms give the same value in the text and
// binary protocols, whatever parseTime, loc and the connection's character set are.
func (t mysqlType) form() *dialect.Form {
	form := &dialect.Form{Name: t.base, Decode: dialect.DecodeText, Scale: t.numbering()}
	asNumber, asText := dialect.Wrapped("", " + 0"), dialect.Wrapped("CAST(CAST(", " AS CHAR) AS BINARY)")
	switch t.base {
	case "tinyint":
		// The driver may take TINYINT(1) for a boolean.
		form = integerForm(math.MaxInt64)
		form.Select = asNumber
	case "smallint", "mediumint", "int", "bigint":
		return integerForm(math.MaxInt64)
	case "bit", "year":
		if t.base == "year" && t.size == 2 {
			return nil // it sorts by the whole year, and compares by two digits
		}
		form.Select, form.Decode = asNumber, dialect.DecodeInteger
	case "enum", "set":
		form.Name, form.Select, form.Decode, form.Compare = t.text, asNumber, dialect.DecodeInteger, t.compareMembers(false)
		if form.Compare == nil {
			return nil
		}
		form.Listed = true
		if !t.maria {
			// Beside a filter k = 'x', MySQL puts 'x' in place of k in an IN, and compares that with the numbers.
			form.CompareFiltered = t.compareMembers(true)
		}
	case "decimal":
		form.Compare = dialect.Converted(fmt.Sprintf("CAST(%%s AS DECIMAL(%d,%d))", t.size, t.scale))
		if t.computed {
			form.Select = asNumber // one that is chosen from a BIT comes as raw bytes
		}
	case "float", "double":
		if t.size > 0 {
			return nil // FLOAT(m,d) compares with a tolerance
		}
		form.Select, form.Decode = dialect.Wrapped("", " + 0e0"), dialect.DecodeAs[float64]
	case "date", "datetime":
		// IS NULL is true of a zero date too, in a view of a NOT NULL column.
		form.Select, form.Compare, form.Null = asText, compareDate(true), "<=> NULL"
		form.CompareCompound = compareDate(false)
	case "time", "uuid", "inet4", "inet6":
		form.Select = asText
	case "timestamp":
		form.Select, form.Compare, form.Blurs = selectTimestamp, compareTimestamp, t.shifts
	case "binary", "varbinary", "char", "varchar":
		return t.stringForm()
	default:
		return nil
	}
	return form
}

// stringForm carries the column's own bytes, as hexadecimal text.
func (t mysqlType) stringForm() *dialect.Form {
	const longestIndexed, weightBytes = 3072, 16
	if t.size > longestIndexed {
		return nil
	}
	form := &dialect.Form{Name: "binary", Decode: decodeHex, Compare: dialect.Converted("UNHEX(%s)"), Scale: t.numbering()}
	if strings.HasSuffix(t.base, "char") {
		m := mysqlNamePattern.FindStringSubmatch(t.collation)
		// Under NO PAD, MariaDB sorts some values unlike it compares them.
		if m == nil || t.maria && (strings.Contains(t.collation, "_nopad") || strings.Contains(t.collation, "_0900_")) {
			return nil
		}
		form.Name, form.Select = "text "+t.collation, dialect.Wrapped("CAST(", " AS BINARY)")
		form.Compare = dialect.Converted("CONVERT(UNHEX(%s) USING " + m[1] + ") COLLATE " + t.collation)
	}
	// A sort looks at the start of each value's weights unless it is told otherwise.
	switch {
	case t.size*weightBytes <= min(t.sorted, 1024):
	case t.maria:
		form.Prefix = "SET STATEMENT max_sort_length = 65536, sort_buffer_size = 4194304 FOR"
	default:
		form.Hint = "/*+ SET_VAR(max_sort_length = 65536) SET_VAR(sort_buffer_size = 4194304) */"
	}
	return form
}

func decodeHex(v any) (any, error) {
	if b, ok := v.([]byte); ok {
		return hex.EncodeToString(b), nil
	}
	return nil, dialect.Unexpected(v)
}

// compareMembers compares an ENUM or SET by number. An index seeks = and IN on these but never >,
// so a range lists its numbers. It returns nil if they would be too many. If spelt, it uses OR for IN.
func (t mysqlType) compareMembers(spelt bool) func(column, op string, v any) dialect.SQL {
	const mostListed = 1024
	highest := int64(len(mysqlMemberPattern.FindAllString(t.text, -1)))
	if t.base == "set" {
		highest = 1<<min(highest, 32) - 1
	}
	if highest == 0 || highest > mostListed {
		return nil
	}
	return func(column, op string, v any) dialect.SQL {
		bound, _ := v.(int64)
		var numbers []string
		for n := range highest + 1 {
			if n < bound && op[0] == '<' || n > bound && op[0] == '>' || n == bound && strings.HasSuffix(op, "=") {
				numbers = append(numbers, strconv.FormatInt(n, 10))
			}
		}
		if len(numbers) == 0 {
			return dialect.Or()
		}
		// A list of one makes the column a constant, which the server then sorts by. MariaDB drops a
		// repeated number, and MySQL does not seek one that is out of range.
		if len(numbers) == 1 && op != "=" {
			if numbers = append(numbers, numbers[0]); t.maria {
				numbers[1] = strconv.FormatInt(highest+1, 10)
			}
		}
		if spelt {
			return dialect.Text("(" + column + " = " + strings.Join(numbers, " OR "+column+" = ") + ")")
		}
		return dialect.Text(column + " IN (" + strings.Join(numbers, ", ") + ")")
	}
}
