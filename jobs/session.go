package jobs

import (
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/splitsql/splitsql/internal/sqlstore"
)

// session has the store's statements as its methods.
type session struct{ sqlstore.Session }

func (q session) requireJob(ctx context.Context, job string) error {
	var revision int64
	err := q.Scan(ctx, `SELECT revision FROM splitsql_jobs WHERE name = ?`, []any{job}, &revision)
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	return err
}

// change calls fn in a transaction that holds the lock on a job's row. Everything
// that belongs to a job is written under that lock.
func (s *Store) change(ctx context.Context, job string, fn func(session) error) error {
	return wrap(job, s.transact(ctx, func(q session) error {
		// The write comes first: SQLite then takes its lock without upgrading a
		// read, and MySQL takes its snapshot after the wait.
		if err := q.Exec(ctx, `UPDATE splitsql_jobs SET revision = revision WHERE name = ?`, job); err != nil {
			return err
		}
		if err := q.requireJob(ctx, job); err != nil {
			return err
		}
		return fn(q)
	}))
}

func (s *Store) read(ctx context.Context, fn func(session) error) error {
	return s.retry(ctx, func() (bool, error) { return true, fn(session{s.db.On(s.db.Pool)}) })
}

// transact calls fn in a transaction, and again after a transient fault.
func (s *Store) transact(ctx context.Context, fn func(session) error) error {
	return s.retry(ctx, func() (repeatable bool, err error) {
		atCommit, err := s.db.Transact(ctx, func(tx *sql.Tx) error { return fn(session{s.db.On(tx)}) })
		// A commit that lost its connection may have taken effect.
		return !atCommit || s.db.Spec.Storage.Embedded, err
	})
}

// patience is how long the store tries to outlast a busy or restarting database.
const patience = 10 * time.Second

func (s *Store) retry(ctx context.Context, try func() (repeatable bool, err error)) error {
	deadline := time.Now().Add(patience)
	var repeatable bool
	return sqlstore.Retry(ctx, func() (err error) {
		repeatable, err = try()
		return err
	}, func(failures int, err error) (time.Duration, bool) {
		pause := min(time.Millisecond<<min(failures-1, 6), 50*time.Millisecond)
		return pause + rand.N(pause), repeatable && ctx.Err() == nil && s.db.Spec.IsTransient(err) && time.Now().Before(deadline)
	})
}
