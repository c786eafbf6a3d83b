package merge

import (
	"slices"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// TopGroups returns another way to merge the best few of many groups, or nil if the query is not for
// those. It needs a key that keeps each group within one chunk. The chunks run the caller's own
// statement, which ranks their groups, and add the partial row to each. Unlike top rows, the winners
// are not read again, since the best groups are often the largest.
func (m *Merge) TopGroups() *Merge {
	t, ok := m.way.(*totals)
	s := m.summary
	if !ok || !m.Grouped() || !m.Limited() || s.Distinct || s.Windows || len(s.Order) == 0 || !t.computes(s.Order[0].Expression) ||
		slices.ContainsFunc(s.Aggregates, isDistinct) { // that takes several partial rows for a group
		return nil
	}
	ranked := *t
	ranked.skipped = len(m.plain)
	head, rest := sqltext.Span{Start: s.Body.Start, End: s.List.End}, sqltext.Span{Start: s.List.End, End: s.Body.End}
	body := dialect.Format("%s, %s %s", t.text.SQL(head), t.exports(), t.text.SQL(rest))
	return &Merge{Query: m.Query, Partial: m.Spec.Render(m.repeatably(body, len(m.plain))), Ranks: true, plain: m.plain, way: &ranked}
}

// computes reports whether an expression has an aggregate. Without one, an index may give its order.
func (t *totals) computes(e sqltext.Expression) bool {
	return slices.ContainsFunc(e, func(p sqltext.Piece) bool {
		return p.Kind == sqltext.PieceAggregate || p.Kind == sqltext.PieceItem && t.computes(t.summary.Items[p.Index])
	})
}
