package property

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"

	"github.com/splitsql/splitsql/internal/testdb"
)

// column is a column of the table t, and the SQL literals that it may hold.
type column struct {
	name, sqlType string
	values        []string
	nullable      bool
}

// table has the columns a, b and c, whose types vary, and n, which numbers its rows.
type table struct {
	columns []column
	// index lists column names, each with DESC if it descends.
	index []string
	// constraint is PRIMARY, UNIQUE or empty.
	constraint string
	// numbered is true if n is the primary key, which some databases append to the index.
	numbered bool
	rows     [][]string
}

var caseBlind = map[testdb.Kind]string{
	testdb.Postgres:  "text COLLATE blind",
	testdb.MariaDB:   "varchar(8) COLLATE utf8mb4_general_ci",
	testdb.MySQL:     "varchar(8) COLLATE utf8mb4_0900_ai_ci",
	testdb.SQLite:    "text COLLATE NOCASE",
	testdb.SQLServer: "varchar(8) COLLATE Latin1_General_CI_AS",
}

func drawTable(t *rapid.T, kind testdb.Kind) *table {
	types := []column{
		{sqlType: "int", values: []string{"0", "1", "2", "-1"}},
		{sqlType: "bigint", values: []string{"1", "100000000000000000", "-9223372036854775807", "9223372036854775807"}},
		{sqlType: caseBlind[kind], values: []string{"'a'", "'A'", "'b'", "'B'", "''", "'c'"}},
		{sqlType: "date", values: []string{"'2024-02-29'", "'1999-12-31'", "'2024-03-01'"}},
		{sqlType: "decimal(6,2)", values: []string{"1.5", "-0.01", "10"}},
		{sqlType: "double precision", values: []string{"0.1", "1e300", "-2"}},
	}
	if kind.IsMySQL() {
		types = append(types, column{sqlType: "enum('z','y','x')", values: []string{"'x'", "'y'", "'z'"}})
	}
	tab := &table{constraint: pick(t, "constraint", "PRIMARY", "UNIQUE", "", "")}
	tab.numbered = tab.constraint != "PRIMARY" && flip(t, "numbered")
	for _, name := range []string{"a", "b", "c"} {
		c := pick(t, "type", types...)
		c.name, c.nullable = name, tab.constraint != "PRIMARY" && flip(t, "nullable")
		tab.columns = append(tab.columns, c)
	}
	tab.drawIndex(t, rapid.Permutation([]string{"a", "b", "c", "n"}).Draw(t, "index")[:rapid.IntRange(1, 4).Draw(t, "length")], kind)
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "data"), 0))
	tab.fill(kind, pick(t, "rows", 30, 12, 60, 1, 0), func(_ int, c column) string {
		if c.nullable && random.IntN(4) == 0 {
			return "NULL"
		}
		return c.values[random.IntN(len(c.values))]
	})
	return tab
}

// drawLargeTable has an index with an integer b that runs evenly for a while, then leaps or
// changes pace, so that bounds are guessed, and guessed wrongly.
func drawLargeTable(t *rapid.T, kind testdb.Kind) *table {
	tab := &table{constraint: pick(t, "constraint", "PRIMARY", "UNIQUE", ""), columns: []column{
		pick(t, "a", column{sqlType: "int", values: []string{"1", "2", "7"}}, column{sqlType: caseBlind[kind], values: []string{"'a'", "'A'", "'b'"}}),
		{name: "b", sqlType: "bigint", values: []string{"0", "500", "-70000"}},
		{name: "c", sqlType: "int", values: []string{"0", "1", "2"}},
	}}
	tab.columns[0].name, tab.numbered = "a", tab.constraint == ""
	limit := int64(math.MaxInt64)
	if flip(t, "narrow") {
		tab.columns[1].sqlType, limit = "int", math.MaxInt32
	}
	tab.drawIndex(t, pick(t, "index", []string{"b"}, []string{"a", "b"}, []string{"b", "c"}, []string{"c", "b", "a"}), kind)
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "data"), 0))
	at, step := pick(t, "start", 0, -limit, limit-3000), int64(1)
	tab.fill(kind, 3000, func(_ int, c column) string {
		if c.name != "b" {
			return c.values[random.IntN(len(c.values))]
		}
		if random.IntN(500) == 0 {
			at, step = random.Int64N(limit)-random.Int64N(limit), 1<<random.IntN(12)
		}
		if at <= limit-step {
			at += step * int64(random.IntN(2))
		}
		return strconv.FormatInt(at, 10)
	})
	return tab
}

func (tab *table) drawIndex(t *rapid.T, names []string, kind testdb.Kind) {
	for _, name := range names {
		if (tab.constraint != "PRIMARY" || kind != testdb.Postgres) && flip(t, "descending") {
			name += " DESC"
		}
		tab.index = append(tab.index, name)
	}
}

// fill adds up to so many rows, leaving out those that the constraint forbids.
func (tab *table) fill(kind testdb.Kind, rows int, value func(row int, c column) string) {
	seen := map[string]bool{}
	for n := range rows {
		var row, key []string
		for _, c := range tab.columns {
			row = append(row, value(n, c))
		}
		row = append(row, strconv.Itoa(n))
		for _, name := range tab.indexed() {
			key = append(key, strings.ToLower(row[strings.Index("abcn", name)]))
		}
		mayRepeat := tab.constraint == "" || slices.Contains(key, "null") && kind != testdb.SQLServer
		if id := strings.Join(key, ","); mayRepeat || !seen[id] {
			seen[id], tab.rows = true, append(tab.rows, row)
		}
	}
}

func (tab *table) indexed() (names []string) {
	for _, entry := range tab.index {
		names = append(names, entry[:1])
	}
	return names
}

// statements replace the table t.
func (tab *table) statements() []string {
	var parts []string
	for _, c := range tab.columns {
		parts = append(parts, c.name+" "+c.sqlType+map[bool]string{true: " NULL", false: " NOT NULL"}[c.nullable])
	}
	parts = append(parts, "n int NOT NULL")
	index := "(" + strings.Join(tab.index, ", ") + ")"
	if tab.constraint == "PRIMARY" {
		parts = append(parts, "PRIMARY KEY "+index)
	} else if tab.numbered {
		parts = append(parts, "PRIMARY KEY (n)")
	}
	all := []string{"DROP TABLE IF EXISTS t", "CREATE TABLE t (" + strings.Join(parts, ", ") + ")"}
	if tab.constraint != "PRIMARY" {
		all = append(all, fmt.Sprintf("CREATE %s INDEX i ON t %s", tab.constraint, index))
	}
	for rows := range slices.Chunk(tab.rows, 1000) {
		var tuples []string
		for _, row := range rows {
			tuples = append(tuples, "("+strings.Join(row, ", ")+")")
		}
		all = append(all, "INSERT INTO t VALUES "+strings.Join(tuples, ", "))
	}
	return all
}

func pick[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func flip(t *rapid.T, label string) bool { return rapid.Bool().Draw(t, label) }
