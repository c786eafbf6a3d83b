package sqlserver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"testing"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/sqlc-dev/teesql/parser"

	"github.com/splitsql/splitsql/internal/golden"
	"github.com/splitsql/splitsql/internal/testdb"
)

// standIn is a connector and a driver. It holds the real driver as a wrapper would, so that the
// dialect and the style of placeholders are detected. It never calls it.
type standIn struct {
	inner driver.Driver
	marks bool
	t     *testing.T
	data  *testdb.DB
	// intercept may answer a statement first, with SQL for SQLite or an error.
	intercept func(text string) (string, error)

	mu   sync.Mutex
	seen map[string]bool
	// log has each distinct statement, with the arguments of its first use.
	log strings.Builder
}

// newStandIn has the table orders, and acts as the driver of that name: sqlserver or mssql.
func newStandIn(t *testing.T, driverName string) (*standIn, *sql.DB) {
	unused, err := sql.Open(driverName, "")
	must(t, err)
	s := &standIn{inner: unused.Driver(), marks: driverName == "mssql", t: t, data: testdb.New(t, testdb.SQLite), seen: map[string]bool{}}
	must(t, unused.Close())
	s.data.Exec(t, "CREATE TABLE orders (shop int NOT NULL, id bigint NOT NULL, agent int, PRIMARY KEY (shop, id))")
	s.data.Exec(t, "INSERT INTO orders SELECT i / 5, i, NULLIF(i % 3, 0) FROM "+testdb.SQLite.Series(12))
	pool := sql.OpenDB(s)
	t.Cleanup(func() { must(t, pool.Close()) })
	return s, pool
}

func (s *standIn) Driver() driver.Driver                        { return s }
func (s *standIn) Open(string) (driver.Conn, error)             { return conn{s}, nil }
func (s *standIn) Connect(context.Context) (driver.Conn, error) { return conn{s}, nil }

// catalogColumn is a row of the query on sys.columns.
func catalogColumn(name, sqlType string, length, nullable int) string {
	return fmt.Sprintf(`SELECT '%s' AS name, '%s' AS type, 'Latin1_General_CI_AS' AS collation_name, %d AS max_length, 15 AS precision, 2 AS scale,
		%d AS nullable, 0 AS masked, NULL AS encryption_type, 'U' AS kind, NULL AS definition, 12 AS row_count`, name, sqlType, length, nullable)
}

// answers has SQL for SQLite, by a part of the statement that it stands for.
var answers = map[string]string{
	"sys.objects o": catalogColumn("shop", "int", 4, 0) + " UNION ALL " + catalogColumn("id", "bigint", 8, 0) + " UNION ALL " + catalogColumn("agent", "int", 4, 1),
	"sys.indexes i": `WITH i(index_id, is_unique, is_primary, name, is_descending) AS (
		VALUES (1, 1, 1, 'shop', 0), (1, 1, 1, 'id', 0), (2, 0, 0, 'agent', 1)) SELECT * FROM i`,
	"sys.databases":  "SELECT 1",
	"SYSUTCDATETIME": "SELECT unixepoch('subsec'), 0",
}

var (
	fetch  = regexp.MustCompile(`OFFSET (\S+) ROWS FETCH NEXT (\S+) ROWS ONLY`)
	hints  = regexp.MustCompile(`OPTION \(.*\)$|(WITH )?\((NOLOCK|READPAST)\)|dbo\.|^;|^SET NOCOUNT ON;`)
	number = regexp.MustCompile(`@p(\d+)`)
	// These get past the parser, but not the server.
	foreign = regexp.MustCompile(`\$\d|\?|\bLIMIT\b|\bTOP\b|\bNULLS\b|\(WITH\b|` + "`")
)

var respell = strings.NewReplacer("COUNT_BIG(", "count(").Replace

// repeatsInOrder reports whether the last ORDER BY of a statement has a column twice, which is error 169.
func repeatsInOrder(text string) bool {
	at := strings.LastIndex(text, "ORDER BY ")
	if at < 0 {
		return false
	}
	list, _, _ := strings.Cut(text[at+len("ORDER BY "):], " OFFSET ")
	seen := map[string]bool{}
	for term := range strings.SplitSeq(list, ", ") {
		if m := sortedColumn.FindStringSubmatch(term); m != nil && seen[m[1]] {
			return true
		} else if m != nil {
			seen[m[1]] = true
		}
	}
	return false
}

