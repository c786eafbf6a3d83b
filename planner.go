package splitsql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rewrite"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// planner is one attempt to split a request. Each step fills in some fields, or stops with a
// rewrite.Refusal, which means Single.
type planner struct {
	*request
	plan     Plan
	sessions *sessions
	anchor   *session

	statement *sqltext.Statement
	query     *rewrite.Query
	estimate  dialect.Estimate
	columns   []rowbuf.Column
	// tables has every table that the query reads, through views too, by its quoted name.
	tables map[string]*dialect.Table
	// vetted is true once the query and its views are known to only read.
	vetted bool

	strategy strategy
	// work is the checkpoint before any row is read, less the identity.
	work state
	// units is about how many rows or pages there are to cut, and width the bytes in one.
	units float64
	width int
	// pagesPerChunk is Options.ChunkRows for ByPage.
	pagesPerChunk int64
}

func newPlanner(r *request) *planner {
	return &planner{request: r, sessions: newSessions(r), tables: map[string]*dialect.Table{}}
}

func (p *planner) split(ctx context.Context) error {
	return runSteps(ctx, p.analyse, p.bind, p.consultEstimate, p.readShape, p.describe, p.choose)
}

func runSteps(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) connect(ctx context.Context) (err error) {
	if p.anchor == nil {
		p.anchor, err = p.sessions.open(ctx)
	}
	return err
}

// analyse reads the text. It needs a connection only if a setting could change the reading.
func (p *planner) analyse(ctx context.Context) error {
	syntax := p.syntax()
	p.statement = sqltext.Analyze(p.text, syntax)
	if p.sizes.recall(p) {
		return errKnownSmall
	}
	if p.Spec != nil && sqltext.ModeMatters(p.text, syntax.Flavor) {
		if err := p.connect(ctx); err != nil {
			return err
		}
		actual, err := p.Spec.Catalog.Syntax(ctx, p.anchor, syntax)
		if err != nil {
			return err
		} else if actual != syntax {
			p.statement = sqltext.Analyze(p.text, actual)
		}
	}
	switch {
	case p.from != nil && p.statement.Writes && len(p.from.Spans) > 0:
		return errResumedWrite
	case p.from != nil && p.from.Strategy == Single:
		return rewrite.Refusal("the checkpoint is of a query that was not split")
	case p.Mock:
		return rewrite.Refusal("the driver is go-sqlmock, which gets exactly the caller's query")
	case p.Spec == nil:
		return rewrite.Refusal("the database is unknown; set Options.Dialect if it is PostgreSQL, MySQL, SQL Server or SQLite")
	case p.statement.Select == nil:
		return p.refuse(ctx, p.statement.Refusal)
	}
	return p.vouch(ctx, p.statement.Functions)
}

// refuse gives Explain the estimate of a query that is not split, or the database's error for it.
// What may write is only prepared, since EXPLAIN can run parts of a statement.
func (p *planner) refuse(ctx context.Context, reason string) error {
	if !p.explain || !p.statement.Query && strings.Contains(strings.TrimRight(p.text, "; \t\r\n"), ";") {
		return rewrite.Refusal(reason)
	} else if err := p.connect(ctx); err != nil {
		return err
	}
	_, args := rewrite.DriverOptions(p.args)
	if p.statement.Query && !p.statement.Writes && len(p.statement.Functions) == 0 {
		estimate, err := p.Spec.Catalog.Estimate(ctx, p.anchor, dialect.Statement{Text: p.text, Args: args})
		if p.plan.EstimatedRows = wholeNumber(estimate.Rows); err == nil {
			return rewrite.Refusal(reason)
		}
	}
	if !rewrite.HasAtNames(args) {
		prepared, err := p.anchor.PrepareContext(ctx, p.text)
		if err != nil {
			return rejection{err}
		}
		_ = prepared.Close() // the verdict stands
	}
	return rewrite.Refusal(reason)
}

// vouch asks the catalog about functions that are not on the allow-list.
func (p *planner) vouch(ctx context.Context, functions []sqltext.Name) error {
	for _, function := range functions {
		if err := p.connect(ctx); err != nil {
			return err
		}
		if pure, err := p.Spec.Catalog.Pure(ctx, p.anchor, function); err != nil {
			return err
		} else if !pure {
			return rewrite.Refuse("the function %s is not known to give the same value in every chunk; apply it in Go, or on PostgreSQL declare it IMMUTABLE", function)
		}
	}
	return nil
}

