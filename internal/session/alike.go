package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/splitsql/splitsql/internal/drift"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// Survey records what the anchor sees, for later connections to be held to. Only its first call does anything.
func (l *Lead) Survey(ctx context.Context, tables []sqltext.Name, texts []string) error {
	if l.surveyed {
		return nil
	}
	baseline, err := drift.Take(ctx, l.group.config.Spec, l, tables, texts)
	if err == nil {
		l.group.baseline, l.surveyed = baseline, true
	}
	return err
}

// Baseline returns what Lead.Survey has recorded.
func (g *Group) Baseline() *drift.Baseline { return g.baseline }

// openFit returns a session on which prepare has succeeded. It passes over idle connections that
// have gone stale, or that differ. It holds the latter meanwhile, or the pool would give them again.
func (g *Group) openFit(ctx context.Context, role Role, prepare func(*Session) error) (*Session, error) {
	var unlike error
	for idle := g.config.Pool.Stats().Idle; ; idle-- {
		// New connections that are of no use would fill the pool's few idle places, and leave none for the anchor's.
		dialled := g.config.Pool.Stats().Idle == 0 && !g.Borrows()
		opened, err := g.openAs(ctx, role, unlike == nil)
		if errors.Is(err, ErrPoolBusy) && unlike != nil {
			return nil, unlike
		} else if err != nil {
			return nil, err
		}
		if err = prepare(opened); err == nil {
			opened.vetted, opened.dialled = true, dialled
			return opened, nil
		}
		lost := g.config.isLost(err)
		if errors.Is(err, fault.ErrUnlike) {
			unlike = fault.ConnectError{Cause: err}
			err = unlike
			defer opened.Close(dialled)
		} else if opened.Close(lost || dialled && !role.Anchor); !lost {
			return nil, err
		}
		if idle <= 0 || ctx.Err() != nil {
			return nil, err
		}
	}
}

// vet checks a connection that has just been taken from the pool. That also shows whether it is
// alive. With nothing to check it is pinged, but only once the group has lost another.
func (g *Group) vet(ctx context.Context, s *Session) error {
	switch {
	case g.Borrows():
		return nil
	case !g.baseline.Surveys() && g.bereaved.Load():
		return s.conn.PingContext(ctx)
	}
	err := g.baseline.Check(ctx, s, true)
	if change := drift.Change(""); s.inSnapshot && errors.As(err, &change) {
		// The tables are locked, so it is this connection that finds others under their names.
		return fmt.Errorf("%w: %s", fault.ErrUnlike, string(change))
	}
	return g.noteChange(err)
}

// noteChange records a drift.Change, and passes on any error.
func (g *Group) noteChange(err error) error {
	if errors.As(err, new(drift.Change)) {
		g.found.CompareAndSwap(nil, &err)
	}
	return err
}

// Changed returns the error of the first check that has found a table changed, or nil.
func (g *Group) Changed() error {
	if found := g.found.Load(); found != nil {
		return *found
	}
	return nil
}

// openAlike returns a session outside any snapshot. It waits for the pool under ctx, and runs statements under io.
func (g *Group) openAlike(ctx, io context.Context, role Role) (*Session, error) {
	return g.openFit(ctx, role, func(s *Session) error { return g.vet(io, s) })
}
