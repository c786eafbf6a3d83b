package dialects

import (
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/splitsql/splitsql/internal/dialect"
)

// mysqlValue is a column of a partial result, with what the server says of its type.
type mysqlValue struct {
	dialect.Partial
	*sql.ColumnType
	collation    string
	coercibility int
	// late is true if Value is read once for each group.
	late bool
}

const (
	// mysqlHexType holds a binary string. In a Carrier's Type, (n) stands for the longest value.
	mysqlHexType = "VARCHAR(n) CHARACTER SET ascii"
	// A sort may look at only the start of a longer string, which depends on its plan and type.
	mysqlLongestCarried = 255
	mysqlMostDigits     = 65
	mysqlMostScale      = 30
	// A division works in words of so many digits.
	mysqlWordDigits = 9
)

// The coercibility of an expression with COLLATE, of a column, and of a number or MariaDB's UUID and INET6.
const mysqlExplicit, mysqlImplicit, mysqlNumeric = 0, 2, 5

func (v *mysqlValue) carrier(session *mysqlSession, all []mysqlValue) (dialect.Carrier, error) {
	name, family := v.DatabaseTypeName(), mysqlFamily(v.ColumnType)
	// MySQL works out an expression for every row, unless it has an aggregate. IF would hide ZEROFILL or a rank.
	if v.Column && !isMariaDB(session.version) && (family == "DATE" || family == "DATETIME" || strings.HasSuffix(name, "CHAR") || name == "INT" || name == "BIGINT") {
		v.Value, v.late = dialect.Format("IF(COUNT(*), %s, NULL)", v.Value), true
	}
	c := dialect.Carrier{Export: dialect.Format("CAST(%s AS BINARY)", v.Value), Combine: strings.ToUpper(v.Function) + "(%s)"}
	precision, scale, _ := v.DecimalSize()
	c.HidesDigits = scale >= session.quotientDigits
	var err error
	switch {
	case v.Function == "count":
		c.Type, c.Encode, c.Combine = "BIGINT", encodeDigits(mysqlMostDigits), "CAST(COALESCE(SUM(%s), 0) AS SIGNED)"
	case strings.HasPrefix(v.Function, "bit_") && family != "INT":
		err = dialect.Obstacle(v.Function + "() of binary strings is not merged; apply it to integers")
	case family == "INT":
		v.integer(&c)
	case family == "DECIMAL" && scale < mysqlMostScale:
		c.Type, c.Encode = fmt.Sprintf("DECIMAL(%d,%d)", min(precision+1, mysqlMostDigits), scale), encodeDigits(min(precision+1, mysqlMostDigits)-scale)
		if c.Exact = true; v.Function == "sum" {
			// The cast would hide an overflow, so the sums must leave room for any number of chunks.
			const room = 9
			c.Combine = fmt.Sprintf("CAST(SUM(%%s) AS DECIMAL(%d,%d))", min(precision, mysqlMostDigits), scale)
			c.Encode, c.HidesInAverage = encodeDigits(min(precision, mysqlMostDigits)-scale-room), scale+session.quotientDigits > mysqlWordDigits
		}
	case (family == "FLOAT" || family == "DOUBLE") && scale == math.MaxInt64:
		c.Export, c.Type, c.Encode, c.Float, c.HidesDigits = dialect.Format("(%s) * 1e0", v.Value), family, encodeDouble, true, false
		if family == "FLOAT" { // which MySQL may widen on its way through a temporary table
			c.Combine = "CAST(" + c.Combine + " AS FLOAT)"
		}
	case name == "TIMESTAMP" && !mysqlSteadyZone.MatchString(session.zone):
		err = dialect.Obstacle("a TIMESTAMP would not come back unchanged when clocks go back in the time zone " + session.zone + "; set the session's time zone to UTC")
	case family == "DATE":
		c.Type, c.Encode = family, encodeDate
	case family == "DATETIME":
		c.Type, c.Encode = fmt.Sprintf("DATETIME(%d)", scale), encodeDate
	case family == "TIME":
		c.Type, c.Encode = fmt.Sprintf("TIME(%d)", scale), encodeString
	case family == "BINARY":
		c.Type, c.Encode, c.Opaque = mysqlHexType, encodeBinary, "a binary string"
	case family == "TEXT":
		err = v.text(&c, session, all)
	default:
		err = dialect.Obstacle("a value of the type " + name + " is not proven to come back unchanged; cast it to another, with a scale under 30 if it has one")
	}
	c.Export = v.grouped(c.Export, session)
	return c, err
}

func (v *mysqlValue) integer(c *dialect.Carrier) {
	c.Type, c.Encode, c.HidesDigits = "BIGINT", encodeDigits(mysqlMostDigits), false
	switch name := v.DatabaseTypeName(); {
	case name == "YEAR":
		// Beside a YEAR, a number of two digits means a year of four.
		c.Export, c.Type, c.Opaque = dialect.Format("CAST((%s) + 0 AS BINARY)", v.Value), "BIGINT UNSIGNED", "a YEAR"
		if !v.Column && v.Function == "" {
			c.Opaque, c.Incomparable = "", true
		}
	case strings.HasPrefix(name, "UNSIGNED"):
		c.Type = "BIGINT UNSIGNED"
	}
}

