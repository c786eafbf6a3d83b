package bench

import (
	"context"
	"embed"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/splitsql/splitsql/internal/testdb"
)

//go:embed sql
var scripts embed.FS

// paragraphs returns the parts of a script that end with separator.
func paragraphs(name, separator string) []string {
	text, err := scripts.ReadFile("sql/" + name + ".sql")
	if err != nil {
		panic(err) // the names are constants
	}
	return strings.Split(strings.TrimSuffix(strings.ReplaceAll(string(text), "\r\n", "\n"), separator), separator)
}

// family is what the scripts call a kind of database.
func family(kind testdb.Kind) string {
	return map[testdb.Kind]string{testdb.Postgres: "pg", testdb.MariaDB: "mysql", testdb.MySQL: "mysql", testdb.SQLite: "sqlite"}[kind]
}

// LoadReporting fills an empty database of a server with trade tables of TPC-H's shape, and with
// an application's users and events. The events are those of the last 60 days.
func LoadReporting(ctx context.Context, source testdb.Source) error {
	first, analyze := "postgres", "VACUUM ANALYZE"
	if source.Kind.IsMySQL() {
		first = "mysql"
		analyze = "ANALYZE TABLE users, events, events_archive, events_part, region, nation, supplier, part, partsupp, customer, orders, lineitem"
	}
	return source.Run(ctx, append(append(paragraphs(first, ";\n"), paragraphs("trade", ";\n")...), analyze)...)
}

// Workload is the name of a list of queries.
type Workload string

const (
	// Reporting is what reporting jobs and ORMs send to the tables of LoadReporting.
	Reporting Workload = "reporting"
	// Analytic is star joins, subqueries and shares of a total on the same tables.
	Analytic Workload = "analytic"
	// Totals is totals and top rows of Lineitem.
	Totals Workload = "totals"
)

// Query is one query of a workload.
type Query struct {
	Name, Class, SQL string
	Args             []any
	// Key is Options.Key.
	Key []string
	// Slow is true if it takes too long to be run in every round.
	Slow bool
}

var numbered = regexp.MustCompile(`\$\d+`)

// Queries returns the queries of w as a kind of database spells them.
//
// In a script each is a paragraph under the line
//
//	-- NAME CLASS [pg] [mysql] [sqlite] [slow] [args=a|b] [key=c]
//
// and is for all databases unless that names some. The argument @30d is the time 30 days ago.
func (w Workload) Queries(kind testdb.Kind) (queries []Query) {
	for _, paragraph := range paragraphs(string(w), "\n\n")[1:] {
		header, text, _ := strings.Cut(strings.TrimSpace(paragraph), "\n")
		words := strings.Fields(header)
		q, families := Query{Name: words[1], Class: words[2], SQL: text}, map[string]bool{}
		for _, word := range words[3:] {
			switch name, value, _ := strings.Cut(word, "="); name {
			case "args":
				for arg := range strings.SplitSeq(value, "|") {
					q.Args = append(q.Args, parseArgument(arg))
				}
			case "key":
				q.Key = []string{value}
			case "slow":
				q.Slow = true
			default:
				families[name] = true
			}
		}
		if kind.IsMySQL() {
			q.SQL = numbered.ReplaceAllString(strings.ReplaceAll(q.SQL, `"`, "`"), "?")
		}
		if len(families) == 0 || families[family(kind)] {
			queries = append(queries, q)
		}
	}
	return queries
}

func parseArgument(text string) any {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	} else if text == "@30d" {
		return time.Now().AddDate(0, 0, -30).Truncate(time.Second)
	}
	return text
}

// InList returns a query of Lineitem with n arguments, of which 25 find 100 rows.
func InList(kind testdb.Kind, n int) Query {
	q := Query{Name: fmt.Sprint("in_", n), Class: "list"}
	q.SQL = kind.Rebind("SELECT * FROM lineitem WHERE orderkey IN (?" + strings.Repeat(", ?", n-1) + ")")
	for i := range int64(n) {
		key := 3 * i // between two orders
		if i < 25 {
			key++
		}
		q.Args = append(q.Args, key)
	}
	return q
}
