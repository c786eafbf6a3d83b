package scan

import (
	"context"
	"slices"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/chunker"
	"github.com/splitsql/splitsql/internal/engine"
	"github.com/splitsql/splitsql/internal/planner"
	"github.com/splitsql/splitsql/internal/session"
)

// Prepared is a plan with the sessions that it was made on. Unless it is Single it holds a
// connection, until it is started or closed.
type Prepared struct {
	Plan     *planner.Plan
	call     *Call
	sessions *session.Group
}

// Prepare plans the call, again after a transient fault.
func (c *Call) Prepare(ctx context.Context) (*Prepared, error) {
	p, r, config := &Prepared{call: c}, &c.Request, c.Sessions()
	r.Workers, r.Memory = c.Workers, c.Memory
	err := config.Retrier(nil).Do(ctx, func() (err error) {
		p.sessions = session.NewGroup(config)
		if p.Plan, err = planner.Make(ctx, r, p.sessions.Lead()); err == nil && p.Plan.Strategy != checkpoint.Single {
			err = p.secure(ctx)
		}
		if err != nil || p.Plan.Strategy == checkpoint.Single {
			p.sessions.Abandon(err)
		}
		return err
	})
	if err != nil {
		if p.Plan, err = planner.Whole(ctx, r, p.Plan, err); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// secure gives a split plan the snapshot that it needs.
func (p *Prepared) secure(ctx context.Context) error {
	plan, r := p.Plan, &p.call.Request
	renewed, err := p.sessions.Secure(ctx, plan.Needs, r.Explain)
	if err == nil && renewed && r.From == nil {
		plan.Work.Spans, err = plan.Extent(ctx, p.sessions.Lead())
	}
	if err != nil {
		return err
	}
	workers, limit := p.sessions.Workers()
	plan.Settle(workers, limit, p.sessions.Shared())
	r.Announce(ctx, plan.Summary)
	return nil
}

// Close gives up a plan that is not started.
func (p *Prepared) Close() { p.sessions.Close() }

// Start hands a split plan and its sessions to an engine.
func (p *Prepared) Start(within engine.Scope) *Running {
	plan := p.Plan
	var job engine.Job
	switch {
	case plan.Arms != nil:
		job = chunker.ByArms(plan.Arms, plan.Size)
	case plan.Strategy == checkpoint.ByPage:
		job = chunker.ByPage(plan.Query, p.call.Request.Spec.Pages, plan.Size)
	default:
		job = chunker.ByKey(plan.Scan, len(plan.Columns), plan.Size)
	}
	job.Work, job.Columns, job.Ordered = plan.Work, plan.Columns, plan.Ordered
	return p.call.start(within, job, plan.Summary, p.sessions)
}

// Running is an engine with the plan that it follows. It is a cursor.Batches.
type Running struct {
	*engine.Engine
	summary  planner.Summary
	sessions *session.Group
}

func (c *Call) start(within engine.Scope, job engine.Job, summary planner.Summary, sessions *session.Group) *Running {
	job.Identity = c.Request.Identity
	return &Running{Engine: engine.Start(within, job, c.limits(), sessions), summary: summary, sessions: sessions}
}

// Plan returns the plan as it stands: a snapshot may have been lost.
func (r *Running) Plan() planner.Summary {
	summary := r.summary
	summary.Key = slices.Clone(summary.Key)
	summary.Snapshot = summary.Snapshot && !r.sessions.Lost()
	return summary
}
