package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/chunker"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/rewrite"
	"github.com/splitsql/splitsql/internal/session"
)

// fewToPage is the rows of a LIMIT under which a query is not worth a question to the database.
const fewToPage = 10_000

// admitShape refuses a server, a UNION ALL or a LIMIT for what the call alone shows.
func (p *planner) admitShape(context.Context) error {
	if err := p.admitServer(); err != nil {
		return err
	}
	r, what := p.req, "UNION ALL"
	if p.query.Limited() {
		what = "LIMIT or OFFSET"
	} else if p.query.Arms == nil {
		return nil
	}
	_, count, err := p.query.Page()
	switch {
	case err != nil:
		return err
	case r.Window != nil:
		return rewrite.Refuse("%s applies to the whole result, and not to each window; drop it, or put a UNION ALL in a derived table", what)
	case r.Divided:
		return rewrite.Refuse("the parts of a query with %s would not be of one moment; drop it, or put a UNION ALL in a derived table", what)
	case count < fewToPage && !r.forced() && !r.Explain:
		return rewrite.Refuse("LIMIT gives at most %s, which is too few to gain from a split", plural(float64(count), "row"))
	}
	// Rows that are counted, or may move between the arms, make a result only at one moment.
	p.plan.Needs.OneMoment = r.Snapshot == session.Auto
	return nil
}

// judgeShape refuses a UNION ALL or a LIMIT that can be split, where that would not pay.
func (p *planner) judgeShape(scan *rewrite.Scan) error {
	skip, count := scan.Page()
	switch {
	case p.req.forced():
	case isSmall(float64(count), p.plan.Size.Width) || count < fewToPage:
		return rewrite.Refuse("LIMIT gives at most %s, which is too few to gain from a split; set MustSplit to split it anyway", plural(float64(count), "row"))
	case skip > count, p.query.Limited() && (!p.readsOneTable() || !p.query.Where.Empty() && !scan.Filtered):
		return rewrite.Refusal("finding the ends of the LIMIT and OFFSET would repeat much of the query's work; set MustSplit to split it anyway")
	}
	p.plan.Size.Units = min(p.plan.Size.Units, float64(count))
	return nil
}

// judgeMoment refuses chunks that must see one moment, if one connection would have to read them all.
func (p *planner) judgeMoment() error {
	if p.req.forced() || !p.plan.Needs.OneMoment || p.db.Shared() {
		return nil
	}
	return rewrite.Refuse("chunks of a LIMIT or UNION ALL must see one moment of the data, which on %s holds off writers briefly; "+
		"set SnapshotRequired, or SnapshotOff if they may see several", p.req.Spec.Name)
}

// most returns how many more rows the query's LIMIT allows, or 0 if it has none.
func (p *planner) most() int64 {
	if p.req.From != nil {
		return p.req.From.Most
	} else if _, count, _ := p.query.Page(); count < math.MaxInt64 {
		return count
	}
	return 0
}

// fixClock gives all chunks one moment: the checkpoint's, or else the present one.
func (p *planner) fixClock(ctx context.Context) error {
	if !p.query.ReadsClock() {
		return nil
	} else if from := p.req.From; from != nil {
		if p.moment = from.Clock; !p.query.FixClock(p.moment) {
			return fmt.Errorf("%w: its moment is not one of this query", fault.ErrCheckpointInvalid)
		}
		return nil
	}
	statement, err := p.query.Moment()
	if err != nil {
		return err
	}
	p.moment = make([]string, len(p.plan.Statement.Clocks))
	dest := make([]any, len(p.moment))
	for i := range dest {
		dest[i] = &p.moment[i]
	}
	if err = dialect.ScanRow(ctx, p.db, statement, dest...); err == nil && !p.query.FixClock(p.moment) {
		return rewrite.Refusal("the clock gives a value that cannot be written as a constant; pass the time as an argument")
	}
	return err
}

