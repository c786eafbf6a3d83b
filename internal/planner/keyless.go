package planner

import "github.com/splitsql/splitsql/internal/rewrite"

// leavesOut reports whether rows should come without a unique key that the query does not select.
// A resume then reads a begun chunk again, which the default guarantee allows. A caller who forces
// the split may count on a resume by key, and a checkpoint keeps the choice that it began with.
func (p *planner) leavesOut(key rewrite.Key) bool {
	const widest = 256 // bytes, beside which no key matters
	q, r := p.query, p.req
	if !r.Guarantee.AllowsRepeats() || !p.readsOneTable() || !q.Grouping.Empty() || q.Limited() || !q.Burdens(key) {
		return false
	}
	if r.From != nil {
		return !key.Unique
	}
	return !r.forced() && len(r.Key) == 0 && p.plan.Size.Width <= widest
}
