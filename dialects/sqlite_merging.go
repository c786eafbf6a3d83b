package dialects

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
)

// Partial rows come back as literals: drivers take quadratic time to bind many parameters.
var sqliteMerging = dialect.Merging{
	Carry:   sqliteCarry,
	Table:   sqlitePartialTable,
	Average: "(total(%s) / sum(%s))",
	// A driver turns text into a time by the declared type.
	Alike:        func(a, b *sql.ColumnType) bool { return a.DatabaseTypeName() == b.DatabaseTypeName() },
	SortsToGroup: true,
	CheapTop:     true,
}

// sqliteCarry asks nothing, as the class of a value shows only in the value.
func sqliteCarry(_ context.Context, _ dialect.Conn, partials *dialect.Partials) (dialect.Carriage, error) {
	// Each literal becomes an instruction or two of the prepared statement.
	carriage := dialect.Carriage{MostBytes: 8 << 20}
	for _, p := range partials.Values {
		c := dialect.Carrier{Export: p.Value, Encode: sqliteLiteral, Combine: p.Function + "(%s)"}
		switch {
		case p.Function == "count":
			c.Combine = "coalesce(sum(%s), 0)"
		case p.Operand == nil:
		case p.Collates && p.Function != "":
			return carriage, dialect.Obstacle("COLLATE in " + p.Function + "() also decides how its result sorts, which is not merged; declare it on the column")
		default:
			c.Export = dialect.Format("CASE typeof(%s) WHEN 'text' THEN 't' || hex(%s) WHEN 'blob' THEN 'b' || hex(%s) ELSE %s END", p.Value, p.Value, p.Value, p.Value)
			// A column of a compound query may lose the affinity by which it converts what it is compared with.
			if c.Incomparable = p.Function == ""; p.Collates {
				c.Opaque = "text with a collation of its own"
			}
		}
		carriage.Carriers = append(carriage.Carriers, c)
	}
	return carriage, nil
}

// sqlitePartialTable puts the rows between two arms that have none. A compound query takes its
// collations from the first arm, and its declared types from the last.
func sqlitePartialTable(partials *dialect.Partials, _ []dialect.Carrier, rows [][]string) dialect.SQL {
	list := make([]dialect.SQL, len(partials.Values))
	for i, p := range partials.Values {
		if list[i] = dialect.Text("NULL AS " + p.Name); p.Operand != nil {
			list[i] = dialect.Format("%s AS "+p.Name, p.Operand)
		}
	}
	var values strings.Builder
	for n, row := range rows {
		values.WriteString([]string{" UNION ALL SELECT * FROM (VALUES ", ", "}[min(n, 1)])
		for i, v := range row {
			values.WriteByte("(,"[min(i, 1)])
			values.WriteString(cmp.Or(v, "NULL"))
		}
		values.WriteByte(')')
	}
	if len(rows) > 0 {
		values.WriteByte(')')
	}
	typed := dialect.Format("SELECT %s FROM %s WHERE 0", dialect.Join(", ", list...), partials.From)
	return dialect.Format("(%s%s UNION ALL %s) "+partials.Alias, typed, dialect.Text(values.String()), typed)
}

func sqliteLiteral(v any) (string, error) {
	switch v := v.(type) {
	case int64:
		return strconv.FormatInt(v, 10), nil
	case float64:
		return sqliteReal(v), nil
	case string:
		if v == "" || strings.Trim(v[1:], "0123456789ABCDEF") != "" {
			break
		} else if v[0] == 'b' {
			return "X'" + v[1:] + "'", nil
		}
		return "+CAST(X'" + v[1:] + "' AS TEXT)", nil // the sign takes away the cast's affinity
	}
	return "", dialect.Unexpected(v)
}

// sqliteReal spells a float as an integer times powers of two, since SQLite may misread the last
// of its decimal digits.
func sqliteReal(f float64) string {
	const fractionBits, mostShift = 53, 62
	sign := ""
	if math.Signbit(f) {
		sign, f = "-", -f
	}
	if f == 0 {
		return sign + "0.0"
	} else if math.IsInf(f, 0) {
		return sign + "9e999"
	}
	fraction, exponent := math.Frexp(f)
	whole := uint64(math.Ldexp(fraction, fractionBits))
	zeros := bits.TrailingZeros64(whole)
	text, op := sign+strconv.FormatUint(whole>>zeros, 10)+"*1.0", "*"
	if exponent += zeros - fractionBits; exponent < 0 {
		op, exponent = "/", -exponent
	}
	for ; exponent > 0; exponent -= mostShift {
		text += op + strconv.FormatUint(1<<min(exponent, mostShift), 10)
	}
	return text
}
