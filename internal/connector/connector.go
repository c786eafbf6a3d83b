// Package connector is a driver whose queries go through a scan.Reader, and whose other work goes to
// the pool under that. It knows nothing of how a query is split.
package connector

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/cursor"
	"github.com/splitsql/splitsql/internal/engine"
	"github.com/splitsql/splitsql/internal/plain"
	"github.com/splitsql/splitsql/internal/planner"
	"github.com/splitsql/splitsql/internal/scan"
)

// New returns a connector over a pool.
func New(reader *scan.Reader, pool *sql.DB) driver.Connector {
	return &connector{reader: reader, db: pool, sizes: &planner.SizeCache{}}
}

type connector struct {
	reader *scan.Reader
	db     *sql.DB
	sizes  *planner.SizeCache
}

// noteWrite passes on the outcome of an Exec.
func (c *connector) noteWrite(result sql.Result, err error) (sql.Result, error) {
	if err != nil {
		return nil, err
	}
	if rows, unknown := result.RowsAffected(); unknown == nil {
		c.sizes.NoteWrite(rows)
	}
	return result, nil
}

func (c *connector) Connect(context.Context) (driver.Conn, error) {
	if err := c.reader.Check(c.db); err != nil {
		return nil, err
	}
	return &conn{connector: c}, nil
}

func (c *connector) Driver() driver.Driver            { return c }
func (c *connector) Open(string) (driver.Conn, error) { return c.Connect(context.Background()) }

// conn is a connection of the outer pool. It takes one of the wrapped pool only for a statement
// that may leave state in a session, and gives that back when it goes back to its own pool.
type conn struct {
	*connector
	held *sql.Conn
	tx   *sql.Tx
	// lease counts the times that it has gone back.
	lease int
}

// target is a pool, a connection or a transaction.
type target interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// onHeld calls use with the transaction or the held connection, and takes a connection if there is
// none. Like a pool, it passes over idle ones that have gone stale.
func onHeld[T any](ctx context.Context, c *conn, use func(target) (T, error)) (result T, err error) {
	if c.tx != nil {
		return use(c.tx)
	} else if c.held != nil {
		return use(c.held)
	}
	for idle := c.db.Stats().Idle; ; idle-- {
		if c.held, err = c.db.Conn(ctx); err != nil {
			return result, err
		}
		if result, err = use(c.held); idle == 0 || !errors.Is(err, driver.ErrBadConn) {
			return result, err
		}
		_ = c.held.Close() // the error has closed it
	}
}

func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	return c.noteWrite(onHeld(ctx, c, func(to target) (sql.Result, error) {
		return to.ExecContext(ctx, query, plainArgs(args)...)
	}))
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	return c.query(ctx, query, plainArgs(args), func(ctx context.Context, effects bool, args []any) (*sql.Rows, error) {
		return c.queryWhole(ctx, effects, query, args)
	})
}

// queryWhole runs a query that is not split.
func (c *conn) queryWhole(ctx context.Context, effects bool, query string, args []any) (*sql.Rows, error) {
	run := func(to target) (*sql.Rows, error) { return to.QueryContext(ctx, query, args...) }
	if effects || c.held != nil {
		return onHeld(ctx, c, run)
	}
	return run(c.db)
}

// query splits a query, or has whole run it.
func (c *conn) query(ctx context.Context, query string, args []any, whole plain.Runner) (driver.Rows, error) {
	if c.held != nil {
		rows, err := cursor.Open(ctx, checkpoint.AtLeastOnce, func(within engine.Scope) (cursor.Source, error) {
			rows, err := whole(ctx, true, args)
			return plain.Over(within, rows), err
		})
		if err != nil {
			return nil, err
		}
		return rows.Driver(), nil
	}
	call, err := c.reader.NewCall(ctx, c.db, query, args)
	if err != nil {
		return nil, err
	}
	call.Request.Sizes, call.Run = c.sizes, whole
	rows, err := call.Open(ctx)
	if err != nil {
		return nil, final(err)
	}
	return rows.Driver(), nil
}

// final keeps database/sql from starting again what has been given up after several tries.
func final(err error) error {
	if err != driver.ErrBadConn && errors.Is(err, driver.ErrBadConn) { //nolint:errorlint // the bare one is the driver's own
		return errors.New(err.Error())
	}
	return err
}

func plainArgs(named []driver.NamedValue) []any {
	args := make([]any, len(named))
	for i, arg := range named {
		if args[i] = arg.Value; arg.Name != "" {
			args[i] = sql.Named(arg.Name, arg.Value)
		}
	}
	return args
}

// CheckNamedValue leaves arguments to the wrapped driver.
func (c *conn) CheckNamedValue(*driver.NamedValue) error { return nil }

func (c *conn) Ping(ctx context.Context) error {
	if c.held != nil {
		return c.held.PingContext(ctx)
	}
	return c.db.PingContext(ctx)
}

func (c *conn) Begin() (driver.Tx, error) { return c.BeginTx(context.Background(), driver.TxOptions{}) }

func (c *conn) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	tx, err := onHeld(ctx, c, func(target) (*sql.Tx, error) {
		return c.held.BeginTx(ctx, &sql.TxOptions{Isolation: sql.IsolationLevel(opts.Isolation), ReadOnly: opts.ReadOnly})
	})
	if err != nil {
		return nil, err
	}
	c.tx = tx
	return transaction{c, tx}, nil
}

type transaction struct {
	conn *conn
	tx   *sql.Tx
}

func (t transaction) Commit() error {
	t.conn.tx = nil
	return t.tx.Commit()
}

func (t transaction) Rollback() error {
	t.conn.tx = nil
	return t.tx.Rollback()
}

// IsValid is called when the connection goes back to its pool.
func (c *conn) IsValid() bool { return c.Close() == nil }

// ResetSession has nothing to do, but with it database/sql keeps c after a cancelled transaction.
func (c *conn) ResetSession(context.Context) error { return nil }

func (c *conn) Close() error {
	held, tx := c.held, c.tx
	c.held, c.tx = nil, nil
	c.lease++
	if tx != nil {
		_ = tx.Rollback() // the connection cannot be closed before it has ended, in whatever way
	}
	if held == nil {
		return nil
	}
	if err := held.Close(); !errors.Is(err, sql.ErrConnDone) {
		return err
	}
	return nil
}
