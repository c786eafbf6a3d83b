package dialects

import (
	"context"
	"database/sql"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
)

// Partial rows come back as one JSON document, since a UNION of thousands of arms is too slow.
var mysqlMerging = dialect.Merging{
	Carry:   mysqlCarry,
	Table:   mysqlPartialTable,
	Average: "(SUM(%s) / SUM(%s))",
	Alike:   mysqlAlike,
	Respell: mysqlRespell,
	// A temporary table widens or narrows integers.
	Never: "RAND() < 0",
}

// mysqlSession is the facts of a connection that decide what can be carried.
type mysqlSession struct {
	version, mode, zone string
	// quotientDigits is how many digits a division adds to the scale.
	quotientDigits, packet int64
}

// The subquery fails on a server without JSON_TABLE, and is 0 on one that misreads its null.
const mysqlSessionFacts = `VERSION(), @@sql_mode, IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone),
  @@div_precision_increment, @@max_allowed_packet,
  (SELECT v IS NULL FROM JSON_TABLE('[[null]]', '$[*]' COLUMNS (v VARCHAR(4) PATH '$[0]')) splitsql_test)`

// mysqlCarry asks for the types of the operands, and then for those of the aggregates with every collation.
func mysqlCarry(ctx context.Context, c dialect.Conn, partials *dialect.Partials) (dialect.Carriage, error) {
	values := make([]mysqlValue, len(partials.Values))
	var operands, aggregates []dialect.SQL
	var session mysqlSession
	var readsNull bool
	dest := []any{&session.version, &session.mode, &session.zone, &session.quotientDigits, &session.packet, &readsNull}
	facts := []dialect.SQL{dialect.Text(mysqlSessionFacts)}
	for i, p := range partials.Values {
		if values[i].Partial = p; p.Operand == nil {
			aggregates = append(aggregates, p.Value)
			continue
		}
		operands = append(operands, p.Operand)
		facts = append(facts, dialect.Format("COLLATION(MAX(%s)), COERCIBILITY(MAX(%s))", p.Operand, p.Operand))
		dest = append(dest, &values[i].collation, &values[i].coercibility)
	}
	overNoRows := func(list ...dialect.SQL) dialect.Statement {
		return mysqlGrammar.Render(dialect.Join(" ", partials.With, dialect.Format("SELECT %s FROM %s WHERE 1 = 0", dialect.Join(", ", list...), partials.From)))
	}
	var operandTypes, aggregateTypes []*sql.ColumnType
	var err error
	if len(operands) > 0 {
		if operandTypes, err = dialect.ColumnTypes(ctx, c, overNoRows(operands...)); err != nil {
			return dialect.Carriage{}, err
		}
	}
	err = dialect.EachRow(ctx, c, overNoRows(slices.Concat(facts, aggregates)...), func(rows *sql.Rows) error {
		types, err := rows.ColumnTypes()
		if err != nil {
			return err
		}
		for aggregateTypes = types[len(dest):]; len(dest) < len(types); {
			dest = append(dest, new(any))
		}
		return rows.Scan(dest...)
	})
	if err != nil {
		return dialect.Carriage{}, err
	} else if !readsNull {
		return dialect.Carriage{}, dialect.Obstacle("this server's JSON_TABLE cannot take partial totals back; upgrade it")
	}

	// The document is sent as hexadecimal digits, and drivers have a limit of their own.
	const driverLimit, share = 64 << 20, 4
	carriage := dialect.Carriage{MostBytes: min(session.packet, driverLimit) / share}
	for i := range values {
		if v := &values[i]; v.Operand != nil {
			v.ColumnType, operandTypes = operandTypes[0], operandTypes[1:]
		} else {
			v.ColumnType, aggregateTypes = aggregateTypes[0], aggregateTypes[1:]
		}
	}
	for _, v := range values {
		carrier, err := v.carrier(&session, values)
		if err != nil {
			return dialect.Carriage{}, err
		}
		carriage.Carriers = append(carriage.Carriers, carrier)
	}
	return carriage, nil
}

// mysqlPartialTable lets JSON_TABLE give each column its type and collation. A value that does not fit is an error.
func mysqlPartialTable(partials *dialect.Partials, carriers []dialect.Carrier, rows [][]string) dialect.SQL {
	longest := make([]int, len(carriers))
	document := []byte{'['}
	for n, row := range rows {
		if n > 0 {
			document = append(document, ',')
		}
		for i, v := range row {
			if v == "" {
				v = "null"
			}
			document = append(append(document, "[,"[min(i, 1)]), v...)
			longest[i] = max(longest[i], len(v))
		}
		document = append(document, ']')
	}
	columns, list := make([]string, len(carriers)), make([]string, len(carriers))
	for i, carrier := range carriers {
		name, declared := partials.Values[i].Name, carrier.Type
		if list[i] = name; declared == mysqlHexType {
			list[i] = "UNHEX(" + name + ") AS " + name
		}
		declared = strings.Replace(declared, "(n)", "("+strconv.Itoa(max(longest[i], 1))+")", 1)
		columns[i] = fmt.Sprintf("%s %s PATH '$[%d]' ERROR ON ERROR", name, declared, i)
	}
	return dialect.Format("(SELECT %s FROM JSON_TABLE(CONVERT(UNHEX(%s) USING utf8mb4), '$[*]' COLUMNS (%s)) splitsql_json) %s",
		dialect.Text(strings.Join(list, ", ")), dialect.Bind(hex.EncodeToString(append(document, ']'))),
		dialect.Text(strings.Join(columns, ", ")), dialect.Text(partials.Alias))
}

// mysqlFamily groups the types whose values a driver gives in the same way.
func mysqlFamily(t *sql.ColumnType) string {
	switch name := t.DatabaseTypeName(); {
	case strings.HasSuffix(name, "INT"), name == "YEAR", name == "BOOLEAN":
		return "INT"
	case strings.HasSuffix(name, "CHAR"), strings.HasSuffix(name, "TEXT"), name == "ENUM", name == "SET":
		return "TEXT"
	case strings.HasSuffix(name, "BINARY"), strings.HasSuffix(name, "BLOB"):
		return "BINARY"
	case name == "TIMESTAMP":
		return "DATETIME"
	default:
		return name
	}
}

func mysqlAlike(plain, merged *sql.ColumnType) bool {
	_, plainScale, _ := plain.DecimalSize()
	_, scale, _ := merged.DecimalSize()
	return mysqlFamily(plain) == mysqlFamily(merged) && plainScale == scale &&
		(merged.DatabaseTypeName() != "BOOLEAN" || plain.DatabaseTypeName() == "BOOLEAN")
}

// mysqlRespell gives an integer the Go type that goes with the plain column's.
func mysqlRespell(v any, plain *sql.ColumnType) any {
	name := plain.DatabaseTypeName()
	// Some versions of the driver give a uint64 for this type alone.
	if u, ok := v.(uint64); ok && u <= math.MaxInt64 && name != "UNSIGNED BIGINT" {
		v = int64(u)
	}
	if n, ok := v.(int64); ok && name == "BOOLEAN" {
		return n != 0
	}
	return v
}