var sortedColumn = regexp.MustCompile(`^(?:\(|[\w.]*\.)?\[?(\w+)(?:\]|\))?(?: DESC)?$`)

// record checks a statement, and returns it as the server would get it.
func (s *standIn) record(ctx context.Context, text string, named []driver.NamedValue) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	sent := text
	for n := 1; s.marks && strings.Contains(sent, "?"); n++ {
		sent = strings.Replace(sent, "?", fmt.Sprint("@p", n), 1)
	}
	if s.seen[text] {
		return sent
	}
	s.seen[text] = true
	var args []any
	for _, arg := range named {
		args = append(args, arg.Value)
	}
	s.log.WriteString(golden.Statement(text, args))
	script, err := parser.Parse(context.WithoutCancel(ctx), strings.NewReader(strings.TrimPrefix(sent, "SET NOCOUNT ON;")))
	switch {
	case err != nil || len(script.Batches) != 1 || len(script.Batches[0].Statements) != 1 || foreign.MatchString(sent):
		s.t.Errorf("not one statement of T-SQL (%v): %s", err, text)
	case strings.Count(sent, "ORDER BY") > strings.Count(sent, "OFFSET")+strings.Count(sent, " OVER ")+1:
		s.t.Errorf("an inner ORDER BY lacks OFFSET: %s", text)
	case repeatsInOrder(sent):
		s.t.Errorf("ORDER BY has a column twice: %s", text)
	case s.marks && strings.Count(text, "?") != len(named):
		s.t.Errorf("%d arguments for %s", len(named), text)
	}
	return sent
}

type conn struct{ *standIn }

var errUnused = errors.New("the library has no use for this")

func (conn) Prepare(string) (driver.Stmt, error) { return nil, errUnused }
func (conn) Begin() (driver.Tx, error)           { return nil, errUnused }
func (conn) Close() error                        { return nil }

func (conn) CheckNamedValue(v *driver.NamedValue) error { return new(mssql.Conn).CheckNamedValue(v) }

func (c conn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	// With arguments the driver calls sp_executesql, which no transaction or setting may outlive.
	if c.record(ctx, text, args); len(args) > 0 {
		c.t.Errorf("%s has arguments", text)
	}
	return driver.ResultNoRows, nil
}

func (c conn) QueryContext(ctx context.Context, text string, named []driver.NamedValue) (driver.Rows, error) {
	text = c.record(ctx, text, named)
	answer := ""
	if c.intercept != nil {
		var err error
		if answer, err = c.intercept(text); err != nil {
			return nil, err
		}
	}
	for part, fixed := range answers {
		if answer == "" && strings.Contains(text, part) {
			answer = fixed
		}
	}
	var args []any
	if answer == "" {
		answer = number.ReplaceAllString(fetch.ReplaceAllString(respell(hints.ReplaceAllString(text, "")), "LIMIT $2 OFFSET $1"), "?$1")
		for _, arg := range named {
			args = append(args, sql.Named(arg.Name, arg.Value))
		}
	}
	rows, err := c.data.Pool.QueryContext(ctx, answer, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var r result
	if r.types, err = rows.ColumnTypes(); err != nil {
		return nil, err
	}
	r.rows, err = testdb.ReadAll(rows)
	return &r, err
}

type result struct {
	types []*sql.ColumnType
	rows  [][]any
}

func (r *result) Columns() (names []string) {
	for _, column := range r.types {
		names = append(names, column.Name())
	}
	return names
}

func (r *result) ColumnTypeDatabaseTypeName(i int) string { return r.types[i].DatabaseTypeName() }

// ColumnTypeLength panics for a column named clr, as the driver does for a CLR type that it does not know.
func (r *result) ColumnTypeLength(i int) (int64, bool) {
	if r.types[i].Name() == "clr" {
		panic("not implemented makeGoLangTypeLength for user defined type Point")
	}
	return 0, false
}

func (r *result) Close() error { return nil }

func (r *result) Next(dest []driver.Value) error {
	if len(r.rows) == 0 {
		return io.EOF
	}
	for i, value := range r.rows[0] {
		dest[i] = value
	}
	r.rows = r.rows[1:]
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
