package planner

import (
	"cmp"
	"context"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/chunker"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rewrite"
)

const (
	// EnoughRows or enoughBytes take about as long to read as planning and dialling do.
	EnoughRows  = 50_000
	enoughBytes = 3 << 20
	// Fewer rows than this are not worth asking the catalog for their width.
	fewRows = 500
	// A filter is selective if it reads under this share of the rows that chunks would pass over.
	selective = 0.25
	// A filter's own index is worth following if its range has under this share of them.
	narrowed = 0.7
	// Chunks may cost this many times the plain query in all.
	mostOverhead = 1.5
)

func isSmall(rows float64, width int) bool {
	return rows < EnoughRows && rows*float64(width) < enoughBytes
}

// isLight is isSmall, unless a subquery makes much work of each row.
func (p *planner) isLight(rows float64, width int) bool {
	return isSmall(rows, width) && p.estimate.Repeated < enoughToMerge
}

func (p *planner) refuseSmall(rows float64) error {
	return rewrite.Refuse("the query reads about %s, which is too small to gain; set MustSplit to split it anyway", plural(rows, "row"))
}

// consultEstimate lets a small query leave after one round trip.
func (p *planner) consultEstimate(ctx context.Context) error {
	estimate, err := p.req.Spec.Catalog.Estimate(ctx, p.db, p.query.Plain())
	if err != nil {
		// EXPLAIN may need a privilege. If the query itself is at fault, readShape will say so.
		if p.req.Spec.IsTransient(err) {
			return err
		}
		return ctx.Err()
	}
	if err := p.admitVariant(estimate.Variant); err != nil {
		return err
	}
	p.estimate, p.plan.EstimatedRows = estimate, chunker.WholeNumber(estimate.Rows)
	small := estimate.Known && (estimate.Width > 0 && p.isLight(estimate.Read, estimate.Width) || estimate.Read < fewRows)
	// Options.Key is checked whatever the size, and a Connector wants to know the table.
	if small && !p.req.forced() && len(p.req.Key) == 0 && !p.req.Sizes.wantsTable(p) {
		return p.refuseSmall(estimate.Read)
	}
	return nil
}

// measureWidth takes the bytes in a row from the optimizer, or else from the catalog.
func (p *planner) measureWidth() {
	if p.plan.Size.Width = p.estimate.Width; p.plan.Size.Width > 0 {
		return
	}
	for _, table := range p.tables {
		p.plan.Size.Width += table.Width
	}
}

// judgeSize refuses a query that the catalog shows to be small.
func (p *planner) judgeSize() error {
	rows := 0.0
	for _, table := range p.tables {
		rows += table.Rows
	}
	if p.estimate.Known {
		rows = p.estimate.Read
	} else if rows == 0 {
		return nil
	}
	if !p.req.forced() && p.isLight(rows, p.plan.Size.Width) {
		p.plan.EstimatedRows = cmp.Or(p.plan.EstimatedRows, chunker.WholeNumber(rows))
		return p.refuseSmall(rows)
	}
	return nil
}

// bestScan takes the first key, unless the filter reaches far fewer rows through another.
func (p *planner) bestScan(ctx context.Context, keys []rewrite.Key) (*rewrite.Scan, error) {
	var best *rewrite.Scan
	for _, key := range keys {
		if best != nil && (!key.Filtered || max(p.plan.Size.Units, p.estimate.Read) < fewRows && p.req.Window == nil) {
			continue
		} else if p.standsAlone(key) {
			key = p.query.Untied(key)
		}
		scan := p.query.Scan(key, p.plan.Window.rows())
		rows, err := p.cover(ctx, scan)
		if err != nil {
			return nil, err
		}
		// MySQL counts a range of an index afresh, while its count of the table may be stale. If the
		// query reads just that range, the optimizer has chosen that index.
		chosen := p.estimate.Known && p.req.Spec.Pages == nil && rows == p.estimate.Read && rows != p.plan.Size.Units
		chosen = chosen || p.standsAlone(key) && !key.Unique && rows < narrowed*p.plan.Size.Units
		if best == nil || rows < selective*p.plan.Size.Units || (chosen || p.estimate.Seeks) && !best.Filtered {
			best, p.plan.Size.Units = scan, rows
		}
	}
	if !p.estimate.Known {
		p.plan.EstimatedRows = chunker.WholeNumber(p.plan.Size.Units)
	}
	// Between two runs an update could move a row along the filter's index, and so past the scan.
	p.plan.Restarts = p.standsAlone(best.Key) && !best.Unique && best.Columns[0].Name != keys[0].Columns[0].Name
	return best, p.judgeKey(best.Key, keys[0])
}

