package session

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// Loan is one query's use of a Moment. A group that has one takes its connections from there.
type Loan struct {
	moment *Moment
	// Only the end of ctx or of the moment interrupts a statement. That costs a connection, which may be beyond replacing.
	ctx context.Context
	// plain has the query's tables, if they are all Plain.
	plain []sqltext.Name
	// onFirst is true if only the first connection will do.
	onFirst atomic.Bool
}

// Lend prepares for a query of the tables. If complete is false it may read others too.
func (m *Moment) Lend(ctx context.Context, tables []sqltext.Name, complete bool) *Loan {
	l := &Loan{moment: m, ctx: ctx}
	snapshots := &m.owner.config.Spec.Snapshots
	if complete && len(tables) > 0 && !slices.ContainsFunc(tables, func(name sqltext.Name) bool { return !m.Plain(name) }) {
		l.plain = tables
	} else if snapshots.Export == nil && !snapshots.FreezesAll {
		// The connections began one after another, and agree only on the tables that were frozen.
		l.onFirst.Store(true)
	}
	return l
}

// Within returns a context that also ends with the moment. It must end by itself sooner or later. A
// nil Loan returns ctx.
func (l *Loan) Within(ctx context.Context) context.Context {
	if l == nil {
		return ctx
	}
	ctx, end := context.WithCancelCause(ctx)
	unwatch := context.AfterFunc(l.moment.ctx, func() { end(context.Cause(l.moment.ctx)) })
	context.AfterFunc(ctx, func() { unwatch() })
	return ctx
}

func (l *Loan) plainTables() []sqltext.Name {
	if l == nil {
		return nil
	}
	return l.plain
}

// workers returns how many connections the query can use at once.
func (l *Loan) workers() (n int, reason string) {
	m := l.moment
	m.mu.Lock()
	defer m.mu.Unlock()
	if l.onFirst.Load() && len(m.seats) > 1 {
		return 1, "it may read more than the ordinary tables that BeginRead named, so one connection reads it"
	}
	return max(1, len(m.seats)), m.owner.limit
}

// Borrows reports whether the group shares its connections with other scans, so that not even the
// anchor may keep one while it waits.
func (g *Group) Borrows() bool { return g.config.Loan != nil }

// borrow gives an anchor the next free connection. A helper gets one only if no anchor wants it.
func (g *Group) borrow(ctx context.Context, anchor bool) (*Session, error) {
	taken, err := g.config.Loan.moment.take(ctx, anchor, g.config.Loan.onFirst.Load())
	if err != nil {
		return nil, err
	}
	conn, moment := taken.held.conn, g.config.Loan.moment
	statements, cancel := context.WithCancel(g.config.Loan.ctx)
	unwatch := context.AfterFunc(moment.ctx, cancel)
	held := &lease{seat: taken, statements: statements, sever: cancel, end: func(broken bool) {
		unwatch()
		cancel()
		moment.giveBack(taken, broken)
	}}
	return g.adopt(&Session{group: g, conn: conn, raw: rowbuf.NewConn(conn), lease: held, inSnapshot: true}), nil
}

// lease is a session's hold on a connection of a Moment.
type lease struct {
	seat       *seat
	statements context.Context
	sever      context.CancelFunc
	end        func(broken bool)
}

func (m *Moment) take(ctx context.Context, anchor, first bool) (*seat, error) {
	defer context.AfterFunc(ctx, m.wake)()
	m.mu.Lock()
	defer m.mu.Unlock()
	queue := &m.waiting
	if first {
		queue = &m.waitingFirst
	}
	for {
		suits := func(s *seat) bool { return s.first || !first }
		// The first connection is taken last, as some queries can use no other.
		free := slices.IndexFunc(m.seats, func(s *seat) bool { return suits(s) && !s.busy && s.first == first })
		if free < 0 && (first || m.waitingFirst == 0) {
			free = slices.IndexFunc(m.seats, func(s *seat) bool { return suits(s) && !s.busy })
		}
		switch {
		case m.ctx.Err() != nil:
			return nil, fault.Cause(m.ctx)
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case !anchor && (first || free < 0 || m.waiting > 0):
			return nil, ErrPoolBusy
		case free >= 0:
			m.seats[free].busy = true
			m.changed.Broadcast()
			return m.seats[free], nil
		case !slices.ContainsFunc(m.seats, suits):
			return nil, errMomentLost
		}
		*queue++
		m.changed.Wait()
		*queue--
	}
}

func (m *Moment) wake() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.changed.Broadcast()
}

// awaited reports whether an anchor waits that could use the connection.
func (m *Moment) awaited(s *seat) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.waiting > 0 || s.first && m.waitingFirst > 0
}

// rewind undoes a failed statement and frees the locks of a query. That it works proves that the
// transaction is still the same.
func (m *Moment) rewind(s *seat) error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*cleanUpLimit)
	defer cancel()
	return dialect.Run("ROLLBACK TO SAVEPOINT splitsql_moment")(ctx, s.held)
}

// giveBack frees a connection. One that has left the moment is dropped, and replaced if the snapshot can be joined.
func (m *Moment) giveBack(s *seat, broken bool) {
	snapshots := &m.owner.config.Spec.Snapshots
	if snapshots.Savepoints {
		broken = m.rewind(s) != nil
	}
	if broken {
		if s.held.Close(!m.owner.needs.Private); snapshots.Export != nil && m.ctx.Err() == nil {
			m.join(m.ctx)
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if s.busy = false; broken {
		m.seats = slices.DeleteFunc(m.seats, func(other *seat) bool { return other == s })
	}
	m.changed.Broadcast()
}

// statementContext returns the context under which the session runs a statement.
func (s *Session) statementContext(ctx context.Context) context.Context {
	if s.lease != nil {
		return s.lease.statements
	}
	return ctx
}

// explain passes on the error of a statement. It notes one which says that a borrowed connection will not do.
func (s *Session) explain(err error) error {
	g := s.group
	if err == nil || !s.inSnapshot {
		return err
	}
	if s.lease != nil && g.Blocked(err) {
		g.config.Loan.onFirst.Store(true) // it has the lock that the queued statement waits for
	}
	if outdated := g.config.Spec.Snapshots.Outdated; outdated != nil && outdated(err) {
		return fmt.Errorf("%w: a table was rebuilt after the snapshot was taken: %w", fault.ErrNoSnapshot, err)
	}
	return err
}
