// Package planner decides how a query is read. A Request and a Database to ask come in, and a Plan
// goes out. It reads the catalog, the optimizer's estimates and a few keys, but no row of the
// result, and knows nothing of how a plan is run.
package planner

import (
	"context"
	"log/slog"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/chunker"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rewrite"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/session"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// Request is a query, and what is wanted of it.
type Request struct {
	// Spec is nil for an unknown database, and Mock is true for go-sqlmock.
	Spec *dialect.Spec
	Mock bool
	Text string
	Args []any
	// Identity fingerprints the query and its arguments. Most plans never need it.
	Identity func() checkpoint.Identity

	// These are the caller's options of the same names.
	Key       []string
	ChunkRows int
	MustSplit bool
	Workers   int
	Memory    int64
	Guarantee checkpoint.Guarantee
	Snapshot  session.Mode
	Logger    *slog.Logger
	// Announce is told of each plan, with a Reason that is fit for a log.
	Announce func(context.Context, Summary)

	// From is the checkpoint to resume, or nil.
	From *checkpoint.State
	// Keyed wants ByKey whatever the estimate says, if the query allows it.
	Keyed bool
	// Merges allows a plan with Merging, which has no spans to hand out or to resume.
	Merges bool
	// partial is true if the text is the statement of such a plan's chunks.
	partial bool
	// Divided is true if the parts of the plan will be read apart from each other.
	Divided bool
	// Explain wants the plan alone, and an error for a query that the database rejects.
	Explain bool
	// Window is the part of a watermark that is to be read, or nil.
	Window *Window
	// Sizes remembers which queries are small. It is nil except under a Connector.
	Sizes *SizeCache
}

// forced reports whether the estimate has no say.
func (r *Request) forced() bool { return r.Keyed || r.MustSplit || r.From != nil }

// Syntax is how the text is read under the database's default settings.
func (r *Request) Syntax() sqltext.Syntax {
	if r.Spec == nil {
		return sqltext.Syntax{}
	}
	syntax := r.Spec.Syntax
	syntax.AtNames = rewrite.HasAtNames(r.Statement().Args)
	return syntax
}

// Statement returns the query as it was given, less the arguments that are options for the driver.
func (r *Request) Statement() dialect.Statement {
	_, args := rewrite.DriverOptions(r.Args)
	return dialect.Statement{Text: r.Text, Args: args}
}

// Database is what the planner may ask. All questions go to one connection.
type Database interface {
	dialect.Conn
	// Prepare gives the database's verdict on a statement, without running any of it.
	Prepare(ctx context.Context, text string) error
	// Lock returns the columns of a query that has no rows. It takes a snapshot if one can be
	// shared, in which the query's tables then stay as the catalog describes them.
	Lock(ctx context.Context, shape dialect.Statement) ([]rowbuf.Column, error)
	// Shared reports whether Lock has taken a snapshot.
	Shared() bool
	// Survey records the tables, and the settings that texts read, for the scan to be held to them.
	Survey(ctx context.Context, tables []sqltext.Name, texts []string) error
	// Attempt runs statements that may fail, without the failure ending that snapshot.
	Attempt(ctx context.Context, try func() error) error
}

// Summary is what callers are told of a plan. The root's Plan documents its fields.
type Summary struct {
	Strategy      checkpoint.Strategy
	Reason        string
	Key           []string
	Unique        bool
	Ordered       bool
	Snapshot      bool
	Workers       int
	EstimatedRows int64
	SQL           string
}

// Plan says how a query is read. It is data: it holds no connection and changes nothing.
type Plan struct {
	Summary
	// Statement is what the text says. It is all that a Single plan is sure to have.
	Statement *sqltext.Statement
	// ReadAhead is true if a Single plan only reads, has a large result, and may run on any connection.
	ReadAhead bool
	// Ordinary is true if the catalog has shown all that the statement reads, and no variant in it.
	Ordinary bool

	Columns []rowbuf.Column
	// Query is the statement with its names resolved. Scan writes the chunks of ByKey.
	Query *rewrite.Query
	Scan  *rewrite.Scan
	// Arms takes the place of Scan for a UNION ALL. Scan is then that of the first arm which has one.
	Arms []chunker.Arm
	// Merging is nil unless the chunks give partial results.
	Merging *Merging
	// Work is the checkpoint before any row is read, less its identity and guarantee.
	Work checkpoint.State
	Size chunker.Size
	// Needs is what the plan asks of its connections.
	Needs session.Needs
	// Restarts is true if the bounds hold only in the plan's snapshot, so that a resume must read all again.
	Restarts bool
	// Unversioned is true if a snapshot would not cover every table.
	Unversioned bool
	// Window is that of the Request, with its column found.
	Window *Window
}

// MayHaveEffects reports whether running the statement twice could differ from running it once.
func (p *Plan) MayHaveEffects() bool { return p.Statement.Writes || len(p.Statement.Functions) > 0 }

// Settle completes the Summary of a split query with what its sessions turned out to allow.
func (p *Plan) Settle(workers int, limit string, shared bool) {
	if limit != "" {
		p.Reason += "; " + limit
	} else if p.Needs.Private {
		p.Reason += "; only one connection can see the table"
	}
	p.Workers, p.Size.Workers, p.Snapshot = workers, workers, shared && !p.Unversioned
}
