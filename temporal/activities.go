package temporal

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/scan"
	"github.com/splitsql/splitsql/internal/session"
)

// When Scan.Parts is 0, a result is cut into usualParts, unless that leaves these bounds.
const (
	usualParts     = 64
	fewestPartRows = 100
	mostPartRows   = 1_000_000
)

// activities are what one worker does for the workflow.
type activities struct {
	pool     *sql.DB
	options  splitsql.Options
	handlers map[string]Handler
}

type begun struct {
	Scan  Scan  `json:"scan"`
	Hooks hooks `json:"hooks"`
}

type page struct {
	Parts         []splitsql.Checkpoint `json:"parts"`
	Rest          *scan.Rest            `json:"rest,omitempty"`
	EstimatedRows int64                 `json:"estimatedRows,omitempty"`
}

// handle runs fn as an attempt, with the handler that job names.
func (a *activities) handle(ctx context.Context, job Job, fn func(*attempt, Handler) error) error {
	h := a.handlers[job.Scan.Handler]
	if h.Read == nil {
		return permanent(fmt.Errorf("the worker has no handler %q with a Read function; its handlers are %q",
			job.Scan.Handler, slices.Sorted(maps.Keys(a.handlers))))
	}
	return a.try(ctx, func(t *attempt) error { return fn(t, h) })
}

func (a *activities) db(s Scan) *splitsql.DB { return splitsql.Wrap(a.pool, a.optionsFor(s)) }

func (a *activities) optionsFor(s Scan) splitsql.Options {
	opts := a.options
	opts.Guarantee = splitsql.ExactlyOnce
	opts.Workers, opts.ChunkRows = cmp.Or(s.Workers, opts.Workers), cmp.Or(s.ChunkRows, opts.ChunkRows)
	opts.MustSplit = opts.MustSplit || s.MustSplit
	if len(s.Key) > 0 {
		opts.Key = s.Key
	}
	return opts
}

func (a *activities) begin(ctx context.Context, job Job) (b begun, err error) {
	err = a.handle(ctx, job, func(_ *attempt, h Handler) error {
		if h.Begin != nil {
			if err := h.Begin(ctx, &job); err != nil {
				return err
			}
		}
		if _, err := job.Scan.check(); err != nil {
			return permanent(err)
		} else if strings.TrimSpace(job.Scan.Query) == "" {
			return permanent(errors.New("Scan.Query is empty"))
		}
		b = begun{Scan: job.Scan, Hooks: hooks{Accept: h.Accept != nil, End: h.End != nil, Abort: h.Abort != nil}}
		return nil
	})
	return b, err
}

// partition cuts the first page of parts, or the next one of rest.
func (a *activities) partition(ctx context.Context, job Job, rest *scan.Rest) (p page, err error) {
	err = a.try(ctx, func(*attempt) error {
		s := job.Scan
		if rest == nil {
			plan, err := a.db(s).Explain(ctx, s.Query, s.Args...)
			if err != nil {
				return readError{err}
			}
			p.EstimatedRows = plan.EstimatedRows
		}
		limits := scan.Page{MostParts: pageParts, MostBytes: pageBytes, From: rest}
		if s.Parts == 0 {
			s.Parts, limits.FewestRows = int(max(usualParts, min(p.EstimatedRows/mostPartRows, 100_000))), fewestPartRows
		}
		if p.Parts, p.Rest, err = a.cut(ctx, s, limits); err != nil {
			return readError{err}
		}
		return nil
	})
	return p, err
}

// cut is DB.Partition for one page.
func (a *activities) cut(ctx context.Context, s Scan, limits scan.Page) ([]splitsql.Checkpoint, *scan.Rest, error) {
	o := a.optionsFor(s)
	call, err := scan.NewReader(scan.Options{
		Key: o.Key, Guarantee: checkpoint.Guarantee(o.Guarantee), Snapshot: session.Mode(o.Snapshot),
		MustSplit: o.MustSplit, Retries: o.Retries, Dialect: o.Dialect, Logger: o.Logger,
	}).NewCall(ctx, a.pool, s.Query, s.Args)
	if err != nil {
		return nil, nil, err
	}
	states, rest, err := call.Partition(ctx, s.Parts, limits)
	parts := make([]splitsql.Checkpoint, len(states))
	for i, state := range states {
		stored, encodeErr := state.Encode()
		err = cmp.Or(err, encodeErr, parts[i].UnmarshalJSON(stored))
	}
	return parts, rest, err
}

func (a *activities) read(ctx context.Context, job Job, number int, whole splitsql.Checkpoint) (result Result, err error) {
	err = a.handle(ctx, job, func(t *attempt, h Handler) (err error) {
		room, err := job.Scan.heartbeatBytes()
		if err != nil {
			return permanent(err)
		}
		t.limit(room)
		result, err = a.readFrom(ctx, h, &Part{Job: job, Number: number, attempt: t, from: t.reached()}, whole)
		if errors.Is(err, splitsql.ErrResultChanged) {
			// The saved state cannot be completed, so the next attempt builds one from the start.
			t.rewind()
			return errors.New(err.Error())
		}
		return err
	})
	return result, err
}

func (a *activities) readFrom(ctx context.Context, h Handler, part *Part, whole splitsql.Checkpoint) (_ Result, err error) {
	scan := part.Job.Scan
	// A part's strategy is settled, and a small one is not refused for being small.
	scan.MustSplit = false
	part.rows, err = a.db(scan).Resume(ctx, cmp.Or(part.from.Checkpoint, whole), scan.Query, scan.Args...)
	if err != nil {
		return Result{}, readError{err}
	}
	defer func() { _ = part.rows.Close() }()
	if err := cmp.Or(h.Read(ctx, part, part.rows), part.rows.Err()); err != nil {
		return Result{}, err
	}
	rows := part.from.Rows + part.rows.Progress().Rows
	if part.rows.Next() || !part.rows.Checkpoint().Done() {
		return Result{}, cmp.Or(part.rows.Err(), permanent(fmt.Errorf("the handler %q returned nil before the end of part %d", scan.Handler, part.Number)))
	}
	return Result{Part: part.Number, Rows: rows, State: part.attempt.reached().State}, nil
}

func (a *activities) accept(ctx context.Context, job Job, results []Result) error {
	return a.handle(ctx, job, func(_ *attempt, h Handler) error { return h.Accept(ctx, job, results) })
}

func (a *activities) end(ctx context.Context, job Job, final Progress) (output json.RawMessage, err error) {
	err = a.handle(ctx, job, func(_ *attempt, h Handler) (err error) {
		output, err = h.End(ctx, job, final)
		return err
	})
	return output, err
}

func (a *activities) abort(ctx context.Context, job Job) error {
	abort := a.handlers[job.Scan.Handler].Abort
	if abort == nil {
		return nil
	}
	return a.try(ctx, func(*attempt) error { return abort(ctx, job) })
}
