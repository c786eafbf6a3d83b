package checks

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"testing"

	"github.com/splitsql/splitsql/internal/testdb"
)

// hooked is a connector whose connections call before ahead of each query. Its error is the query's.
type hooked struct {
	inner  driver.Driver
	dsn    string
	before func(query string) error
}

// hookedPool is for PostgreSQL and SQLite, whose drivers run a query without preparing it.
func hookedPool(t *testing.T, db *testdb.DB, before func(query string) error) *sql.DB {
	pool := sql.OpenDB(hooked{db.Pool.Driver(), db.DSN(), before})
	t.Cleanup(func() { _ = pool.Close() })
	return pool
}

func (h hooked) Driver() driver.Driver { return h.inner }

func (h hooked) Connect(context.Context) (driver.Conn, error) {
	conn, err := h.inner.Open(h.dsn)
	full, _ := conn.(fullConn)
	return hookedConn{full, h.before}, err
}

type fullConn interface {
	driver.Conn
	driver.QueryerContext
	driver.ExecerContext
}

type hookedConn struct {
	fullConn
	before func(query string) error
}

func (c hookedConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if err := c.before(query); err != nil {
		return nil, err
	}
	return c.fullConn.QueryContext(ctx, query, args)
}
