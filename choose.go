package splitsql

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rewrite"
)

// choose picks the strategy, and lays out the work.
func (p *planner) choose(ctx context.Context) error {
	p.vetted, p.plan.Ordered = true, len(p.query.OrderBy) > 0
	if p.from != nil && p.from.Strategy == ByPage {
		return p.resumePages(ctx)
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
	scan, err := p.bestScan(ctx, keys)
	if err != nil {
		return err
	}
	return p.planKey(ctx, scan)
}

// refuseAggregate asks the database about a query that may hide an aggregate over all its rows.
// Only such a query makes a row out of none.
func (p *planner) refuseAggregate(ctx context.Context) error {
	if !p.query.MayAggregate || len(p.query.GroupBy) > 0 {
		return nil
	}
	return dialect.EachRow(ctx, p.anchor, p.query.OverNoRows(), func(*sql.Rows) error {
		return rewrite.Refusal("the select list has an aggregate over all rows of the outer query; group by the key, or add up after reading")
	})
}

// planKey fixes the upper end of the scan, so that it does not chase inserts.
func (p *planner) planKey(ctx context.Context, scan *rewrite.Scan) error {
	if !scan.FitsParams() {
		return rewrite.Refusal("the query's arguments leave no room for the bounds of a chunk; pass fewer")
	}
	if err := p.judgeBounds(ctx, scan); err != nil {
		return err
	}
	if p.Snapshot == SnapshotRequired && !p.sessions.shared.Load() {
		if err := p.sessions.pin(ctx, p.anchor, p.explain); err != nil {
			return err
		}
	}
	if p.Guarantee.verifiesOffsets() {
		scan = scan.Repeatable()
	} else {
		scan = scan.InAnyOrder()
	}
	by := &byKey{ownStatements: ownStatements{scan.Width()}, scan: scan, exact: p.ChunkRows > 0}
	p.strategy, p.work = by, state{Strategy: ByKey, Key: storeKey(scan.Key)}
	var last tuple
	if p.from != nil {
		p.work.Spans, p.work.Next = p.from.Spans, p.from.Next
		for _, s := range p.from.Spans {
			last = s.Through
		}
	} else {
		var err error
		if last, err = by.bound(ctx, p.anchor, scan.Last()); err != nil {
			return err
		} else if last != nil {
			p.work.Spans = []span{{Through: last}}
		}
	}
	if last != nil {
		if err := p.judgeChunks(ctx, by, last); err != nil {
			return err
		}
	}
	p.plan.Strategy, p.plan.Key, p.plan.Unique, p.plan.SQL = ByKey, scan.Names(), scan.Unique, scan.Sample(last)
	p.settle(p.keyReason(scan.Key))
	return nil
}

func (p *planner) keyReason(key rewrite.Key) string {
	names, table := strings.Join(key.Names(), ", "), p.query.Sources[key.Source].Alias.Name
	reason := fmt.Sprintf("an index of %s orders (%s)", table, names)
	switch {
	case p.from != nil:
		reason = fmt.Sprintf("the checkpoint splits %s on (%s)", table, names)
	case len(p.Key) > 0:
		reason = fmt.Sprintf("Options.Key splits %s on (%s)", table, names)
	case slices.Equal(key.Names(), p.query.Tables[key.Source].PrimaryKey):
		reason = fmt.Sprintf("the primary key of %s is (%s)", table, names)
	}
	if !key.Indexed && p.query.Tables[key.Source].Indexes != nil {
		reason += "; no index starts with it, so each chunk scans the table"
	}
	if !key.Unique {
		reason += "; it is not proven unique in the result, so a resume reads a begun chunk again"
	}
	return reason
}

// settle completes the Plan of a split query.
func (p *planner) settle(reason string) {
	if p.sessions.limit != "" {
		reason += "; " + p.sessions.limit
	} else if p.sessions.alone {
		reason += "; only one connection can see the table"
	}
	p.plan.Reason, p.plan.Workers, p.plan.Snapshot = reason, p.sessions.workers(), p.sessions.shared.Load()
	for _, table := range p.tables {
		p.plan.Snapshot = p.plan.Snapshot && !table.Unversioned
	}
}
