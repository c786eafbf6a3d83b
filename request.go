package splitsql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"

	"github.com/splitsql/splitsql/internal/detect"
	"github.com/splitsql/splitsql/internal/fingerprint"
	"github.com/splitsql/splitsql/internal/rewrite"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// request is one call: a query, and what is wanted of it.
type request struct {
	Options
	detect.Driver
	pool *sql.DB
	text string
	// args is a copy of given, which is valid only until the call returns.
	args, given []any
	// identity fingerprints the query and arguments. Most cursors never need it.
	identity func() identity

	// from is the checkpoint to resume, or nil.
	from *state
	// keyed wants ByKey whatever the estimate says, if the query allows it.
	keyed bool
	// explain wants the plan alone, and an error for a query that the database rejects.
	explain bool
	// mark is the watermark that is followed, or nil.
	mark *markWindow
	// sizes remembers which queries are small. It is nil except under a Connector.
	sizes *sizeCache
	// whole runs the query if it is not split. If it is nil, the pool does.
	whole runner
}

func (db *DB) newRequest(ctx context.Context, query string, args []any) (*request, error) {
	driver, err := db.driver(ctx)
	if err != nil {
		return nil, err
	}
	// The caller may reuse its buffers once the call returns.
	kept := fingerprint.Copy(args)
	r := &request{Options: db.opts, Driver: driver, pool: db.DB, text: query, args: kept, given: args, keyed: db.opts.ChunkRows > 0}
	if driver.Spec == nil {
		r.args = args // a mock may compare pointers
	}
	r.rehearse()
	r.identity = sync.OnceValue(func() identity {
		_, values := rewrite.DriverOptions(kept)
		return identity{Query: fingerprint.Of(query), Args: fingerprint.Of(values...)}
	})
	return r, nil
}

// resume checks that a checkpoint belongs to the request.
func (r *request) resume(from Checkpoint) error {
	s := from.state
	switch {
	case s == nil:
		return nil
	case s.Strategy == BySplits:
		return mismatch("the query differs: the checkpoint is of QuerySplits")
	case (s.Follow != nil) != (r.mark != nil):
		return mismatch("the query differs: a checkpoint of Follow goes to Follow, and no other does")
	case s.Query != r.identity().Query:
		return mismatch("the query differs")
	case s.Args != r.identity().Args && r.mark != nil:
		return mismatch("the arguments or Watermark.After differ")
	case s.Args != r.identity().Args:
		return mismatch("the arguments differ")
	}
	r.from = s
	return r.mayResume(s)
}

func (o *Options) mayResume(s *state) error {
	if !s.Guarantee.resumesUnder(o.Guarantee) {
		return mismatch("the guarantee differs: the checkpoint has %v, and Options.Guarantee is %v", s.Guarantee, o.Guarantee)
	}
	if o.Snapshot == SnapshotRequired {
		return fmt.Errorf("%w: a resume cannot see the snapshot of an earlier run; start again, or drop SnapshotRequired", ErrNoSnapshot)
	}
	return nil
}

// forced reports whether the estimate has no say.
func (r *request) forced() bool { return r.keyed || r.MustSplit || r.from != nil }

// syntax is how the text is read under the database's default settings.
func (r *request) syntax() sqltext.Syntax {
	if r.Spec == nil {
		return sqltext.Syntax{}
	}
	syntax := r.Spec.Syntax
	_, args := rewrite.DriverOptions(r.args)
	syntax.AtNames = rewrite.HasAtNames(args)
	return syntax
}

// open plans the query and starts to read it.
func (r *request) open(ctx context.Context) (*Cursor, error) {
	p, err := r.makePlan(ctx)
	if err != nil {
		return nil, err
	}
	if err := p.shuffle(ctx); err != nil {
		p.sessions.closeAll()
		return nil, err
	}
	c := newCursor(ctx, r.Guarantee)
	switch {
	case p.plan.Strategy != Single:
		p.sizes.noteLarge(p)
		c.source = p.withFault(p.start(c.scope))
	case p.suitsBatches():
		c.source, err = p.startWhole(c.scope)
	default:
		c.plain, err = openPlain(c.scope, p)
	}
	if err != nil {
		c.cancel(err)
		return nil, err
	}
	return c, nil
}

// makePlan plans the query, again after a transient fault. What it returns holds a connection, unless it is Single.
func (r *request) makePlan(ctx context.Context) (*planner, error) {
	var p *planner
	err := r.retrier(nil).do(ctx, func() error {
		p = newPlanner(r)
		err := p.split(ctx)
		if err != nil {
			// A fault that came of the connection's state would come again in mid-scan, and cost the snapshot.
			if p.anchor != nil && p.anchor.inSnapshot && r.Spec.IsTransient(err) {
				p.sessions.close(p.anchor, true)
			}
			p.sessions.closeAll()
		}
		return err
	})
	if err == nil {
		r.Logger.DebugContext(ctx, "splitsql: planned", "strategy", p.plan.Strategy, "key", p.plan.Key, "workers", p.plan.Workers, "reason", p.plan.Reason)
		return p, nil
	}
	if err := p.fallBack(ctx, err); err != nil {
		return nil, err
	}
	return p, nil
}

// fallBack makes the plan Single after cause stopped the planner, unless that would break a promise
// or hide a mistake.
func (p *planner) fallBack(ctx context.Context, cause error) error {
	var refusal rewrite.Refusal
	var rejected rejection
	refused := errors.As(cause, &refusal)
	insists := p.MustSplit || p.mark != nil || p.from != nil && p.from.Strategy != Single
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.As(cause, new(usageError)), errors.Is(cause, ErrCheckpointMismatch), errors.Is(cause, ErrCheckpointInvalid),
		errors.Is(cause, ErrNoSnapshot), errors.Is(cause, errResumedWrite), errors.As(cause, new(connectError)), p.Spec.IsTransient(cause):
		return cause
	case errors.As(cause, &rejected) && (insists || p.explain):
		return rejected.error
	case refused && p.from != nil && p.from.Strategy != Single:
		return mismatch("the key can no longer be followed: %s", refusal)
	case insists:
		return fmt.Errorf("%w: %w", ErrUnsplittable, cause)
	}

	p.plan = Plan{
		Reason: string(refusal), Ordered: p.statement.Ordered, Workers: 1, EstimatedRows: p.plan.EstimatedRows, SQL: p.text,
		Snapshot: p.from == nil && p.Spec != nil && (!p.Spec.Snapshots.UnstableReads || p.Snapshot == SnapshotRequired),
	}
	logged := p.plan.Reason
	if !refused {
		// The server's message may quote an argument.
		p.plan.Reason, logged = "a statement that plans the split failed: "+cause.Error(), "a statement that plans the split failed"
	}
	if p.Snapshot == SnapshotRequired && p.Spec == nil && !p.Mock {
		return fmt.Errorf("%w: the database is unknown; set Options.Dialect", ErrNoSnapshot)
	}
	p.Logger.DebugContext(ctx, "splitsql: planned", "strategy", Single, "reason", logged)
	return nil
}

// rejection is the database's error for the caller's own query.
type rejection struct{ error }

func (r rejection) Unwrap() error { return r.error }
