package planner

import (
	"slices"

	"github.com/splitsql/splitsql/internal/rewrite"
	"github.com/splitsql/splitsql/internal/session"
)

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

// standsAlone reports whether a column such as the time of an insert may be the key without the
// primary one, which spares the server a sort or the rows that the filter drops. It makes a resume
// dearer, so it is for a scan under a required snapshot, which is seldom resumed.
func (p *planner) standsAlone(key rewrite.Key) bool {
	r := p.req
	return key.Columns[0].Serial && r.Snapshot == session.Required && r.Guarantee.AllowsRepeats() && !r.forced() && len(r.Key) == 0 && r.Window == nil
}

// judgeRanges refuses a query whose rows cost the server less than testing them against a range would.
func (p *planner) judgeRanges(key rewrite.Key) error {
	if !p.req.Spec.CostlyRanges || p.req.From != nil || !p.query.LighterThanRange(key) || !p.leavesOut(key) {
		return nil
	}
	return rewrite.Refusal("rows this narrow would cost the server nearly twice as much in ranges; set MustSplit to split it anyway, as over a slow link")
}

// judgeQuick refuses a query that the optimizer expects to be over before helpers could join it,
// if its chunks would each visit most pages for their groups, or have few rows to send.
func (p *planner) judgeQuick(key rewrite.Key) error {
	q, estimate := p.query, p.estimate
	gainless := p.readsOneTable() && estimate.Rows < p.plan.Size.Units/3
	if !q.Grouping.Empty() || q.Distinct {
		gainless = key.Columns[0].Scattered
	}
	if p.req.forced() || !gainless || !estimate.Known || estimate.Work >= p.req.Spec.QuickWork {
		return nil
	}
	return rewrite.Refusal("the database sifts or groups these rows sooner than chunks could; set MustSplit to split it anyway")
}

// judgePinning refuses a light read of one table if its workers would first have to begin together
// under a lock. Dialling and checking them all takes as long as reading some 50,000 rows.
func (p *planner) judgePinning() error {
	const rowsFactor, bytesFactor = 5, 10 // times the size that is too small for any split
	q, r := p.query, p.req
	light := !r.partial && q.Grouping.Empty() && !q.Distinct && !q.Computes()
	rows := p.plan.Size.Units
	switch {
	case r.forced(), r.Snapshot != session.Required && (!p.plan.Needs.OneMoment || !q.Limited()), p.db.Shared(), !r.Spec.CostlyRanges:
		return nil
	case !light, !p.readsOneTable() && !q.Flat(), rows >= rowsFactor*EnoughRows, rows*float64(p.plan.Size.Width) >= bytesFactor*enoughBytes:
		return nil
	}
	return rewrite.Refusal("one table of this size is read sooner than several connections could share a snapshot; set MustSplit to split it anyway")
}

// inPlaceFirst moves a unique key that follows the order on disk ahead of one that does not, through
// which each row would cost a page.
func (p *planner) inPlaceFirst(keys []rewrite.Key) []rewrite.Key {
	inPlace := func(key rewrite.Key) bool { return key.Unique && !key.Columns[0].Scattered }
	i := slices.IndexFunc(keys, inPlace)
	if i <= 0 || !keys[0].Columns[0].Scattered || keys[0].Filtered || p.req.forced() {
		return keys
	}
	return slices.Concat(keys[i:i+1], keys[:i], keys[i+1:])
}
