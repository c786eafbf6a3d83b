package connector

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
)

// statement is a prepared statement of a Connector. It is really prepared, since callers count on
// the errors of that, on the round trips that it saves, and on lib/pq's COPY. database/sql uses it
// both in and out of transactions, wherever it was made.
type statement struct {
	conn  *conn
	query string
	// pooled is prepared on the wrapped pool. It is nil until it is needed.
	pooled *sql.Stmt
	// local is valid while owner is the transaction of conn, or else its held connection.
	local *sql.Stmt
	owner target
	// lease is that of conn when the statement was made.
	lease int
}

func (c *conn) Prepare(query string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), query)
}

func (c *conn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	s := &statement{conn: c, query: query, lease: c.lease}
	if _, err := s.prepared(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// prepared returns the statement for the place where conn runs statements now.
func (s *statement) prepared(ctx context.Context) (stmt *sql.Stmt, err error) {
	c := s.conn
	var owner target = c.held
	if c.tx != nil {
		owner = c.tx
	}
	switch {
	case c.held == nil:
		if s.pooled == nil {
			s.pooled, err = c.db.PrepareContext(ctx, s.query)
		}
		return s.pooled, err
	case s.owner == owner:
		return s.local, nil
	}
	_ = s.closeLocal() // its owner is gone
	switch {
	case c.tx == nil:
		stmt, err = c.held.PrepareContext(ctx, s.query)
	case s.pooled == nil:
		stmt, err = c.tx.PrepareContext(ctx, s.query)
	default:
		stmt = c.tx.StmtContext(ctx, s.pooled)
	}
	if err == nil {
		s.local, s.owner = stmt, owner
	}
	return stmt, err
}

// byText reports whether a call has to do without the prepared statement. One that was made in this
// lease may belong to a *sql.Conn, whose session must keep its effects, and a statement of the pool
// cannot be tied to a connection.
func (s *statement) byText(effects bool) bool {
	c := s.conn
	return s.lease == c.lease && s.pooled != nil && c.tx == nil && (effects || c.held != nil)
}

func (s *statement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	if s.byText(true) {
		return s.conn.ExecContext(ctx, s.query, args)
	}
	stmt, err := s.prepared(ctx)
	if err != nil {
		return nil, err
	}
	return s.conn.noteWrite(stmt.ExecContext(ctx, plainArgs(args)...))
}

func (s *statement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.query(ctx, s.query, plainArgs(args), func(ctx context.Context, effects bool, args []any) (*sql.Rows, error) {
		if s.byText(effects) {
			return s.conn.queryWhole(ctx, effects, s.query, args)
		}
		stmt, err := s.prepared(ctx)
		if err != nil {
			return nil, err
		}
		return stmt.QueryContext(ctx, args...)
	})
}

func (s *statement) closeLocal() error {
	local := s.local
	s.local, s.owner = nil, nil
	if local == nil {
		return nil
	}
	return local.Close()
}

func (s *statement) Close() error {
	err := s.closeLocal()
	if s.pooled != nil {
		err = errors.Join(err, s.pooled.Close())
	}
	return err
}

var errNoContext = errors.New("splitsql: database/sql calls the methods that take a context")

func (s *statement) NumInput() int                              { return -1 }
func (s *statement) Exec([]driver.Value) (driver.Result, error) { return nil, errNoContext }
func (s *statement) Query([]driver.Value) (driver.Rows, error)  { return nil, errNoContext }
