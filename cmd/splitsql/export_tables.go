package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/export"
	"github.com/splitsql/splitsql/internal/source"
	"github.com/splitsql/splitsql/internal/tabular"
)

// tablesExport is an export of several tables.
type tablesExport struct {
	*exportRequest
	db *source.DB
	// estimate is the rows of all tables. Each one that ends corrects it.
	estimate atomic.Int64
}

// tableExport is one of those tables.
type tableExport struct {
	source.Table
	*export.Member
	reading *reading
	write   export.Options
	// estimate is its rows, and workers how many of the export's it takes.
	estimate int64
	workers  int
}

// worthPausing is the rows above which a table takes long enough for a throttle to matter.
const worthPausing = 100_000

// queryFunc starts to read a table from its beginning.
type queryFunc func(context.Context, *tableExport) (*splitsql.Cursor, error)

func (r *exportRequest) exportTables(cmd *cobra.Command) error {
	url, err := r.source.url()
	if err != nil {
		return err
	}
	ctx, e := cmd.Context(), &tablesExport{exportRequest: r}
	if e.db, err = openDatabase(ctx, r.display, url); err != nil {
		return err
	}
	defer func() { _ = e.db.Close() }()
	return r.toTarget(ctx, e.fill)
}

func (e *tablesExport) fill(ctx context.Context, target *export.Target) error {
	var job *export.Job
	if e.resume {
		choice := fmt.Sprintf("%q %q %q %q", e.schema, slices.Sorted(slices.Values(e.exclude)), slices.Sorted(slices.Values(e.source.tables)), e.source.where)
		job = export.NewJob(e.db.URL.Identity(), choice, e.source.args, e.write.Encoding)
	} else if target.Resumable() {
		e.warnDiscarded()
	}
	set, err := target.OpenSet(job)
	if err == nil && !set.Written {
		err = e.writeSet(ctx, set)
	}
	if err != nil {
		return err
	}
	manifest, err := set.Publish(e.write.Encoding)
	if err != nil {
		return err
	}
	rows, size := manifest.Totals()
	what := fmt.Sprintf("%s of %d tables", e.display.count(rows), len(manifest.Tables))
	if len(manifest.Tables) == 1 {
		what = e.display.count(rows) + " of 1 table"
	}
	e.summarize(e.out, what, size)
	return nil
}

func (e *tablesExport) writeSet(ctx context.Context, set *export.Set) error {
	if err := e.startThrottle(ctx, e.db); err != nil {
		return err
	}
	tables, err := e.survey(ctx, set)
	if err != nil {
		return err
	}
	var earlier, formulas int64
	var members []*export.Member
	var unfinished []*tableExport
	for _, t := range tables {
		earlier, t.estimate = earlier+t.State.Rows(), max(t.estimate, t.State.Rows())
		e.estimate.Add(t.estimate)
		if members = append(members, t.Member); !t.State.Checkpoint.Done() {
			unfinished = append(unfinished, t)
		}
	}
	if earlier > 0 {
		e.display.infof("Resuming after %s, with %d of %d tables finished.", e.display.count(earlier), len(tables)-len(unfinished), len(tables))
	}
	slices.SortStableFunc(unfinished, func(a, b *tableExport) int { return cmp.Compare(b.estimate, a.estimate) })
	if err := set.Begin(); err != nil {
		return err
	}
	stop := e.display.trackRevised(earlier, e.estimate.Load, e.write.Stats.Rows.Load)
	snapshot, err := e.readAll(ctx, unfinished)
	if stop(); err != nil {
		return err
	}
	for _, m := range members {
		formulas += m.State.Formulas
	}
	e.write.Stats.Formulas.Store(formulas)
	return set.Complete(members, snapshot)
}

// survey finds the tables and what is saved of them, and makes sure that the rest can be read.
func (e *tablesExport) survey(ctx context.Context, set *export.Set) ([]*tableExport, error) {
	found, err := e.findTables(ctx, e.db)
	if err != nil {
		return nil, err
	}
	names, tables := make([]export.Table, len(found)), make([]*tableExport, len(found))
	for i, t := range found {
		names[i] = export.Table{Name: t.Label, ID: t.Name}
	}
	members, err := set.Members(names)
	if err != nil {
		return nil, err
	}
	for i := range tables {
		tables[i] = &tableExport{Table: found[i], Member: members[i], write: e.write}
	}
	forEach := func(step func(context.Context, *tableExport) error) error {
		return sideBySide(ctx, e.options.Workers, len(tables), func(ctx context.Context, i int) error {
			return inTable(tables[i].Label, step(ctx, tables[i]))
		})
	}
	if err := forEach(e.probe); err != nil {
		return nil, err
	}
	for _, chosen := range e.write.Encoding.Types {
		if !slices.ContainsFunc(tables, func(t *tableExport) bool { return slices.Contains(t.write.Encoding.Types, chosen) }) {
			return nil, usageErrorf("--type names the column %q, which none of the tables has", chosen.Name)
		}
	}
	return tables, forEach(e.plan)
}

