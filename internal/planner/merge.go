package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/chunker"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/merge"
	"github.com/splitsql/splitsql/internal/rewrite"
	"github.com/splitsql/splitsql/internal/session"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// Merging is the part of a plan that makes totals or top rows of the results of its chunks. The
// rest of that plan, but for Statement and Summary, is the partial query's.
type Merging struct {
	*merge.Merge
	// Chunks is about how many to cut, unless their length is fixed.
	Chunks int
	// MostRows is how many partial rows show that the plain query would be faster, or 0.
	MostRows int64
	// Forced is true if it is to be merged even where that does not pay.
	Forced bool
}

func (r *Request) mergeQuery(syntax sqltext.Syntax) *merge.Query {
	return merge.Read(merge.Request{
		Spec: r.Spec, Syntax: syntax, Query: r.Statement(), Memory: r.Memory,
		Floats: r.MustSplit || r.ChunkRows > 0, Repeatable: r.Guarantee.VerifiesOffsets(),
	})
}

// orMerge plans to merge a query that could not be split directly, if it is for totals or top rows.
func (p *planner) orMerge(ctx context.Context, direct error) error {
	r := p.req
	if !rewrite.IsRefusal(direct) || errors.Is(direct, errKnownSmall) || !r.Merges || r.Spec == nil || r.Spec.Merging == nil ||
		r.Mock || r.From != nil || p.plan.Statement.Writes {
		return direct
	}
	q := r.mergeQuery(p.syntax)
	if q == nil {
		return direct
	}
	err := p.merge(ctx, q)
	switch asked := p.query != nil; {
	case !rewrite.IsRefusal(err):
		return err
	case errors.Is(err, errFewToMerge) && asked, strings.Contains(direct.Error(), err.Error()):
		return direct
	case errors.Is(err, errFewToMerge), !asked && r.Spec.Merging.Declined == "":
		return err
	}
	return rewrite.Refuse("%v; nor are chunks merged: %v", direct, err)
}

func (p *planner) merge(ctx context.Context, q *merge.Query) error {
	if err := p.admitMerge(ctx, q); err != nil {
		return err
	}
	m, err := q.Prepare(ctx, p.db)
	if err != nil {
		return err
	}
	if top := m.TopGroups(); top != nil {
		if err := p.planPartial(ctx, top); !rewrite.IsRefusal(err) {
			return err
		}
	}
	return p.planPartial(ctx, m)
}

// planPartial makes the plan that of a merge's partial query. After an error it is as it was.
func (p *planner) planPartial(ctx context.Context, m *merge.Merge) error {
	options, _ := rewrite.DriverOptions(p.req.Args)
	request := *p.req
	request.Text, request.Args, request.partial = m.Partial.Text, slices.Concat(options, m.Partial.Args), true
	request.Guarantee, request.Explain = checkpoint.AtLeastOnce, false
	partial := newPlanner(&request, p.db)
	if err := partial.split(ctx); errors.As(err, new(fault.RejectedError)) && !p.req.Spec.IsTransient(err) {
		return rewrite.Refusal("the database rejects the statement of a chunk, as when an aggregate or a grouped expression names an alias; write out that expression")
	} else if err != nil {
		return err
	}
	// The last statement may have subqueries of its own.
	if err := partial.describeTables(ctx, p.plan.Statement); err != nil {
		return err
	}
	merging, err := partial.cutPartial(ctx, m)
	if err != nil {
		return err
	}
	plan := partial.plan
	plan.Statement, plan.Merging, plan.Ordered, plan.ReadAhead = p.plan.Statement, merging, m.Ordered(), false
	p.plan = plan
	return nil
}

// admitMerge asks the database as little as it can, and nothing for what the text or the options refuse.
func (p *planner) admitMerge(ctx context.Context, q *merge.Query) error {
	r := p.req
	if declined := r.Spec.Merging.Declined; declined != "" {
		return cmp.Or(p.judgeKnownSize(), error(rewrite.Refusal(declined)))
	} else if err := cmp.Or(q.Bind(), p.judgeKnownSize(), p.judgeLength(ctx)); err != nil {
		return err
	}
	var causes, advice []string
	if gainless := q.Gainless(); gainless != "" && !r.forced() {
		causes, advice = append(causes, gainless), append(advice, "MustSplit")
	}
	if r.Snapshot == session.Auto {
		causes = append(causes, "chunks are merged only if they see one moment of the data, which on "+r.Spec.Name+" holds off writers briefly")
		advice = append(advice, "SnapshotRequired, or SnapshotOff if they may see several")
	}
	if len(causes) > 0 {
		return rewrite.Refuse("%s; set %s", strings.Join(causes, ", and "), strings.Join(advice, " and "))
	}
	return p.judgeMergeSize(ctx, q)
}

// cutPartial completes the plan of a partial query.
func (p *planner) cutPartial(ctx context.Context, m *merge.Merge) (*Merging, error) {
	if p.plan.Strategy != checkpoint.ByKey {
		return nil, rewrite.Refusal("only ranges of a key are merged; name one in Options.Key")
	}
	var views []string
	for _, table := range p.tables {
		if table.View {
			views = append(views, table.Definition)
		}
	}
	if err := m.Admit(p.query, views); err != nil {
		return nil, err
	}
	var all checkpoint.Span
	var start checkpoint.Tuple
	var err error
	for _, all = range p.plan.Work.Spans {
		// One row would pass for a constant, and get another plan.
		const fewRows = 3
		if start, err = chunker.Walk(ctx, p.db, p.plan.Scan, all, fewRows); err != nil {
			return nil, err
		}
	}
	if p.plan.Scan, err = m.Cut(ctx, p.db, p.plan.Scan, start); err != nil {
		return nil, err
	}
	merging := &Merging{Merge: m, Chunks: max(p.req.Workers, 2), Forced: p.req.forced()}
	if m.Ranks && m.Grouped() && !p.plan.Scan.TakesLimit() {
		return nil, rewrite.Refusal("a chunk could not stop at its best groups")
	} else if !merging.Forced {
		if err := p.judgeMerge(ctx, merging, all); err != nil {
			return nil, err
		}
	}
	what := map[bool]string{false: "totals", true: "top rows"}[m.Ranks]
	p.plan.Reason = fmt.Sprintf("the %s are merged: each range of %s on (%s) gives its own, and a last statement combines them",
		what, p.query.Sources[p.plan.Scan.Source].Alias.Name, strings.Join(p.plan.Key, ", "))
	p.plan.SQL = strings.Join(m.Describe(start, all.Through), ";\n")
	if !m.Grouped() || m.Ranks {
		p.plan.EstimatedRows = max(m.Best(), 1)
	}
	return merging, nil
}

// Sorted returns the statement that gives the rows of a request in the order of its merged result
// under ExactlyOnce. Its text is empty if the request is never merged.
func Sorted(ctx context.Context, r *Request, c dialect.Conn) (dialect.Statement, error) {
	if r.Spec == nil || r.Spec.Merging == nil || r.Spec.Merging.Declined != "" {
		return dialect.Statement{}, nil
	}
	syntax, err := r.Spec.Catalog.Syntax(ctx, c, r.Syntax())
	if q := r.mergeQuery(syntax); err == nil && q != nil && q.Bind() == nil {
		return q.Sorted(ctx, c)
	}
	return dialect.Statement{}, err
}
