// Package sqlstore runs the SQL with which jobs and lookup keep tables of their own. Portable
// statements come in, and go out as the database's dialect spells them.
//
// In a portable statement every ? is a parameter, and these marks stand for the fields of
// [dialect.Storage]: {name}, {text}, {digest}, {bytes}, {options} and {now}.
package sqlstore

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"github.com/splitsql/splitsql/internal/dialect"
)

// DB is a pool that can hold a store.
type DB struct {
	Pool  *sql.DB
	Spec  *dialect.Spec
	marks *strings.Replacer
}

// New returns false if spec is nil, or its database cannot hold a store.
func New(pool *sql.DB, spec *dialect.Spec) (*DB, bool) {
	if spec == nil || spec.Storage == nil {
		return nil, false
	}
	s := spec.Storage
	marks := strings.NewReplacer("{name}", s.Name, "{text}", s.Text, "{digest}", s.Digest, "{bytes}", s.Bytes,
		"{options}", s.Options, "{now}", s.Now)
	return &DB{Pool: pool, Spec: spec, marks: marks}, true
}

// commitGrace is how long a transaction may go on after its context has ended.
const commitGrace = 10 * time.Second

// Transact calls fn in a transaction, and commits unless it fails. If atCommit is true the error is
// the commit's own, which may have taken effect.
//
// Statements heed ctx. The transaction outlasts it, so that fn can still release what it has locked,
// and the outcome of the commit is known.
func (db *DB) Transact(ctx context.Context, fn func(*sql.Tx) error) (atCommit bool, err error) {
	conn, err := db.Pool.Conn(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	lasting, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(commitGrace, end) })()
	tx, err := conn.BeginTx(lasting, &sql.TxOptions{Isolation: db.Spec.Storage.Isolation})
	if err != nil {
		return false, err
	}
	defer tx.Rollback()
	if err := fn(tx); err != nil {
		return false, err
	}
	err = tx.Commit()
	return err != nil, err
}

// On returns a session on the pool or on one of its transactions.
func (db *DB) On(c dialect.Conn) Session { return Session{db, c} }

// Session runs portable statements.
type Session struct {
	db *DB
	on dialect.Conn
}

func (q Session) spell(statement string, args []any) dialect.Statement {
	pieces := strings.Split(q.db.marks.Replace(statement), "?")
	for i := 1; i < len(pieces); i++ {
		pieces[i] = q.db.Spec.Placeholder(i) + pieces[i]
	}
	return dialect.Statement{Text: strings.Join(pieces, ""), Args: args}
}

// Exec runs a statement that returns nothing.
func (q Session) Exec(ctx context.Context, statement string, args ...any) error {
	s := q.spell(statement, args)
	_, err := q.on.ExecContext(ctx, s.Text, s.Args...)
	return err
}

// ExecAll runs statements in turn, each with the same arguments.
func (q Session) ExecAll(ctx context.Context, statements []string, args ...any) error {
	for _, statement := range statements {
		if err := q.Exec(ctx, statement, args...); err != nil {
			return err
		}
	}
	return nil
}

// Scan runs a query of at most one row, and gives sql.ErrNoRows if it has none.
func (q Session) Scan(ctx context.Context, query string, args []any, dest ...any) error {
	return dialect.ScanRow(ctx, q.on, q.spell(query, args), dest...)
}

// Each runs a query and calls row for each row of its result.
func (q Session) Each(ctx context.Context, query string, args []any, row func(*sql.Rows) error) error {
	return dialect.EachRow(ctx, q.on, q.spell(query, args), row)
}

// LockSchema is that of [dialect.Storage], for a session on a transaction.
func (q Session) LockSchema(ctx context.Context) (unlock func(), err error) {
	return q.db.Spec.Storage.LockSchema(ctx, q.on)
}
