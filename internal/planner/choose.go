package planner

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/chunker"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rewrite"
	"github.com/splitsql/splitsql/internal/session"
)

// choose picks the strategy, and lays out the work.
func (p *planner) choose(ctx context.Context) error {
	defer func() { p.plan.Work.Clock, p.plan.Work.Most = p.moment, p.most() }()
	p.plan.Ordered, p.plan.Needs.OneTable = len(p.query.OrderBy) > 0, p.readsOneTable()
	p.measureWidth()
	needsTransaction := p.req.Snapshot == session.Required && p.req.Spec.Snapshots.UnstableReads
	p.plan.ReadAhead = !isSmall(p.estimate.Rows, p.plan.Size.Width) && !p.plan.MayHaveEffects() && !needsTransaction && !p.plan.Needs.Private
	if p.req.From != nil && p.req.From.Strategy == checkpoint.ByPage {
		return p.resumePages(ctx)
	} else if p.query.Arms != nil {
		return p.planArms(ctx)
	}
	keys, err := p.keys(ctx)
	if err != nil && !rewrite.IsRefusal(err) {
		return err
	}
	if small := p.judgeSize(); small != nil {
		return small
	}
	if p.suitsPages(keys) {
		if ok, err := p.planPages(ctx, keys); ok || err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	if err = p.planKeys(ctx, keys); errors.Is(err, errRepeatsWork) && p.req.partial && len(p.req.Key) == 0 {
		return p.planOutermost(ctx, keys[0].Source)
	}
	return err
}

// planKeys plans the scan by the best of the keys of one source.
func (p *planner) planKeys(ctx context.Context, keys []rewrite.Key) error {
	scan, err := p.bestScan(ctx, p.inPlaceFirst(keys))
	if err == nil {
		err = p.judgeRanges(scan.Key)
	}
	if err != nil {
		return err
	}
	return p.planKey(ctx, scan)
}

// planOutermost cuts the table from which the optimizer's join starts, after ranges of the largest
// have proved costly. Each chunk is then a part of the plain query's own loop. Only a partial query
// can afford that, since one row of a small table may join any number of others.
func (p *planner) planOutermost(ctx context.Context, tried int) error {
	source := p.query.Source(p.estimate.Outermost)
	if source < 0 || source == tried || p.query.Tables[source].Rows < fewRows {
		return errRepeatsWork
	}
	keys, err := p.query.Keys(source)
	if err != nil || keys[0].Source != source {
		return errRepeatsWork
	} else if err := p.planKeys(ctx, keys); !rewrite.IsRefusal(err) {
		return err
	}
	return errRepeatsWork
}

// refuseAggregate asks the database about a query that may hide an aggregate over all its rows.
// Only such a query makes a row out of none.
func (p *planner) refuseAggregate(ctx context.Context) error {
	if !p.query.MayAggregate || len(p.query.GroupBy) > 0 {
		return nil
	}
	return dialect.EachRow(ctx, p.db, p.query.OverNoRows(), func(*sql.Rows) error {
		return rewrite.Refusal("the select list has an aggregate over all rows of the outer query; group by the key, or add up after reading")
	})
}

// planKey lays out the work of a scan, unless that would not pay.
func (p *planner) planKey(ctx context.Context, scan *rewrite.Scan) error {
	if !scan.FitsParams() {
		return rewrite.Refusal("the query's arguments leave no room for the bounds of a chunk; pass fewer")
	}
	if err := cmp.Or(p.judgeShape(scan), p.judgeQuick(scan.Key), p.judgePinning(), p.judgeMoment()); err != nil {
		return err
	}
	if err := scan.Doubt(); err != nil && !p.req.begun() {
		return err
	}
	if err := scan.WindowFault(p.req.Guarantee.VerifiesOffsets()); err != nil {
		return err
	}
	if err := p.judgeBounds(ctx, scan); err != nil {
		return err
	}
	if err := p.confirmAnswer(ctx); err != nil {
		return err
	}
	keyless := p.leavesOut(scan.Key)
	if keyless {
		scan = scan.Keyless()
	}
	work := checkpoint.State{Strategy: checkpoint.ByKey, Key: storeKey(scan.Key)}
	work.Key.Traced = p.query.Traced()
	work.Key.AllTies = !scan.Unique && p.req.Guarantee.VerifiesOffsets() && (p.req.From == nil || p.req.From.Key.AllTies)
	switch {
	case keyless:
	case work.Key.AllTies:
		scan = scan.Repeatable()
	case p.req.Guarantee.VerifiesOffsets():
		scan = scan.RoughlyRepeatable()
	case p.req.Guarantee == checkpoint.AtLeastOnce:
		scan = scan.Marking()
	default:
		scan = scan.InAnyOrder()
	}
	if p.req.From != nil {
		work.Spans, work.Next = p.req.From.Spans, p.req.From.Next
	} else {
		var err error
		if work.Spans, err = chunker.PageExtent(ctx, p.db, scan); err != nil {
			return err
		}
	}
	var last checkpoint.Tuple
	for _, s := range work.Spans {
		last = s.Through
	}
	if last != nil {
		if err := p.judgeChunks(ctx, scan, last); err != nil {
			return err
		}
	}
	p.plan.Strategy, p.plan.Key, p.plan.Unique, p.plan.SQL = checkpoint.ByKey, scan.Names(), scan.Unique, scan.Sample(last)
	p.plan.Reason, p.plan.Scan, p.plan.Work, p.plan.Size.Fixed = p.keyReason(scan, keyless), scan, work, int64(p.req.ChunkRows)
	return nil
}

// resumes says what a resume repeats if the key is not unique.
func (p *Plan) resumes() string {
	if p.Restarts {
		return "a resume reads all rows again"
	}
	return "a resume reads a begun chunk again"
}

func (p *planner) keyReason(scan *rewrite.Scan, keyless bool) string {
	key := scan.Key
	names, table := strings.Join(key.Names(), ", "), p.query.Sources[key.Source].Alias.Name
	reason := fmt.Sprintf("an index of %s orders (%s)", table, names)
	switch {
	case p.req.From != nil:
		reason = fmt.Sprintf("the checkpoint splits %s on (%s)", table, names)
	case len(p.req.Key) > 0:
		reason = fmt.Sprintf("Options.Key splits %s on (%s)", table, names)
	case p.query.Sources[key.Source].Table == nil || p.query.Tables[key.Source].View:
		reason = fmt.Sprintf("an index behind %s orders (%s)", table, names)
	case slices.Equal(key.Names(), p.query.Tables[key.Source].PrimaryKey):
		reason = fmt.Sprintf("the primary key of %s is (%s)", table, names)
	}
	if !key.Indexed && p.query.Tables[key.Source].Indexes != nil {
		reason += "; no index starts with it, so each chunk scans the table"
	}
	switch {
	case keyless:
		reason += "; the rows come without it, so a resume reads a begun chunk again; select it, or set MustSplit, to resume by key"
	case p.plan.Restarts:
		reason += "; an update could move a row along it, so " + p.plan.resumes() + "; set MustSplit to resume by key"
	case scan.Marks():
		reason += "; it is unique only where it has no NULL, so a resume may repeat rows that have one"
	case !key.Unique:
		reason += "; it is not proven unique in the result, so a resume reads a begun chunk again"
	}
	return reason
}