func (v *mysqlValue) text(c *dialect.Carrier, session *mysqlSession, all []mysqlValue) error {
	m := mysqlNamePattern.FindStringSubmatch(v.collation)
	name := v.DatabaseTypeName()
	listed := name == "ENUM" || name == "SET"
	switch {
	case m == nil || !slices.Contains([]string{"utf8mb4", "utf8mb3", "utf8", "latin1", "ascii"}, m[1]),
		isMariaDB(session.version) && (strings.Contains(v.collation, "_nopad") || strings.Contains(v.collation, "_0900_")):
		return dialect.Obstacle("text of the collation " + v.collation + " is not proven to come back unchanged; convert it to utf8mb4 with its default collation")
	case v.coercibility == mysqlNumeric && name == "CHAR":
		return dialect.Obstacle("a UUID or an address does not sort as its text does; cast it to CHAR")
	case listed && v.Function != "":
		return dialect.Obstacle(v.Function + "() of an " + name + " compares its labels, yet may sort by their places; cast it to CHAR")
	}
	c.Export, c.Encode = dialect.Format("CAST(CONVERT(%s USING utf8mb4) AS BINARY)", v.Value), encodeString
	c.Type = "VARCHAR(n) CHARACTER SET " + m[1] + " COLLATE " + v.collation
	// It comes back with the coercibility of a column, which decides where two collations meet.
	meetsOther := slices.ContainsFunc(all, func(o mysqlValue) bool { return mysqlFamily(o.ColumnType) == "TEXT" && o.collation != v.collation })
	if v.coercibility == mysqlExplicit || v.coercibility != mysqlImplicit && meetsOther {
		c.Opaque = "text with a collation of its own"
	}
	if listed {
		rank := v.grouped(dialect.Format("CAST(CAST(%s AS UNSIGNED) AS BINARY)", v.Value), session)
		c.Opaque, c.Rank = "an "+name, &dialect.Carrier{Export: rank, Type: "BIGINT UNSIGNED", Encode: encodeDigits(mysqlMostDigits)}
	}
	return nil
}

// grouped lets a function of a grouped expression pass ONLY_FULL_GROUP_BY, which sees only columns.
func (v *mysqlValue) grouped(export dialect.SQL, session *mysqlSession) dialect.SQL {
	switch {
	case v.Function != "" || v.late || !strings.Contains(session.mode, "ONLY_FULL_GROUP_BY"):
		return export
	case !isMariaDB(session.version):
		return dialect.Format("ANY_VALUE(%s)", export)
	case v.Column:
		return export
	}
	return dialect.Format("MIN(%s)", export)
}

// encodeDigits takes a number with at most so many digits before its point.
func encodeDigits(most int64) func(any) (string, error) {
	return func(v any) (string, error) {
		digits, _ := v.([]byte)
		whole, _, _ := strings.Cut(strings.TrimPrefix(string(digits), "-"), ".")
		switch {
		case whole == "" || strings.Trim(string(digits), "-.0123456789") != "":
			return "", dialect.Unexpected(v)
		case len(whole) > 1 && whole[0] == '0':
			return "", dialect.Obstacle("a number with ZEROFILL would lose its zeros; add 0 to it")
		case int64(len(whole)) > most:
			return "", dialect.Obstacle("a number is near the limit of its type")
		}
		return `"` + string(digits) + `"`, nil
	}
}

func encodeDouble(v any) (string, error) {
	f, ok := v.(float64)
	if !ok || math.IsInf(f, 0) || math.IsNaN(f) {
		return "", dialect.Unexpected(v)
	}
	return `"` + strconv.FormatFloat(f, 'e', -1, 64) + `"`, nil
}

func encodeDate(v any) (string, error) {
	text, _ := v.([]byte)
	if day, err := time.Parse(time.DateOnly, string(text[:min(len(text), len(time.DateOnly))])); err != nil || day.Year() == 0 {
		return "", dialect.Obstacle("a date that is not in the calendar would not come back unchanged; filter it out")
	} else if strings.Trim(string(text), "-0123456789 :.") != "" {
		return "", dialect.Unexpected(v)
	}
	return `"` + string(text) + `"`, nil
}

const errLongValue = dialect.Obstacle("a grouped value is over 255 bytes long, and a sort may look only at its start; group by a hash of it")

func encodeString(v any) (string, error) {
	text, ok := v.([]byte)
	switch {
	case !ok:
		return "", dialect.Unexpected(v)
	case len(text) > mysqlLongestCarried:
		return "", errLongValue
	case !utf8.Valid(text):
		return "", dialect.Obstacle("a string is not valid Unicode, and would not come back unchanged; group by its HEX()")
	}
	quoted, err := json.Marshal(string(text))
	return string(quoted), err
}

func encodeBinary(v any) (string, error) {
	bytes, ok := v.([]byte)
	if !ok {
		return "", dialect.Unexpected(v)
	} else if len(bytes) > mysqlLongestCarried {
		return "", errLongValue
	}
	return `"` + hex.EncodeToString(bytes) + `"`, nil
}
