package session

import (
	"cmp"
	"context"

	"github.com/splitsql/splitsql/internal/dialect"
)

// pin gives the workers one snapshot on a database that cannot share one: they all begin while
// writers are held off. If that cannot be done the anchor reads alone, which is slower and as right.
func (g *Group) pin(ctx context.Context, anchor *Session, dry bool) error {
	const alone = "the snapshot cannot be shared, so one connection reads it"
	g.required, g.most = true, 1
	g.shared.Store(true)
	switch {
	case g.needs.Private || g.allowance() == 1:
	case g.config.Spec.Snapshots.Freeze == nil || g.needs.Hidden:
		g.limit = alone
	case dry:
		g.most = g.allowance()
	default:
		err := g.pinHelpers(ctx, anchor)
		if err == nil {
			g.most = 1 + len(g.pinned)
			return nil
		} else if anchor.inSnapshot || ctx.Err() != nil {
			return err
		}
		for _, helper := range g.pinned {
			helper.Close(false)
		}
		g.pinned, g.limit = nil, alone+": "+err.Error()
		g.config.Logger.WarnContext(ctx, "splitsql: "+alone, "error", err)
	}
	return g.begin(ctx, anchor)
}

func (g *Group) pinHelpers(ctx context.Context, anchor *Session) error {
	// The connection that locks goes back to the pool, and so is left for the caller's loop body.
	locker, err := g.openAlike(ctx, ctx, Role{Keeps: true})
	if err != nil {
		return err
	}
	clean := true
	defer func() { locker.Close(!clean) }()
	for len(g.pinned) < g.allowance()-1 {
		helper, err := g.openAlike(ctx, ctx, Role{})
		if err != nil && len(g.pinned) == 0 {
			return err
		} else if err != nil {
			break
		}
		g.pinned = append(g.pinned, helper)
	}

	clean = false
	// Writers wait from the first lock to the thaw. A statement may block in between, say behind a
	// queued ALTER TABLE, and ending it ends its connection and so the lock.
	frozen, cancel := context.WithTimeout(ctx, dialect.FreezeLimit)
	defer cancel()
	thaw, err := g.config.Spec.Snapshots.Freeze(frozen, locker, g.needs.Tables)
	if err != nil {
		return err
	}
	for _, helper := range g.pinned {
		err = cmp.Or(err, g.begin(frozen, helper))
	}
	if err == nil {
		err = g.begin(frozen, anchor)
	}
	// If the lock went with its connection, a writer may have come between two of the snapshots.
	thawed := thaw(ctx)
	clean = thawed == nil
	return cmp.Or(err, thawed)
}
