package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fault"
)

// ErrUnknownDatabase says that a snapshot is required of a database that has no dialect.
var ErrUnknownDatabase = fmt.Errorf("%w: the database is unknown; set Options.Dialect", fault.ErrNoSnapshot)

// Secure gives a plan what it needs, after Lead.Lock. It reports whether that took a new snapshot,
// in which what the planner has read of the rows may no longer hold. If dry, no one else is held up.
func (g *Group) Secure(ctx context.Context, needs Needs, dry bool) (renewed bool, err error) {
	g.needs = needs
	switch {
	case g.config.Snapshot == Required && !g.Shared():
		return true, g.pin(ctx, g.lead.session, dry)
	case needs.OneMoment && !g.Shared():
		g.most, g.limit = 1, "its chunks must see one moment, so one connection reads them; set SnapshotRequired or SnapshotOff for more"
		g.shared.Store(true)
		return true, g.begin(ctx, g.lead.session)
	case needs.Snapshot:
		return false, g.require(ctx, g.lead.session)
	}
	return false, nil
}

// SecureUnknown is Secure for statements that have not been seen yet. It takes the snapshot if one
// is required, and finds out whether other connections have the same database.
func (g *Group) SecureUnknown(ctx context.Context) error {
	spec, required := g.config.Spec, g.config.Snapshot == Required && !g.config.Mock
	if spec == nil && required {
		return ErrUnknownDatabase
	} else if spec == nil || !required && spec.Private == nil {
		return nil
	}
	err := g.lead.connect(ctx)
	if err == nil && spec.Private != nil {
		g.needs.Private, err = spec.Private(ctx, g.lead.session)
	}
	switch {
	case err != nil || !required:
		return err
	case spec.Snapshots.Export != nil:
		return g.share(ctx, g.lead.session)
	}
	return g.pin(ctx, g.lead.session, false)
}

// begin opens a read-only transaction on a session, and locks the query's tables in it.
func (g *Group) begin(ctx context.Context, s *Session) error {
	s.inSnapshot = true
	if err := g.config.Spec.Snapshots.Begin(ctx, s); err != nil {
		return g.snapshotError(err)
	}
	if g.touch == nil {
		return nil
	}
	return g.touch(ctx, s)
}

// snapshotError gives a failure to take the snapshot the weight that the options give it.
func (g *Group) snapshotError(err error) error {
	if g.config.Snapshot != Required || g.IsTransient(err) || errors.Is(err, dialect.ErrRewritten) {
		return err
	}
	return fmt.Errorf("%w: %w", fault.ErrNoSnapshot, err)
}

// share takes a snapshot on the anchor that others can join later.
func (g *Group) share(ctx context.Context, anchor *Session) error {
	if err := g.begin(ctx, anchor); err != nil {
		return err
	}
	if err := g.export(ctx, anchor); err != nil {
		return g.snapshotError(err)
	}
	g.shared.Store(true)
	if g.config.Snapshot == Required {
		return g.require(ctx, anchor)
	}
	return nil
}

func (g *Group) export(ctx context.Context, s *Session) error {
	id, err := g.config.Spec.Snapshots.Export(ctx, s)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.live[s] = id
	return err
}

// require makes the loss of the snapshot an error, and less likely.
func (g *Group) require(ctx context.Context, anchor *Session) error {
	if g.required {
		return nil
	}
	g.required = true
	return g.config.Spec.Snapshots.Keep(ctx, anchor)
}

// Role is what a worker wants its session for.
type Role struct {
	Anchor bool
	// Keeps is true if every worker keeps its connection while it waits for the consumer. Together
	// they then leave one in the pool, for the loop body.
	Keeps bool
}

// Join opens a session in the snapshot, if there is one. It waits for the pool under ctx, and runs
// statements under io.
func (g *Group) Join(ctx, io context.Context, role Role) (*Session, error) {
	var failure error
	for _, id := range g.exports() {
		opened, err := g.openAs(ctx, role)
		if err != nil {
			return nil, err
		}
		if failure = g.enter(io, opened, id); failure == nil {
			return opened, nil
		}
		opened.Close(false)
	}
	if g.Shared() {
		if !role.Anchor || failure != nil && g.IsTransient(failure) {
			return nil, cmp.Or(failure, ErrPoolBusy)
		}
		if g.required {
			return nil, fmt.Errorf("%w: it was lost with its connection; resume from the checkpoint without SnapshotRequired, or start again", fault.ErrNoSnapshot)
		}
		g.lost.Store(true)
		g.shared.Store(false)
		g.config.Logger.WarnContext(ctx, "splitsql: the snapshot was lost with its connection; going on without one")
	}
	return g.openAs(ctx, role)
}

func (g *Group) openAs(ctx context.Context, role Role) (opened *Session, err error) {
	switch {
	case role.Keeps:
		opened, err = g.openSpare(ctx, 1, role.Anchor)
	case role.Anchor:
		opened, err = g.open(ctx)
	default:
		opened, err = g.openSpare(ctx, 0, false)
	}
	if err == nil {
		opened.anchor = role.Anchor
	}
	return opened, err
}

// exports returns the names under which the snapshot can be joined.
func (g *Group) exports() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	var ids []string
	for _, id := range g.live {
		if id != "" && g.Shared() {
			ids = append(ids, id)
		}
	}
	return ids
}

// enter joins a snapshot. Where the scan depends on it, each session exports it again, so that it
// lasts as long as any of them.
func (g *Group) enter(ctx context.Context, s *Session, id string) error {
	s.inSnapshot = true
	if err := g.config.Spec.Snapshots.Join(ctx, s, id); err != nil || !g.required || g.touch == nil {
		return err
	}
	if err := g.touch(ctx, s); err != nil {
		return err
	}
	return g.export(ctx, s)
}

// Check follows statements whose tables could not be locked before the snapshot was taken. It finds
// out whether one was rewritten in between, and so looked empty.
func (s *Session) Check(ctx context.Context) error {
	g := s.group
	if g.touch != nil || !s.inSnapshot || g.config.Spec.Snapshots.Export == nil {
		return nil
	}
	_, err := g.config.Spec.Snapshots.Export(ctx, s)
	if errors.Is(err, dialect.ErrRewritten) {
		return fmt.Errorf("%w: %s", fault.ErrNoSnapshot, err.Error())
	}
	return err
}

// Blocked reports whether err says that a session in the snapshot gave up waiting for a lock.
func (g *Group) Blocked(err error) bool {
	return err != nil && g.Shared() && g.config.Spec.Snapshots.Blocked != nil && g.config.Spec.Snapshots.Blocked(err)
}
