package source

import (
	"context"
	"database/sql/driver"
	"errors"
	"slices"
	"strconv"
	"strings"

	"modernc.org/sqlite"

	"github.com/splitsql/splitsql/dialects"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// columnLister is the driver's documented way to describe a statement without running it.
type columnLister interface {
	ColumnInfo(query string) ([]sqlite.ColumnInfo, error)
}

// sqliteConn gives the text of DATE, DATETIME and TIMESTAMP columns as it is stored.
//
// The driver parses such text, after which "2024-05-01", "2024-05-01 00:00" and
// "2024-05-01T00:00:00Z" cannot be told apart, and it has no option against that. It goes by a
// result's declared types, so each statement is sent in a form that has none for those columns. The
// library above sees the statement as it was written, and can split it.
type sqliteConn struct {
	fullConn
	columnLister
}

func newSQLiteConn(_ context.Context, conn fullConn) (driver.Conn, error) {
	lister, ok := conn.(columnLister)
	if !ok {
		return nil, errDriverChanged
	}
	return sqliteConn{conn, lister}, nil
}

func (c sqliteConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	query, columns, err := c.undated(query)
	if err != nil {
		return nil, err
	}
	return columns.label(c.fullConn.QueryContext(ctx, query, args))
}

func (c sqliteConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	query, columns, err := c.undated(query)
	if err != nil {
		return nil, err
	}
	stmt, err := c.fullConn.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	full, ok := stmt.(fullStmt)
	if !ok {
		return nil, errors.Join(errDriverChanged, stmt.Close())
	}
	return sqliteStmt{full, columns}, nil
}

// undated returns a query for the same rows with no column that is declared a date, and the columns
// of the original. They are nil if query is such a one already.
func (c sqliteConn) undated(query string) (string, declaredColumns, error) {
	outline := sqltext.OutlineOf(query, dialects.SQLite.Spec().Syntax)
	if !outline.Query {
		return query, nil, nil
	}
	columns, err := c.ColumnInfo(query)
	if err != nil || !slices.ContainsFunc(columns, isDate) {
		return query, nil, err
	}
	if at := outline.Arms.Start; !outline.Arms.Empty() {
		// A compound has the declared types of its first arm. It cannot become a subquery, which
		// would apply that arm's affinity to the others and round their integers.
		nulls := "NULL" + strings.Repeat(", NULL", len(columns)-1)
		return query[:at] + "SELECT " + nulls + " WHERE 0 UNION ALL " + query[at:], columns, nil
	}
	// A unary plus changes no value, of any class.
	list := placeNames(len(columns))
	for i, column := range columns {
		if isDate(column) {
			list[i] = "+" + list[i]
		}
	}
	return selectOver(query[outline.Whole.Start:outline.Whole.End], len(columns), strings.Join(list, ", ")), columns, nil
}

func isDate(c sqlite.ColumnInfo) bool {
	declared := strings.ToUpper(c.DeclType)
	return declared == "DATE" || declared == "DATETIME" || declared == "TIMESTAMP"
}

// placeNames returns c0, c1 and so on.
func placeNames(width int) []string {
	names := make([]string, width)
	for i := range names {
		names[i] = "c" + strconv.Itoa(i)
	}
	return names
}

// selectOver selects list from the rows of query, whose columns have their placeNames. SQLite keeps
// the order of a subquery that is all of a FROM clause.
func selectOver(query string, width int, list string) string {
	return "WITH splitsql_rows (" + strings.Join(placeNames(width), ", ") + ") AS (" + query + ") SELECT " + list + " FROM splitsql_rows"
}

type fullStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

type sqliteStmt struct {
	fullStmt
	columns declaredColumns
}

func (s sqliteStmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.columns.label(s.fullStmt.QueryContext(ctx, args))
}

// declaredColumns are those of a statement as it was written.
type declaredColumns []sqlite.ColumnInfo

// label gives rows their names and declared types back.
func (d declaredColumns) label(rows driver.Rows, err error) (driver.Rows, error) {
	if d == nil || err != nil {
		return rows, err
	}
	typed, ok := rows.(driver.RowsColumnTypeScanType)
	if !ok {
		return nil, errors.Join(errDriverChanged, rows.Close())
	}
	names := make([]string, len(d))
	for i, c := range d {
		names[i] = c.Name
	}
	return labelledRows{typed, names, d}, nil
}

type labelledRows struct {
	driver.RowsColumnTypeScanType
	names    []string
	declared declaredColumns
}

func (r labelledRows) Columns() []string { return r.names }

func (r labelledRows) ColumnTypeDatabaseTypeName(i int) string {
	return strings.ToUpper(r.declared[i].DeclType)
}
