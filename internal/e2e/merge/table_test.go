package merge

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"

	"github.com/splitsql/splitsql/internal/testdb"
)

// class is what a query may do with a column.
type class int

const (
	number class = iota // it can be added up exactly
	text
	date
	other // it is only grouped, counted, sorted and compared
)

type column struct {
	name, declared string
	class          class
	// values are literals, with | between them.
	values string
}

// Sums of the floats in q are exact in any order.
var mysqlColumns = []column{
	{"i", "int", number, "0|1|2|3|-7|2147483647|-2147483648"},
	{"u", "bigint unsigned", number, "0|1|5|18446744073709551615|9223372036854775808"},
	{"b", "bigint", number, "1|-1|4|9223372036854775807|-9223372036854775808"},
	{"us", "smallint unsigned", number, "0|3|65535"},
	{"flag", "tinyint(1)", number, "0|1|2"},
	{"m", "decimal(15,2)", number, "0|1.10|2.25|-4.50|0.01|9999999999999.99|3.33"},
	{"w", "decimal(40,10)", number, "0.0000000001|1|-2.5|123456789012345678901234567890.0123456789"},
	{"q", "double", number, "0.25|-1.5|1024|0|3"},
	{"f", "float", other, "0.1|1.2345678|3e38|-1e-38|0"},
	{"d", "double", other, "0.1|-1.2345678901234567e-100|1.7976931348623157e308|5e-324|0.30000000000000004"},
	{"g", "varchar(10) COLLATE utf8mb4_general_ci", text, "'a'|'A'|'a '|'b'|'B'|''|'null'|'c'"},
	{"s", "varchar(20) COLLATE utf8mb4_bin", text, `'x'|'X'|'it''s'|'"q"'|'😀'|'é'|_utf8mb4 X'5c'|_utf8mb4 X'610062'|_utf8mb4 X'0a'|'<&>'|'1e3'|'true'`},
	{"l", "char(4) CHARACTER SET latin1 COLLATE latin1_german1_ci", text, "'ä'|'o'|'ß'|'€'|''|'z'"},
	{"tx", "text", text, "'one'|'two'|''|'three'"},
	{"e", "enum('small','medium','large','')", other, "'small'|'medium'|'large'|''"},
	{"st", "set('z','a')", other, "'z'|'a'|'z,a'|''"},
	{"vb", "varbinary(4)", other, "X''|X'00'|X'ff'|X'6100'|X'61'"},
	{"day", "date", date, "'2026-01-01'|'2026-01-02'|'2024-02-29'|'9999-12-31'|'1000-01-01'"},
	{"at", "datetime(3)", date, "'2026-01-01 00:00:00'|'2026-01-01 10:00:00.120'|'2026-03-29 02:30:00.999'"},
	{"ts", "timestamp NULL", date, "'2026-01-01 00:00:00'|'2026-10-25 02:30:00'|'1970-01-02 00:00:01'"},
	{"tm", "time(2)", other, "'00:00:00'|'-838:59:59'|'100:00:00.25'|'-00:00:00.01'"},
	{"y", "year", other, "0|1901|2026|2155"},
	{"bits", "bit(9)", other, "0|1|256"},
	{"z", "int(5) zerofill", other, "0|12|123456"},
}

var sqliteColumns = []column{
	{"i", "int", number, "0|1|2|3|-7|2147483647"},
	{"b", "bigint", number, "1|4|9007199254740993|4611686018427387904"},
	{"m", "decimal(15,2)", number, "0|1.25|2|-4.5|100"},
	{"q", "real", number, "0.25|-1.5|1024|0|3"},
	{"n", "", number, "1|2|2.5|'3'|'x'|X'34'"},
	{"d", "real", other, "0.1|-1.2345678901234567e-100|1.7976931348623157e308|5e-324|0.30000000000000004|9e999|-9e999"},
	{"a", "", other, "1|'1'|X'31'|X''|''|2.5|-9223372036854775808|'2026-01-01'"},
	{"g", "text COLLATE NOCASE", text, "'a'|'A'|'b'|'B'|''|'c'|'5'|'10'"},
	{"r", "varchar(9) COLLATE RTRIM", text, "'a'|'a '|'b'"},
	{"s", "text", text, "'x'|'X'|'it''s'|'😀'|'5'|'10'|CAST(X'ff' AS TEXT)"},
	{"flag", "boolean", other, "0|1"},
	{"day", "date", date, "'2026-01-01'|'2026-01-02'|'2024-02-29'|'soon'"},
	{"at", "datetime", date, "'2026-01-01 00:00:00'|'2026-01-01T10:00:00.120+02:00'|1767225600"},
}

// table is t, whose key is id or (part, id). Its column k refers to the table dim.
type table struct {
	kind    testdb.Kind
	columns []column
	// indexed is true if it has an index beside its key.
	indexed bool
	// statements make t, and the view v over it.
	statements []string
}

func drawTable(t *rapid.T, kind testdb.Kind) *table {
	all := mysqlColumns
	if kind == testdb.SQLite {
		all = sqliteColumns
	}
	tab := &table{kind: kind, columns: append([]column{all[0]}, rapid.Permutation(all[1:]).Draw(t, "columns")[:6]...)}
	definitions := []string{"id int NOT NULL", "part int NOT NULL", "k int"}
	for _, c := range tab.columns {
		definitions = append(definitions, c.name+" "+c.declared)
	}
	definitions = append(definitions, pick(t, "key", "PRIMARY KEY (id)", "PRIMARY KEY (part, id)"))
	tab.statements = []string{"DROP TABLE IF EXISTS t", "CREATE TABLE t (" + strings.Join(definitions, ", ") + ")"}
	if c := pick(t, "indexed", tab.columns...); oneIn(t, 4, "index") && c.declared != "text" {
		tab.indexed, tab.statements = true, append(tab.statements, "CREATE INDEX t_index ON t ("+c.name+")")
	}
	var rows []string
	for id := range pick(t, "rows", 25, 12, 40, 1, 0) {
		row := []string{fmt.Sprint(id * 3), fmt.Sprint(id / 7), pick(t, "k", "1", "2", "3", "9", "NULL")}
		for _, c := range tab.columns {
			row = append(row, pick(t, c.name, strings.Split(c.values+"|NULL", "|")...))
		}
		rows = append(rows, "("+strings.Join(row, ", ")+")")
	}
	if len(rows) > 0 {
		tab.statements = append(tab.statements, "INSERT INTO t VALUES "+strings.Join(rows, ", "))
	}
	tab.statements = append(tab.statements, "DROP VIEW IF EXISTS v", "CREATE VIEW v AS SELECT * FROM t WHERE id <> 3")
	return tab
}

// pick draws each value as often as another, where rapid would favour the first.
func pick[T any](t *rapid.T, label string, values ...T) T {
	const mixer = 0x9e3779b97f4a7c15
	return values[(rapid.Uint64().Draw(t, label)*mixer>>32)%uint64(len(values))]
}

func oneIn(t *rapid.T, n int, label string) bool {
	return pick(t, label, append(make([]bool, n-1), true)...)
}
