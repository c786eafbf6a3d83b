// Package dialects names the databases that splitsql can split queries on. It imports no driver.
//
// splitsql finds the dialect from the driver, also behind a wrapper. Set Options.Dialect only
// for a driver that it does not know.
package dialects

import (
	"context"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// Dialect is one of the values below. It cannot be implemented outside this module.
type Dialect interface {
	// Spec is for the library's own use.
	Spec() *dialect.Spec
}

var (
	// Postgres is PostgreSQL, through pgx or lib/pq.
	Postgres Dialect = known{postgres}
	// MySQL is MySQL and MariaDB, through go-sql-driver/mysql.
	MySQL Dialect = known{mysql}
	// SQLite is SQLite, through modernc.org/sqlite or mattn/go-sqlite3.
	SQLite Dialect = known{sqlite}
	// SQLServer is Microsoft SQL Server, through go-mssqldb.
	SQLServer Dialect = known{sqlServer}
)

type known struct{ spec *dialect.Spec }

func (k known) Spec() *dialect.Spec { return k.spec }
func (k known) String() string      { return k.spec.Name }

// noPurity is for a catalog that cannot vouch for a function.
type noPurity struct{}

func (noPurity) Pure(context.Context, dialect.Conn, sqltext.Name) (bool, error) { return false, nil }

// oneSyntax is for a database whose sessions all read text alike.
type oneSyntax struct{}

func (oneSyntax) Syntax(_ context.Context, _ dialect.Conn, base sqltext.Syntax) (sqltext.Syntax, error) {
	return base, nil
}

func limitOffset(count, skip dialect.SQL) dialect.SQL {
	return dialect.Join(" ", dialect.Clause("LIMIT", count), dialect.Clause("OFFSET", skip))
}

var sortableTypes = strings.Fields(`INT2 INT4 INT8 TINYINT SMALLINT MEDIUMINT INT BIGINT NUMERIC DECIMAL FLOAT4 FLOAT8
	FLOAT DOUBLE BOOL UUID CHAR BPCHAR VARCHAR DATE TIME DATETIME TIMESTAMP TIMESTAMPTZ`)

// sortable reports whether a type, as a driver names it, has an order and short values.
func sortable(databaseType string) bool {
	return slices.Contains(sortableTypes, strings.TrimPrefix(databaseType, "UNSIGNED "))
}

// qualifier returns the part of name before the table, or the empty string.
func qualifier(name sqltext.Name) string {
	if len(name) < 2 {
		return ""
	}
	return name[len(name)-2].Name
}
