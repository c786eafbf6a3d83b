package planner

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/chunker"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/merge"
	"github.com/splitsql/splitsql/internal/rewrite"
)

const (
	// enoughToMerge is above EnoughRows, because a row is added up faster than it is sent.
	enoughToMerge = 100_000
	// A partial row goes out and back and is grouped again. That pays if it stands for so many rows.
	rowsPerPartial = 32
	// So many times fewer partial rows than that cost next to nothing.
	slight = 8
	// A longer chunk would leave workers idle at the end, and is slow to stop.
	longestPartial = 1 << 20
	// The last statement looks up so many keys in a time that does not matter, with and without lists.
	mostListedKeys, mostKeys = 4000, 600
)

const errFewToMerge = rewrite.Refusal("the query reads under 100,000 rows, which is too small to gain from merging; set MustSplit to split it anyway")

// judgeKnownSize refuses a query that is already known to be small.
func (p *planner) judgeKnownSize() error {
	rows, known := max(p.estimate.Read, p.estimate.Repeated), p.estimate.Known
	if !known && len(p.tables) > 0 {
		known = true
		for _, table := range p.tables {
			rows += table.Rows
		}
	}
	if known && rows < enoughToMerge && !p.req.forced() {
		return errFewToMerge
	}
	return nil
}

// judgeMergeSize lets a small query leave as early as one that could be split directly.
func (p *planner) judgeMergeSize(ctx context.Context, q *merge.Query) (err error) {
	r := p.req
	if r.forced() {
		return nil
	} else if r.Workers == 1 {
		return ErrOneWorker
	}
	if p.query == nil || p.query.Limited() && !p.estimate.Known {
		if p.estimate, err = r.Spec.Catalog.Estimate(ctx, p.db, r.Statement()); err != nil && r.Spec.IsTransient(err) {
			return err
		}
	}
	for _, name := range p.plan.Statement.Tables {
		if p.estimate.Known || p.table(name) != nil {
			continue
		}
		table, err := r.Spec.Catalog.Describe(ctx, p.db, name)
		if errors.Is(err, dialect.ErrNoTable) || err == nil && table.View {
			return nil // the plan of the partial query will tell
		} else if err != nil {
			return err
		}
		p.tables[r.Spec.QuoteName(name)] = table
	}
	if err := p.judgeKnownSize(); err != nil {
		return err
	} else if q.Top() && p.estimate.Known && p.estimate.Startup == 0 {
		return rewrite.Refusal("an index gives the rows in order, so one query stops at the LIMIT; set MustSplit to split it anyway")
	}
	return nil
}

// ErrOneWorker refuses a merge whose chunks would be read in turn.
const ErrOneWorker = rewrite.Refusal("one connection would read all chunks, which gains nothing; allow more Workers and connections, or set MustSplit")

// ErrManyGroups refuses a merge whose partial rows are too many to pay.
const ErrManyGroups = rewrite.Refusal("there are so many groups that merging them would cost more than it saves; group by the first columns of an index, or set MustSplit")

const errManyKeys = rewrite.Refusal("LIMIT and OFFSET reach so far that their keys would take long to merge; set MustSplit to split it anyway")

