package scan

import (
	"context"
	"errors"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/chunker"
	"github.com/splitsql/splitsql/internal/engine"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/planner"
	"github.com/splitsql/splitsql/internal/rewrite"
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
	if c.narrow(ctx, err) {
		return c.prepareNarrowed(ctx)
	} else if errors.Is(err, fault.ErrResultChanged) {
		return nil, err
	}
	if err != nil {
		if p.Plan, err = planner.Whole(ctx, r, p.Plan, err); err != nil {
			return nil, err
		}
		p.Plan.Snapshot = p.Plan.Snapshot && p.sessions.Gap() == ""
	}
	if p.Plan.Strategy == checkpoint.Single {
		if err := c.vouchWhole(ctx, p.Plan); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// secure gives a split plan the snapshot that it needs.
func (p *Prepared) secure(ctx context.Context) error {
	plan, r := p.Plan, &p.call.Request
	established, err := p.establish(ctx)
	if err != nil {
		return err
	}
	plan.Needs.CatchesUp = plan.Strategy == checkpoint.ByPage
	renewed, err := p.sessions.Secure(ctx, plan.Needs, r.Explain)
	if gap := p.sessions.Gap(); err == nil && gap != "" && (p.sessions.Strict() || plan.Needs.OneMoment) {
		return rewrite.Refuse("%s, so only one statement sees one state of it; set SnapshotOff if chunks may see several", gap)
	}
	if err == nil && renewed && r.From == nil {
		plan.Work.Spans, err = plan.Extent(ctx, p.sessions.Lead())
	}
	if err != nil {
		return err
	}
	p.call.past.Store(established)
	workers, limit := p.sessions.Workers()
	plan.Settle(workers, limit, p.sessions.Shared() && p.sessions.Gap() == "")
	for _, variant := range r.Spec.Variants {
		plan.Reason += "; " + variant.Note
	}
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
	job.Chunker = check(job.Chunker, plan, p.sessions.Baseline())
	running := p.call.start(within, job, plan.Summary, p.sessions)
	running.restarts = plan.Restarts
	return running
}
