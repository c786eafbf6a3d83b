package planner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/chunker"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/fingerprint"
	"github.com/splitsql/splitsql/internal/rewrite"
)

// suitsPages reports whether the query allows ByPage, and has no key that would be as fast.
func (p *planner) suitsPages(keys []rewrite.Key) bool {
	q := p.query
	switch {
	case p.req.Spec.Pages == nil, !p.db.Shared(), !p.req.Guarantee.AllowsRepeats(), p.req.From != nil, p.req.Window != nil, len(p.req.Key) > 0,
		len(q.Sources) > 1, q.Sources[0].Table == nil, q.Tables[0].View, q.Nested, q.Distinct, len(q.Windows) > 0, !q.Grouping.Empty(), p.plan.Ordered:
		return false
	case len(keys) == 0:
		return true
	}
	filtered := slices.ContainsFunc(keys, func(key rewrite.Key) bool { return key.Filtered })
	return (keys[0].Columns[0].Scattered || p.leavesOut(keys[0])) && !p.req.Keyed && !filtered
}

// planPages reports false if the table cannot be read by page, or the filter is too selective for that.
func (p *planner) planPages(ctx context.Context, keys []rewrite.Key) (bool, error) {
	table := p.query.Tables[0]
	if len(table.Indexes) > 0 && p.estimate.Read < selective*table.Rows && !p.req.forced() {
		return false, nil
	}
	layout, err := p.req.Spec.Pages.Layout(ctx, p.db, p.query.Sources[0].Table)
	if err != nil || layout.Pages == 0 {
		return false, err
	}
	reason := "the table has no key to follow"
	if len(keys) > 0 && keys[0].Columns[0].Scattered {
		reason = fmt.Sprintf("the key column %s is unrelated to the order on disk", keys[0].Columns[0].Name)
	} else if len(keys) > 0 {
		reason = "the query selects little, and not the table's key"
	}
	p.layOutPages(layout, []checkpoint.Span{checkpoint.PageRange(-1, layout.Pages-1, 0)}, reason+", so it is read by page")
	return true, p.confirmAnswer(ctx)
}

// resumePages starts again if the page numbers have lost their meaning.
func (p *planner) resumePages(ctx context.Context) error {
	if !p.db.Shared() {
		return fmt.Errorf("%w: the checkpoint reads by page, which needs one; drop SnapshotOff", fault.ErrNoSnapshot)
	}
	if p.req.Spec.Pages == nil || len(p.query.Sources) > 1 || p.query.Sources[0].Table == nil || len(p.req.Key) > 0 {
		return fault.Mismatch("the key differs: the checkpoint reads by page")
	}
	layout, err := p.req.Spec.Pages.Layout(ctx, p.db, p.query.Sources[0].Table)
	if err != nil {
		return err
	} else if layout.Identity == "" {
		return rewrite.Refusal("the table can no longer be read by page")
	}
	const oldestComparable = 1 << 30 // well inside the wrap-round of transaction numbers
	old, spans := p.req.From.Pages, p.req.From.Spans
	stale := func(since uint64) bool { return since != 0 && layout.Horizon-since > oldestComparable }
	// What lies beyond the checkpoint's pages is always read in full, as their count may have been too low.
	layout.Pages = max(layout.Pages, old.Count+1)
	switch {
	case len(spans) == 0:
	case old.Identity != fingerprint.Of(layout.Identity) || stale(old.Horizon) || slices.ContainsFunc(spans, func(s checkpoint.Span) bool { return stale(s.Since) }):
		p.req.Logger.WarnContext(ctx, "splitsql: the table was rewritten since the checkpoint; starting again")
		spans = []checkpoint.Span{checkpoint.PageRange(-1, layout.Pages-1, 0)}
	default:
		spans = old.ToResume(spans, layout.Pages)
	}
	p.layOutPages(layout, spans, "the checkpoint reads by page")
	return p.confirmAnswer(ctx)
}

func (p *planner) layOutPages(layout dialect.Layout, spans []checkpoint.Span, reason string) {
	const pageBytes = 8192
	plan := &p.plan
	plan.Strategy, plan.Reason, plan.Needs.Snapshot = checkpoint.ByPage, reason, true
	plan.SQL = chunker.PageStatement(p.query, p.req.Spec.Pages, checkpoint.PageRange(0, 1, 0)).Text
	plan.Work = checkpoint.State{Strategy: checkpoint.ByPage, Spans: spans, Pages: &checkpoint.Pages{Count: layout.Pages, Identity: fingerprint.Of(layout.Identity), Horizon: layout.Horizon}}
	plan.Size = chunker.Size{Units: float64(layout.Pages), Width: pageBytes}
	if p.req.ChunkRows > 0 {
		plan.Size.Fixed = max(1, chunker.WholeNumber(float64(p.req.ChunkRows)*plan.Size.Units/cmp.Or(p.estimate.Read, 1)))
	}
}
