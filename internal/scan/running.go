package scan

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/drift"
	"github.com/splitsql/splitsql/internal/engine"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/planner"
	"github.com/splitsql/splitsql/internal/session"
)

// Running is an engine with the plan that it follows. It is a cursor.Batches.
type Running struct {
	*engine.Engine
	ctx      context.Context
	summary  planner.Summary
	sessions *session.Group
	// restarts is that of the plan.
	restarts bool
	// spoilt is true if a check has failed. That may come after the last row.
	spoilt atomic.Bool
}

func (c *Call) start(within engine.Scope, job engine.Job, summary planner.Summary, sessions *session.Group) *Running {
	job.Identity = c.Request.Identity
	return &Running{Engine: engine.Start(within, job, c.limits(), sessions), ctx: within.Ctx, summary: summary, sessions: sessions}
}

// Take is that of the engine. It reports the end only after the last check.
func (r *Running) Take(pause *engine.Pause) (*engine.Batch, error) {
	b, err := r.Engine.Take(pause)
	if fault.IsEnd(err) && r.sessions.Unconfirmed() {
		// A LIMIT has ended the scan before its last chunk did.
		_ = r.Close() // it cannot fail
		err = cmp.Or(fault.NotEOF(r.sessions.Confirm(r.ctx, nil)), err)
	}
	if err != nil && !fault.IsEnd(err) && !errors.Is(err, engine.ErrPause) && !errors.Is(err, fault.ErrClosed) {
		r.spoilt.Store(true)
	}
	return b, err
}

// Plan returns the plan as it stands: a snapshot may have been lost.
func (r *Running) Plan() planner.Summary {
	summary := r.summary
	summary.Key = slices.Clone(summary.Key)
	summary.Snapshot = summary.Snapshot && !r.sessions.Lost() && r.sessions.Gap() == ""
	return summary
}

// owesPass reports whether pages were read without the snapshot, so that rows may have moved past the scan.
func (r *Running) owesPass() bool {
	return r.summary.Strategy == checkpoint.ByPage && r.sessions.Lost()
}

// Position adds to the engine's what remains after its last chunk: a second pass, or the last check.
func (r *Running) Position() (*checkpoint.State, error) {
	s, err := r.Engine.Position()
	switch {
	case len(s.Spans) > 0 && r.restarts:
		return &checkpoint.State{Identity: s.Identity, Guarantee: s.Guarantee, Spans: []checkpoint.Span{{}}}, err
	case len(s.Spans) > 0:
	case r.owesPass():
		s.Spans = []checkpoint.Span{checkpoint.PageRange(-1, max(s.Pages.Count-1, 0), s.Pages.Horizon)}
	case r.spoilt.Load() && s.Basis != nil:
		s.Growing = true
	}
	s.Spoil(drift.Finding(r.sessions.Changed()))
	return s, err
}