func (p *planner) bind(ctx context.Context) (err error) {
	_, args := rewrite.DriverOptions(p.args)
	if p.query, err = rewrite.New(&p.Spec.Grammar, p.statement, args); err != nil {
		return p.refuse(ctx, err.Error())
	}
	if p.sizes.judge(p) {
		return errKnownSmall
	}
	return p.connect(ctx)
}

// readShape learns the result's columns. In a shared snapshot it also locks the tables, so that
// what the catalog says next stays true.
func (p *planner) readShape(ctx context.Context) error {
	shape := p.query.Shape()
	p.sessions.touch = func(ctx context.Context, s *session) error {
		types, err := dialect.ColumnTypes(ctx, s, shape)
		if err != nil {
			return rejection{err}
		}
		if p.columns == nil {
			p.columns = rowbuf.ColumnsOf(types)
		}
		return nil
	}
	if p.Snapshot == SnapshotOff || p.Spec.Snapshots.Export == nil {
		return p.sessions.touch(ctx, p.anchor)
	}
	return p.sessions.share(ctx, p.anchor)
}

// describe reads the catalog for every table, and ties the query's names to it.
func (p *planner) describe(ctx context.Context) error {
	if err := p.describeTables(ctx, p.statement.Tables); err != nil {
		return err
	}
	p.query.Tables = nil
	for _, source := range p.query.Sources {
		table := &dialect.Table{}
		if source.Table != nil {
			table = p.table(source.Table)
		}
		p.query.Tables = append(p.query.Tables, table)
	}
	if err := p.refuseAggregate(ctx); err != nil {
		return err
	}
	p.query.SetColumns(p.columns)
	return p.sizes.learnTable(ctx, p)
}

func (p *planner) table(name sqltext.Name) *dialect.Table { return p.tables[p.Spec.QuoteName(name)] }

func (p *planner) describeTables(ctx context.Context, names []sqltext.Name) error {
	for _, name := range names {
		if p.table(name) != nil {
			continue
		}
		table, err := p.Spec.Catalog.Describe(ctx, p.anchor, name)
		if errors.Is(err, dialect.ErrNoTable) {
			return rewrite.Refuse("%s is not a table or view that the catalog knows", name)
		} else if err != nil {
			return err
		}
		p.tables[p.Spec.QuoteName(name)] = table
		p.sessions.alone = p.sessions.alone || table.Private
		switch {
		case table.Obstacle != "":
			return rewrite.Refusal(table.Obstacle)
		case table.Unversioned && p.Snapshot == SnapshotRequired:
			return rewrite.Refuse("%s has no snapshots, so only one statement sees one state of it; drop SnapshotRequired", name)
		case table.View:
			if err := p.inspectView(ctx, name, table.Definition); err != nil {
				return err
			}
		default:
			p.sessions.tables = append(p.sessions.tables, name)
		}
	}
	return nil
}

// inspectView checks that a view gives the same rows to every chunk. If its text cannot be read,
// Options.Key counts as the caller's word for that.
func (p *planner) inspectView(ctx context.Context, name sqltext.Name, definition string) error {
	if definition == "" {
		if len(p.Key) > 0 || p.from != nil {
			p.sessions.hidden = true
			return nil
		}
		return rewrite.Refuse("the definition of the view %s cannot be read; grant that, or name a key in Options.Key", name)
	}
	view := sqltext.Inspect(definition, p.Spec.Syntax)
	if view.Refusal != "" {
		return rewrite.Refuse("in the view %s, %s", name, view.Refusal)
	}
	p.query.Compound = p.query.Compound || view.Compound
	if err := p.vouch(ctx, view.Functions); err != nil {
		return err
	}
	return p.describeTables(ctx, view.Tables)
}

// start hands the plan and its connections to an engine.
func (p *planner) start(within scope) *engine {
	e := newEngine(within, p.request, p.plan, p.strategy, p.sessions, p.work)
	e.columns, e.oneTable = p.columns, p.readsOneTable()
	e.sizer.expect(p.units, p.width, cmp.Or(p.pagesPerChunk, int64(p.ChunkRows)))
	e.start(p.anchor)
	return e
}

func wholeNumber(f float64) int64 { return int64(min(max(f, 0), 1<<62)) }

func plural(n float64, noun string) string {
	if wholeNumber(n) == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", wholeNumber(n), noun)
}
