package main

import (
	"context"
	"errors"
	"strings"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/export"
	"github.com/splitsql/splitsql/internal/source"
	"github.com/splitsql/splitsql/internal/tabular"
)

// reading is an open database and a query that only reads it. Close it when done.
type reading struct {
	*source.DB
	query      string
	args       []any
	wholeTable bool
	// former is how the first release spelled query, if that may differ: with LF for each line end
	// of a file, and without a table's invisible columns. Work that it began ends with that.
	former string
}

// openReading connects to url in order to read a table or, if that is empty, a query.
func openReading(ctx context.Context, d *display, url, table, query string, args []string) (*reading, error) {
	db, err := source.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	for _, warning := range db.Warnings {
		d.warnf("%s", warning)
	}
	r, err := newReading(ctx, db, table, query, args)
	if err != nil {
		_ = db.Close()
	}
	return r, err
}

// newReading is openReading on a database that is open.
func newReading(ctx context.Context, db *source.DB, table, query string, args []string) (*reading, error) {
	if query == "" {
		t, err := db.Table(ctx, table)
		return &reading{DB: db, query: t.Query, former: t.Visible(), wholeTable: true}, err
	}
	err := db.CheckRead(ctx, query)
	if errors.Is(err, source.ErrNotARead) {
		err = withCode(exitUsage, err)
	}
	return &reading{DB: db, query: query, args: db.Args(args)}, err
}

// typed returns opts with what it takes to give the query's columns their types.
func (r *reading) typed(ctx context.Context, opts export.Options, d *display) (_ export.Options, err error) {
	opts.Driver, opts.Doubt = r.Values(), d.doubt
	opts.Guesses, err = r.Guess(ctx, r.query, r.args, opts.Encoding)
	return opts, err
}

// doubt names --type where it may be wanted.
func (d *display) doubt(doubts tabular.Doubts) {
	for _, name := range doubts.Strings {
		d.warnf("column %q is a decimal with no precision that Parquet holds, so it is written as strings; "+
			"for numbers, give --type %s with the digits that it needs, or --type %s", name, shellWord(name+"=decimal(38,2)"), shellWord(name+"=float64"))
	}
	if len(doubts.Guessed) > 0 {
		d.infof("These types are guessed from the values, and --type COLUMN=TYPE sets another: %s.", strings.Join(doubts.Guessed, ", "))
	}
}

// startScan calls start with the pool wrapped in opts. A table that is read for --resume is split
// even if it is small, because a resume by key, unlike one by count, survives changes to its rows.
func startScan[T any](r *reading, opts splitsql.Options, start func(*splitsql.DB) (T, error)) (T, error) {
	if opts.Snapshot == splitsql.SnapshotRequired {
		opts.Workers = r.SnapshotWorkers(opts.Workers)
	}
	if r.wholeTable && opts.Guarantee == splitsql.ExactlyOnce && !opts.MustSplit {
		split := opts
		split.MustSplit = true
		if result, err := start(splitsql.Wrap(r.DB.DB, split)); !errors.Is(err, splitsql.ErrUnsplittable) {
			return result, err
		}
	}
	return start(splitsql.Wrap(r.DB.DB, opts))
}