// cover estimates the rows that the chunks of a scan pass over.
func (p *planner) cover(ctx context.Context, scan *rewrite.Scan) (float64, error) {
	if p.estimate.Known && p.query.Where.Empty() && p.readsOneTable() && p.req.Window == nil {
		return p.estimate.Read, nil
	}
	if p.estimate.Known {
		estimate, err := p.req.Spec.Catalog.Estimate(ctx, p.db, scan.Cover())
		return estimate.Read, err
	}
	var rows float64
	if err := dialect.ScanRow(ctx, p.db, scan.Count(EnoughRows), &rows); err != nil || rows < EnoughRows {
		return rows, err
	}
	return max(rows, p.query.Tables[scan.Source].Rows), nil
}

// judgeKey refuses a key whose chunks would pass over rows that the plain query does not touch.
func (p *planner) judgeKey(key, usual rewrite.Key) error {
	table := p.query.Tables[key.Source]
	switch {
	case p.req.forced():
		return nil
	case p.isLight(p.plan.Size.Units, p.plan.Size.Width) && (len(p.query.Sources) == 1 || !p.estimate.Known):
		return p.refuseSmall(p.plan.Size.Units)
	case !key.Indexed && !table.View && p.query.Sources[key.Source].Table != nil:
		return rewrite.Refuse("no index starts with %s, so each chunk would scan the table; add one, or set MustSplit", key.Columns[0].Name)
	case key.Sorts:
		return rewrite.Refusal("the server cannot read a range of a descending index backwards, so each chunk would sort; reverse the ORDER BY, or set MustSplit")
	case p.estimate.Known && p.estimate.Read < selective*p.plan.Size.Units, p.estimate.Seeks && !key.Filtered && len(p.query.Sources) == 1:
		return rewrite.Refusal("the filter is selective, and chunks would pass over rows that one query skips; filter on the key, or set MustSplit")
	case p.req.Spec.Pages != nil && key.Columns[0].Name != usual.Columns[0].Name && (key.Columns[0].Scattered || !key.Unique) && !p.standsAlone(key):
		return rewrite.Refuse("the filter uses the index on %s, which one query reads faster than chunks do; set MustSplit to split it anyway", key.Columns[0].Name)
	}
	return nil
}

func (p *planner) readsOneTable() bool {
	return len(p.query.Sources) == 1 && !p.query.Nested && !p.query.Tables[0].View && !p.query.Tables[0].Guarded
}

// judgeBounds refuses a view, CTE or derived table that has to be worked out whole to give one
// key. Finding that out by trying would cost as much as the query.
func (p *planner) judgeBounds(ctx context.Context, scan *rewrite.Scan) error {
	if p.req.forced() || !p.estimate.Known || p.query.Sources[scan.Source].Table != nil && !p.query.Tables[scan.Source].View {
		return nil
	}
	estimate, err := p.req.Spec.Catalog.Estimate(ctx, p.db, scan.Bare().Last())
	if err == nil && estimate.Startup > selective*p.estimate.Work {
		return rewrite.Refuse("no index leads to the key inside %s, so each bound would read all of it; query its tables, or set MustSplit", p.query.Sources[scan.Source].Alias.Name)
	}
	return err
}

const errRepeatsWork = rewrite.Refusal("each chunk would repeat the work of a join or subquery; index the joined columns, or set MustSplit")

// judgeChunks tries the first chunk on the optimizer, for a query that is more than a table and a
// filter. A range is not always carried across a join or into a subquery, and then every chunk
// does that work again. This also catches a rewriting that the database rejects.
func (p *planner) judgeChunks(ctx context.Context, scan *rewrite.Scan, last checkpoint.Tuple) error {
	simple := p.readsOneTable()
	if simple && p.query.Grouping.Empty() && !p.query.Distinct || p.req.From != nil {
		return nil
	}
	const fewestChunks = 8
	rows := max(1, min(p.plan.Size.Units/fewestChunks, float64(chunker.LargestChunk/max(p.plan.Size.Width, 1))))
	if p.req.partial {
		rows = max(1, min(p.plan.Size.Units/fewestChunks, longestPartial))
	}
	through := last
	if !simple && !p.req.forced() {
		var err error
		if through, err = chunker.Reach(ctx, p.db, scan, last, chunker.WholeNumber(rows), p.plan.Size.Units); err != nil {
			return err
		}
	}
	// The first row's key stands in for a lower bound, as an open end would mislead the optimizer.
	first, err := chunker.Walk(ctx, p.db, scan, checkpoint.Span{Through: through}, 1)
	if err != nil {
		return err
	}
	var work float64
	var rebuilds bool
	for _, statement := range scan.Bare().Chunk(first, through, 0) {
		estimate, err := p.req.Spec.Catalog.Estimate(ctx, p.db, statement)
		if err != nil && p.estimate.Known {
			return err
		}
		work, rebuilds = work+estimate.Work-estimate.Excess, rebuilds || estimate.Rebuilds
	}
	// Of a view that only filters a table, the optimizer overstates the chunks.
	repeats := !p.query.Flat() && work*p.plan.Size.Units/rows > mostOverhead*p.estimate.Work
	if !simple && !p.req.forced() && (rebuilds || repeats) {
		return errRepeatsWork
	}
	return nil
}
