// Package session holds the connections of one scan, and the snapshot that they share. A pool and
// what the plan needs come in; sessions that all see the same data go out. It also says which
// faults are worth another try. It knows nothing of the shapes of queries.
//
// The anchor is the session that plans, and can finish a scan alone. The others are helpers.
package session

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"slices"
	"time"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rowbuf"
)

const (
	// cleanUpLimit is how long a connection may take to leave its transaction before it is discarded.
	cleanUpLimit = 2 * time.Second
	// drainLimit is how long a helper reads on in a statement that it has given up, to save its connection.
	drainLimit = 20 * time.Millisecond
	// wantedPoll is how often a helper that waits behind the anchor asks whether its connection is wanted.
	wantedPoll = 20 * time.Millisecond
)

// Session is a connection that one goroutine uses at a time. It is a dialect.Conn.
type Session struct {
	group *Group
	conn  *sql.Conn
	raw   *rowbuf.Conn
	// lease is nil unless the connection is borrowed from a Moment.
	lease *lease
	// anchor is false for a helper, and vetted true once the connection is known to be like the others.
	anchor, vetted bool
	// dialled is true if the pool had no idle connection to give.
	dialled bool
	// inSnapshot is true if it may be in a transaction.
	inSnapshot bool
	// interrupted is true if a statement was cancelled, which may have closed the connection.
	interrupted bool
	// waits is the pool's WaitCount when the connection was asked for.
	waits int64
}

// QueryContext puts the caller's options for the driver before args.
func (s *Session) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	rows, err := s.conn.QueryContext(s.statementContext(ctx), query, slices.Concat(s.group.config.DriverOptions, args)...)
	return rows, s.explain(err)
}

// ExecContext runs a statement without rows.
func (s *Session) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return s.conn.ExecContext(s.statementContext(ctx), query, args...)
}

// Read runs a statement below database/sql, and calls read with its result. If read fails, the
// rest is drained where that can be interrupted, as closing the result could not be.
func (s *Session) Read(ctx context.Context, statement dialect.Statement, read func(rowbuf.Stream) error) error {
	config := &s.group.config
	if config.Spec != nil && config.Spec.PreparesAnew && !s.group.needs.OneTable {
		s.raw.Release()
	}
	ctx, cancel := context.WithCancel(s.statementContext(ctx))
	defer cancel()
	err := s.raw.Query(ctx, statement.Text, slices.Concat(config.DriverOptions, statement.Args), func(stream rowbuf.Stream) error {
		err := read(stream)
		if err != nil && (config.Spec == nil || config.Spec.CloseDrains) {
			if !s.anchor && s.lease == nil {
				defer time.AfterFunc(drainLimit, cancel).Stop()
			}
			_ = stream.Skip() // a broken connection shows when it is next used
			s.interrupted = ctx.Err() != nil
		}
		return err
	})
	return s.explain(err)
}

// Interrupted reports whether Read had to cancel a statement, after which the session must be discarded.
func (s *Session) Interrupted() bool { return s.interrupted }

// Stale reports whether the session is in a snapshot that the scan has lost.
func (s *Session) Stale() bool { return s.inSnapshot && s.group.Lost() }

// Close ends the session's transaction and gives its connection back. One that is broken, or may
// still be in a transaction, is discarded. A second call does nothing.
func (s *Session) Close(broken bool) { s.close(broken, nil) }

// CloseBehind is Close for a helper at the end of a scan. A pool keeps the first few connections that
// come back, and the anchor's has the planner's statements prepared. So one that was dialled for the
// helper goes back only once anchorLeft is closed, or someone wants it.
func (s *Session) CloseBehind(anchorLeft <-chan struct{}) { s.close(false, anchorLeft) }

func (s *Session) close(broken bool, anchorLeft <-chan struct{}) {
	if !s.group.forget(s) {
		return
	}
	s.raw.Release()
	if s.lease != nil {
		s.lease.end(broken)
		return
	}
	if broken {
		s.group.bereaved.Store(true)
	}
	broken = broken || s.vetted && !s.anchor && s.group.scarce()
	if s.inSnapshot && !broken {
		ctx, cancel := context.WithTimeout(context.Background(), cleanUpLimit)
		defer cancel()
		broken = s.group.config.Spec.Snapshots.End(ctx, s) != nil
	}
	for !broken && s.dialled && anchorLeft != nil && !s.Wanted() {
		select {
		case <-anchorLeft:
			anchorLeft = nil
		case <-time.After(wantedPoll):
		}
	}
	if broken {
		_ = s.conn.Raw(func(any) error { return driver.ErrBadConn })
	}
	_ = s.conn.Close() // fails only if the connection is gone already
}