// planArms plans each SELECT of a UNION ALL as a query of its own. One that is refused is one chunk.
func (p *planner) planArms(ctx context.Context) error {
	queries, err := p.query.SplitArms()
	if err = cmp.Or(err, p.judgeSize()); err != nil {
		return err
	} else if from := p.req.From; from != nil && len(from.Arms) != len(queries) {
		return fmt.Errorf("%w: its arms are not those of the query", fault.ErrCheckpointInvalid)
	}
	plan, work := p.plan, checkpoint.State{Strategy: checkpoint.ByKey}
	var reasons []string
	var refusal error
	for i, query := range queries {
		arm, err := p.planArm(ctx, i, query)
		switch {
		case err != nil && (!rewrite.IsRefusal(err) || p.req.From != nil && p.req.From.Arms[i] != nil):
			return err
		case err != nil:
			refusal, arm = cmp.Or(refusal, err), &Plan{Summary: Summary{Reason: "it is one chunk, as " + err.Error()}}
			arm.Work.Spans = []checkpoint.Span{{}}
		case plan.Scan == nil:
			plan.Strategy, plan.Scan, plan.Key, plan.SQL, plan.Size.Fixed = arm.Strategy, arm.Scan, arm.Key, arm.SQL, arm.Size.Fixed
		}
		plan.Restarts = plan.Restarts || arm.Restarts
		for _, span := range arm.Work.Spans {
			span.Arm = i
			work.Spans = append(work.Spans, span)
		}
		plan.Arms, work.Arms = append(plan.Arms, chunker.Arm{Scan: arm.Scan, Uncut: query.Uncut()}), append(work.Arms, arm.Work.Key)
		cause, _, _ := strings.Cut(arm.Reason, ";")
		plan.Size.Units, reasons = plan.Size.Units+arm.Size.Units, append(reasons, fmt.Sprintf("in number %d %s", i+1, cause))
	}
	if plan.Scan == nil {
		return refusal
	} else if from := p.req.From; from != nil {
		work.Spans, work.Next = from.Spans, from.Next
	}
	plan.Work, plan.Reason = work, "each SELECT of the UNION ALL is read on its own: "+strings.Join(reasons, ", ")+"; "+plan.resumes()
	p.plan = plan
	return nil
}

func (p *planner) planArm(ctx context.Context, place int, query *rewrite.Query) (*Plan, error) {
	arm, request := *p, *p.req
	arm.req, arm.query, arm.estimate = &request, query, dialect.Estimate{}
	if from := p.req.From; from != nil && from.Arms[place] == nil {
		return nil, rewrite.Refusal("the checkpoint says so")
	} else if from != nil {
		request.From = &checkpoint.State{Strategy: checkpoint.ByKey, Key: from.Arms[place]}
		for _, span := range from.Spans {
			if span.Arm == place {
				request.From.Spans = append(request.From.Spans, span)
			}
		}
	}
	keys, err := arm.keys(ctx)
	if mistake := fault.UsageError(""); errors.As(err, &mistake) {
		return nil, rewrite.Refusal(mistake) // Options.Key may be meant for another arm
	} else if err != nil {
		return nil, err
	}
	if p.estimate.Known || !request.forced() {
		if arm.estimate, err = request.Spec.Catalog.Estimate(ctx, p.db, query.Plain()); err != nil {
			return nil, err
		}
	}
	scan, err := arm.bestScan(ctx, keys)
	if err != nil {
		return nil, err
	}
	return &arm.plan, arm.planKey(ctx, scan)
}

// Extent returns the spans that hold all the rows of a plan by key, as c sees them.
func (p *Plan) Extent(ctx context.Context, c dialect.Conn) (spans []checkpoint.Span, err error) {
	if p.Arms == nil {
		return chunker.PageExtent(ctx, c, p.Scan)
	}
	for i, arm := range p.Arms {
		own := []checkpoint.Span{{}}
		if arm.Scan != nil {
			if own, err = chunker.Extent(ctx, c, arm.Scan); err != nil {
				return nil, err
			}
		}
		for _, span := range own {
			span.Arm = i
			spans = append(spans, span)
		}
	}
	return spans, nil
}