// judgeMerge refuses a merge that would not pay, and says how many chunks to cut. More of them even
// out the work, but each brings its own partial rows.
func (p *planner) judgeMerge(ctx context.Context, m *Merging, all checkpoint.Span) error {
	units, workers := p.plan.Size.Units, p.req.Workers
	partialRows, budget := func(chunks int) float64 { return float64(int64(chunks) * m.Best()) }, float64(mostKeys)
	tooMany := errManyKeys
	switch scan := p.plan.Scan; {
	case m.Top() && !scan.IdentifiesRows() && p.query.Tables[scan.Source].Indexes != nil:
		return rewrite.Refusal("the key is not unique, so the last statement would read many rows again; add a unique index, or set MustSplit")
	case m.Top() && scan.ListsKeys():
		budget = mostListedKeys
	case m.Ranks && m.Grouped():
		if err := p.judgeTopGroups(ctx, m, all); err != nil {
			return err
		}
		budget = max(units, p.estimate.Read) / rowsPerPartial
	case !m.Top():
		groupsIn, err := p.sampleGroups(ctx, m, all)
		if err != nil {
			return err
		}
		partialRows = func(chunks int) float64 { return float64(chunks) * groupsIn(units/float64(chunks)) }
		budget, tooMany = max(units, p.estimate.Read)/rowsPerPartial, ErrManyGroups
		// Past this, what is left of the merge would take about as long as the plain query.
		m.MostRows, p.plan.EstimatedRows = chunker.WholeNumber(8*budget), chunker.WholeNumber(groupsIn(units))
	}
	m.Chunks = workers * int(max(2, math.Ceil(units/longestPartial/float64(workers))))
	for m.Chunks > workers && partialRows(m.Chunks) > budget/slight {
		m.Chunks -= workers
	}
	for m.Chunks > 2 && partialRows(m.Chunks) > budget {
		m.Chunks--
	}
	if partialRows(m.Chunks) > budget {
		return tooMany
	}
	return nil
}

// judgeTopGroups refuses to rank groups if the first are so large that other ranges would share the
// work better. It reads those, so that a value which cannot be merged shows while little is lost.
func (p *planner) judgeTopGroups(ctx context.Context, m *Merging, all checkpoint.Span) error {
	const share, fewest, most = 256, 2, 1000
	rows := int64(min(max(p.plan.Size.Units/share, fewest), most))
	near, err := chunker.Walk(ctx, p.db, p.plan.Scan, all, rows)
	if err != nil {
		return err
	}
	if far, err := chunker.Walk(ctx, p.db, p.plan.Scan, all, 2*rows); err != nil {
		return err
	} else if slices.Equal(near, far) {
		return rewrite.Refusal("the groups are too large to be shared out whole")
	}
	return m.Sample(ctx, p.db, p.plan.Scan.Chunk(all.After, near, m.Limit()), map[string]bool{})
}

// sampleGroups reads two short ranges, and returns a guess of how many groups so many rows have.
// The number grows in step with the rows if the second range has new groups as often as the first, and
// not at all if it has none. A value that cannot be merged shows here too, while little is lost.
func (p *planner) sampleGroups(ctx context.Context, m *Merging, all checkpoint.Span) (func(rows float64) float64, error) {
	const share, fewest, most, shorter = 256, 1000, 20_000, 8
	// A row of the cut table may join several of a larger one.
	scan, rest, joined := p.plan.Scan, all, max(p.estimate.Read/max(p.plan.Size.Units, 1), 1)
	ruler, err := chunker.Measure(ctx, p.db, scan, all)
	if err != nil {
		return nil, err
	}
	groups := map[string]bool{}
	sample := func(length float64) (added float64, err error) {
		if further := ruler.Advance(rest, 1.0/3); further != nil {
			rest.After = further
		}
		through, err := chunker.Walk(ctx, p.db, scan, rest, int64(length))
		if err != nil {
			return 0, err
		}
		before := len(groups)
		if err := m.Sample(ctx, p.db, scan.Chunk(rest.After, through, 0), groups); err != nil {
			return 0, err
		}
		rest.After = through
		return float64(len(groups) - before), nil
	}
	least := math.Ceil(fewest / joined)
	length := min(max(p.plan.Size.Units/share, least), most)
	first, err := sample(length)
	if err != nil || first > 0 && first <= length*joined/rowsPerPartial/slight {
		return func(float64) float64 { return first }, err // few enough, however they grow
	}
	second := max(length/shorter, least)
	added, err := sample(second)
	growth := min(added/second*length/max(first, 1), 1)
	return func(rows float64) float64 { return max(first, added, 1) * math.Pow(rows/length, growth) }, err
}
