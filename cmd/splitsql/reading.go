package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/export"
	"github.com/splitsql/splitsql/internal/source"
	"github.com/splitsql/splitsql/internal/tabular"
)

// reading is an open database and a query that only reads it. Close it when done.
type reading struct {
	*source.DB
	query   string
	args    []any
	ofTable bool
	// rated is true under --rate.
	rated bool
	// former is how the first release spelled query, if that may differ: with LF for each line end
	// of a file, and without a table's invisible columns. Work that it began ends with that.
	former string
}

// openReading connects to url in order to read a table or, if that is empty, a query.
func openReading(ctx context.Context, d *display, url, table, query string, args []string) (*reading, error) {
	db, err := openDatabase(ctx, d, url)
	if err != nil {
		return nil, err
	}
	r, err := newReading(ctx, db, table, query, args)
	if err != nil {
		_ = db.Close()
	}
	return r, err
}

func openDatabase(ctx context.Context, d *display, url string) (*source.DB, error) {
	db, err := source.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	for _, warning := range db.Warnings {
		d.warnf("%s", warning)
	}
	return db, nil
}

// newReading is openReading on a database that is open.
func newReading(ctx context.Context, db *source.DB, table, query string, args []string) (*reading, error) {
	if query == "" {
		t, err := db.Table(ctx, table)
		return tableReading(db, t), err
	}
	err := db.CheckRead(ctx, query)
	if errors.Is(err, source.ErrNotARead) {
		err = withCode(exitUsage, err)
	}
	return &reading{DB: db, query: query, args: db.Args(args)}, err
}

func tableReading(db *source.DB, t source.Table) *reading {
	return &reading{DB: db, query: t.Query, former: t.Visible(), ofTable: true}
}

// filtered narrows the reading of a table to a condition, unless that is blank.
func (r *reading) filtered(ctx context.Context, condition string, args []string) (*reading, error) {
	if condition = strings.TrimRight(condition, "; \t\r\n"); condition == "" {
		return r, nil
	}
	// The line break ends a comment.
	narrow, err := newReading(ctx, r.DB, "", r.query+" WHERE ("+condition+"\n)", args)
	if err != nil {
		return nil, fmt.Errorf("--where: %w", err)
	}
	narrow.ofTable = true
	return narrow, nil
}

// start begins the query, or continues it if from has been saved.
func (r *reading) start(ctx context.Context, opts splitsql.Options, from export.State) (*splitsql.Cursor, error) {
	if from.Columns != nil {
		return splitsql.Wrap(r.DB.DB, opts).Resume(ctx, from.Checkpoint, r.query, r.args...)
	}
	return startScan(r, opts, func(db *splitsql.DB) (*splitsql.Cursor, error) { return db.ParallelQuery(ctx, r.query, r.args...) })
}

// typed returns opts with what it takes to give the query's columns their types.
func (r *reading) typed(ctx context.Context, opts export.Options, d *display) (_ export.Options, err error) {
	opts.Driver, opts.Doubt = r.Values(), d.doubt
	opts.Guesses, err = r.Guess(ctx, r.query, r.args, opts.Encoding)
	return opts, err
}

// doubt names --type where it may be wanted.
func (d *display) doubt(doubts tabular.Doubts) { d.doubtIn("", doubts) }

// doubtIn starts each line with place.
func (d *display) doubtIn(place string, doubts tabular.Doubts) {
	for _, name := range doubts.Strings {
		d.warnf("%scolumn %q is a decimal with no precision that Parquet holds, so it is written as strings; "+
			"for numbers, give --type %s with the digits that it needs, or --type %s", place, name, shellWord(name+"=decimal(38,2)"), shellWord(name+"=float64"))
	}
	for _, c := range doubts.Times {
		d.warnf("%scolumn %q has more digits or years than a Parquet timestamp holds, so it is written as strings; "+
			"give --type %s if it has no seventh digit, or --type %s if it lies between 1678 and 2262",
			place, c.Name, shellWord(c.Name+"="+c.TypeName()), shellWord(c.Name+"="+c.TypeName()+"(9)"))
	}
	if len(doubts.Guessed) > 0 {
		d.infof("%sThese types are guessed from the values, and --type COLUMN=TYPE sets another: %s.", place, strings.Join(doubts.Guessed, ", "))
	}
}

// startScan calls start with the pool wrapped in opts. A table that is read for --resume is split
// even if it is small, because a resume by key, unlike one by count, survives changes to its rows.
// So is one that is to be read slowly, since only chunks can be paced.
func startScan[T any](r *reading, opts splitsql.Options, start func(*splitsql.DB) (T, error)) (T, error) {
	if opts.Snapshot == splitsql.SnapshotRequired {
		opts.Workers = r.SnapshotWorkers(opts.Workers)
	}
	slow := opts.Throttle != nil || r.rated
	if r.ofTable && (opts.Guarantee == splitsql.ExactlyOnce || slow) && !opts.MustSplit {
		split := opts
		split.MustSplit = true
		if result, err := start(splitsql.Wrap(r.DB.DB, split)); !errors.Is(err, splitsql.ErrUnsplittable) {
			return result, err
		}
	}
	return start(splitsql.Wrap(r.DB.DB, opts))
}