// probe loads a table's state, and asks for its columns with a query that reads no row.
func (e *tablesExport) probe(ctx context.Context, t *tableExport) (err error) {
	if t.reading, err = tableReading(e.db, t.Table).filtered(ctx, e.source.where, e.source.args); err != nil {
		return err
	}
	t.reading.rated = e.rate > 0
	if e.resume {
		if err := t.Load(export.NewJob(e.db.URL.Identity(), t.reading.query, e.source.args, e.write.Encoding)); err != nil {
			return err
		}
	}
	columns := t.State.Columns
	if !t.State.Checkpoint.Done() {
		if columns, err = e.db.Columns(ctx, t.Table); err != nil {
			return err
		}
	}
	t.write.Encoding = t.write.Encoding.For(columns)
	return nil
}

// plan learns how large a table is, and whether it can use more than one worker.
func (e *tablesExport) plan(ctx context.Context, t *tableExport) (err error) {
	if t.State.Checkpoint.Done() {
		return nil
	}
	opts := e.options
	opts.Snapshot, opts.Guarantee, opts.Logger = splitsql.SnapshotOff, splitsql.AtLeastOnce, nil
	if e.options.Snapshot != splitsql.SnapshotOff {
		opts.Snapshot = splitsql.SnapshotAuto // which a split by page needs
	}
	plan, err := splitsql.Wrap(e.db.DB, opts).Explain(ctx, t.reading.query, t.reading.args...)
	if err != nil {
		return err
	}
	t.estimate, t.workers = plan.EstimatedRows, min(max(plan.Workers, 1), opts.Workers)
	t.write.Encoders = t.workers
	if t.estimate > worthPausing {
		e.warnUnthrottled("the table "+t.Label, plan)
	}
	if t.write.Driver = e.db.Values(); t.State.Columns == nil {
		t.write, err = t.reading.typed(ctx, t.write, e.display)
		t.write.Doubt = func(doubts tabular.Doubts) { e.display.doubtIn("table "+t.Label+": ", doubts) }
	}
	return err
}

// readAll writes the tables, and reports whether they are of one moment.
func (e *tablesExport) readAll(ctx context.Context, tables []*tableExport) (snapshot bool, err error) {
	if e.resume || e.options.Snapshot == splitsql.SnapshotOff {
		return false, e.schedule(ctx, tables, e.options.Workers, e.queryAlone)
	}
	opts, names := e.options, make([]string, len(tables))
	for i, t := range tables {
		names[i] = t.Name
	}
	opts.Workers = e.db.SnapshotWorkers(opts.Workers)
	tx, err := splitsql.Wrap(e.db.DB, opts).BeginRead(ctx, names...)
	if errors.Is(err, splitsql.ErrNoSnapshot) && opts.Snapshot == splitsql.SnapshotAuto {
		e.display.warnf("the tables will not be of one moment: %s", oneLine(err))
		return false, e.schedule(ctx, tables, e.options.Workers, e.queryAlone)
	} else if err != nil {
		return false, advise(err, "--snapshot off reads each table at a moment of its own")
	}
	defer func() { _ = tx.Close() }()
	return true, e.schedule(ctx, tables, opts.Workers, func(ctx context.Context, t *tableExport) (*splitsql.Cursor, error) {
		return tx.ParallelQuery(ctx, t.reading.query, t.reading.args...)
	})
}

// queryAlone reads a table at a moment of its own, with its share of the workers and of the memory.
func (e *tablesExport) queryAlone(ctx context.Context, t *tableExport) (*splitsql.Cursor, error) {
	opts := e.options
	opts.Workers, opts.Memory = t.workers, min(opts.Memory, bufferedRows*int64(t.workers)/int64(opts.Workers))
	return t.reading.start(ctx, opts, t.State)
}

// schedule starts each table in turn, as soon as the workers that it takes are free. Under a rate,
// a second table would gain nothing, and would only keep its statement open for longer.
func (e *tablesExport) schedule(ctx context.Context, tables []*tableExport, workers int, query queryFunc) error {
	group, running := errgroup.WithContext(ctx)
	free := semaphore.NewWeighted(int64(workers))
	for _, t := range tables {
		share := int64(min(t.workers, workers))
		if e.rate > 0 {
			share = int64(workers)
		}
		if free.Acquire(running, share) != nil {
			break
		}
		group.Go(func() error {
			defer free.Release(share)
			cur, err := query(running, t)
			if err == nil {
				err = t.Write(running, cur, t.write)
				e.estimate.Add(t.State.Rows() - t.estimate)
			}
			return inTable(t.Label, err)
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
