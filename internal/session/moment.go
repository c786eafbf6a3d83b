package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// Moment is connections that all see the same data, and that scans borrow in turn. It is safe for
// concurrent use.
type Moment struct {
	// owner has the sessions that hold the connections.
	owner *Group
	// plain has the quoted names of the tables of which all connections are known to see the moment.
	plain map[string]bool
	// ctx ends with the moment, and done is closed once its connections are back in the pool.
	ctx  context.Context
	stop context.CancelCauseFunc
	done chan struct{}

	// mu guards what follows, and changed is broadcast with every change to it.
	mu      sync.Mutex
	changed sync.Cond
	seats   []*seat
	// waiting counts the anchors that wait for any connection, and waitingFirst for the first.
	waiting, waitingFirst int
}

// seat is a connection of a Moment. The first one took the snapshot, and holds the locks.
type seat struct {
	held        *Session
	first, busy bool
}

// ErrMomentOver is the error of all that uses a Moment after Close.
var ErrMomentOver = errors.New("splitsql: the ReadTx has been closed")

// BeginMoment fixes a moment of the tables. It lasts until Close, or the end of ctx.
func BeginMoment(ctx context.Context, config Config, tables []sqltext.Name) (*Moment, error) {
	m := &Moment{done: make(chan struct{})}
	m.changed.L, config.Snapshot = &m.mu, Required
	err := config.Retrier(nil).Do(ctx, func() error {
		m.owner, m.seats = NewGroup(config), nil
		err := m.begin(ctx, tables)
		if err != nil {
			m.owner.Abandon(err)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	m.ctx, m.stop = context.WithCancelCause(ctx)
	go m.watch()
	return m, nil
}

func (m *Moment) begin(ctx context.Context, tables []sqltext.Name) error {
	g, spec := m.owner, m.owner.config.Spec
	if err := g.surveyUnknown(ctx, true); err != nil {
		return err
	}
	var plain []sqltext.Name
	hold := func(ctx context.Context, s *Session) (err error) {
		if spec.Snapshots.Hold != nil {
			plain, err = spec.Snapshots.Hold(ctx, s, tables)
		}
		return err
	}
	var err error
	if g.needs.Tables = tables; spec.Snapshots.Export != nil {
		err = m.beginShared(ctx, hold)
	} else {
		err = m.beginPinned(ctx, hold)
	}
	m.plain = map[string]bool{}
	for _, name := range plain {
		m.plain[spec.QuoteName(name)] = true
	}
	return err
}

// beginShared locks the tables on the first connection only, since the server's table of locks is small.
func (m *Moment) beginShared(ctx context.Context, hold func(context.Context, *Session) error) error {
	g := m.owner
	g.touch = hold
	err := g.share(ctx, g.lead.session)
	if g.touch = nil; err == nil {
		err = g.final(nil)
	}
	if err == nil {
		err = m.seat(ctx, g.lead.session, true)
	}
	for n := 1; err == nil && n < g.allowance(); n++ {
		if !m.join(ctx) {
			break
		}
	}
	return err
}

// join adds a connection to a snapshot that can be shared, and reports whether it could.
func (m *Moment) join(ctx context.Context) bool {
	g := m.owner
	s, err := g.Join(ctx, ctx, Role{Keeps: true})
	if err != nil {
		return false
	}
	if g.export(ctx, s) != nil || g.config.Spec.Snapshots.Keep(ctx, s) != nil || m.seat(ctx, s, false) != nil {
		s.Close(false)
		return false
	}
	return true
}

// beginPinned locks the tables on each connection, after the writers have been let go on.
func (m *Moment) beginPinned(ctx context.Context, hold func(context.Context, *Session) error) error {
	g := m.owner
	if err := g.pin(ctx, g.lead.session, false); err != nil {
		return err
	}
	started := time.Now()
	if err := hold(ctx, g.lead.session); err != nil {
		return err
	}
	// A helper that takes much longer is behind an ALTER TABLE, which waits for the first connection.
	limit := dialect.FreezeLimit + 2*time.Since(started)
	err := m.seat(ctx, g.lead.session, true)
	for _, helper := range g.pinned {
		limited, cancel := context.WithTimeout(ctx, limit)
		if m.holdToo(limited, helper) != nil || m.seat(ctx, helper, false) != nil {
			helper.Close(true)
		}
		cancel()
	}
	return err
}

func (m *Moment) holdToo(ctx context.Context, s *Session) (err error) {
	if hold := m.owner.config.Spec.Snapshots.Hold; hold != nil {
		_, err = hold(ctx, s, m.owner.needs.Tables)
	}
	return err
}

func (m *Moment) seat(ctx context.Context, s *Session, first bool) error {
	if m.owner.config.Spec.Snapshots.Savepoints {
		if err := dialect.Run("SAVEPOINT splitsql_moment")(ctx, s); err != nil {
			return err
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.seats = append(m.seats, &seat{held: s, first: first})
	m.changed.Broadcast()
	return nil
}

// watch gives idle connections other than the first to those who wait for the pool. When the moment
// ends, it closes them all.
func (m *Moment) watch() {
	defer close(m.done)
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()
	for m.ctx.Err() == nil {
		select {
		case <-m.ctx.Done():
		case <-tick.C:
			if spare := m.removeWanted(); spare != nil {
				spare.Close(false)
			}
		}
	}
	m.mu.Lock()
	m.changed.Broadcast()
	for slices.ContainsFunc(m.seats, func(s *seat) bool { return s.busy }) {
		m.changed.Wait()
	}
	m.mu.Unlock()
	m.owner.Close()
}

func (m *Moment) removeWanted() *Session {
	m.mu.Lock()
	defer m.mu.Unlock()
	i := slices.IndexFunc(m.seats, func(s *seat) bool { return !s.first && !s.busy && len(m.seats) > 1 && s.held.Wanted() })
	if i < 0 {
		return nil
	}
	spare := m.seats[i].held
	m.seats = slices.Delete(m.seats, i, i+1)
	return spare
}

// Context ends when the moment does, with the reason as its cause.
func (m *Moment) Context() context.Context { return m.ctx }

// Close waits for the scans to give their connections back, which the end of Context makes them do.
func (m *Moment) Close() {
	m.stop(ErrMomentOver)
	<-m.done
}

// Private reports whether the whole database is that of one connection.
func (m *Moment) Private() bool { return m.owner.needs.Private }

// Plain reports whether a name is that of an ordinary table which was named at the start.
func (m *Moment) Plain(name sqltext.Name) bool { return m.plain[m.owner.config.Spec.QuoteName(name)] }

var errMomentLost = fmt.Errorf("%w: the connection that held the ReadTx's moment of these tables was lost; begin again", fault.ErrNoSnapshot)
