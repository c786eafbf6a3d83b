package splitsql

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fingerprint"
	"github.com/splitsql/splitsql/internal/rewrite"
)

// byPage cuts a table into ranges of pages. Its bounds are tuples of one page number.
type byPage struct {
	ownStatements
	query *rewrite.Query
	pages dialect.Pages
}

func pageRange(after, through int64, since uint64) span {
	return span{After: tuple{after}, Through: tuple{through}, Since: since}
}

func (s *span) pages() (after, through int64) {
	after, _ = s.After[0].(int64)
	through, _ = s.Through[0].(int64)
	return after, through
}

func (b *byPage) cut(_ context.Context, _ *session, rest span, units int64) (cut, error) {
	after, through := rest.pages()
	if through-after <= units {
		return cut{through: rest.Through}, nil
	}
	return cut{through: tuple{after + units}, measured: rest.Since == 0}, nil
}

func (b *byPage) statements(s span, _ int64) []dialect.Statement {
	after, through := s.pages()
	return []dialect.Statement{b.query.Within(b.pages.Range(b.query.Qualifier(0), after, through, s.Since))}
}

// suitsPages reports whether the query allows ByPage, and has no key that would be as fast.
func (p *planner) suitsPages(keys []rewrite.Key) bool {
	q := p.query
	switch {
	case p.Spec.Pages == nil, !p.sessions.shared.Load(), !p.Guarantee.allowsRepeats(), p.from != nil, p.mark != nil, len(p.Key) > 0,
		len(q.Sources) > 1, q.Sources[0].Table == nil, q.Tables[0].View, q.Nested, q.Distinct, !q.Grouping.Empty(), p.plan.Ordered:
		return false
	case len(keys) == 0:
		return true
	}
	filtered := slices.ContainsFunc(keys, func(key rewrite.Key) bool { return key.Filtered })
	return keys[0].Columns[0].Scattered && !p.keyed && !filtered
}

// planPages reports false if the table cannot be read by page, or the filter is too selective for that.
func (p *planner) planPages(ctx context.Context, keys []rewrite.Key) (bool, error) {
	table := p.query.Tables[0]
	if len(table.Indexes) > 0 && p.estimate.Read < selective*table.Rows && !p.forced() {
		return false, nil
	}
	layout, err := p.Spec.Pages.Layout(ctx, p.anchor, p.query.Sources[0].Table)
	if err != nil || layout.Pages == 0 {
		return false, err
	}
	reason := "the table has no key to follow"
	if len(keys) > 0 {
		reason = fmt.Sprintf("the key column %s is unrelated to the order on disk", keys[0].Columns[0].Name)
	}
	return true, p.layOutPages(ctx, layout, []span{pageRange(-1, layout.Pages-1, 0)}, reason+", so it is read by page")
}

// resumePages starts again if the page numbers have lost their meaning.
func (p *planner) resumePages(ctx context.Context) error {
	if !p.sessions.shared.Load() {
		return fmt.Errorf("%w: the checkpoint reads by page, which needs one; drop SnapshotOff", ErrNoSnapshot)
	}
	if p.Spec.Pages == nil || len(p.query.Sources) > 1 || p.query.Sources[0].Table == nil || len(p.Key) > 0 {
		return mismatch("the key differs: the checkpoint reads by page")
	}
	layout, err := p.Spec.Pages.Layout(ctx, p.anchor, p.query.Sources[0].Table)
	if err != nil {
		return err
	} else if layout.Identity == "" {
		return rewrite.Refusal("the table can no longer be read by page")
	}
	const oldestComparable = 1 << 30 // well inside the wrap-round of transaction numbers
	old, spans := p.from.Pages, p.from.Spans
	stale := func(since uint64) bool { return since != 0 && layout.Horizon-since > oldestComparable }
	switch {
	case len(spans) == 0:
	case old.Identity != fingerprint.Of(layout.Identity) || stale(old.Horizon) || slices.ContainsFunc(spans, func(s span) bool { return stale(s.Since) }):
		p.Logger.WarnContext(ctx, "splitsql: the table was rewritten since the checkpoint; starting again")
		spans = []span{pageRange(-1, layout.Pages-1, 0)}
	default:
		spans = pagesToResume(spans, old, layout.Pages)
	}
	return p.layOutPages(ctx, layout, spans, "the checkpoint reads by page")
}

// pagesToResume adds to the remaining ranges the places that their rows may have moved to: the
// finished pages, for rows written since the old snapshot, and any new pages.
func pagesToResume(remaining []span, old *storedPages, pages int64) []span {
	var spans []span
	reached := int64(-1)
	add := func(through int64, since uint64) {
		if through <= reached {
			return
		}
		if n := len(spans) - 1; n >= 0 && (spans[n].Since == 0) == (since == 0) {
			spans[n].Through, spans[n].Since = tuple{through}, min(spans[n].Since, since)
		} else {
			spans = append(spans, pageRange(reached, through, since))
		}
		reached = through
	}
	for _, s := range remaining {
		after, through := s.pages()
		add(after, old.Horizon)
		add(through, s.Since)
	}
	add(old.Count-1, old.Horizon)
	add(pages-1, 0)
	return spans
}

func (p *planner) layOutPages(ctx context.Context, layout dialect.Layout, spans []span, reason string) error {
	const pageBytes = 8192
	by := &byPage{ownStatements: ownStatements{len(p.columns)}, query: p.query, pages: p.Spec.Pages}
	p.strategy, p.units, p.width = by, float64(layout.Pages), pageBytes
	p.work = state{Strategy: ByPage, Spans: spans, Pages: &storedPages{Count: layout.Pages, Identity: fingerprint.Of(layout.Identity), Horizon: layout.Horizon}}
	p.plan.Strategy, p.plan.SQL = ByPage, by.statements(pageRange(0, 1, 0), 0)[0].Text
	p.settle(reason)
	if p.ChunkRows > 0 {
		p.pagesPerChunk = max(1, wholeNumber(float64(p.ChunkRows)*p.units/cmp.Or(p.estimate.Read, 1)))
	}
	return p.sessions.require(ctx, p.anchor)
}
