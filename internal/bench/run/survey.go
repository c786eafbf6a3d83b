package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"runtime"
	"time"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/bench"
	"github.com/splitsql/splitsql/internal/testdb"
)

// survey is many queries on one database, each read into `any` beside db.Query. They run in this
// process, since most take less time than starting another would.
type survey struct {
	name, title string
	kind        testdb.Kind
	// reporting is true if the queries read the tables of bench.LoadReporting, and not lineitem.
	reporting bool
	snapshot  splitsql.Snapshot
	queries   []bench.Query
}

func surveys() (all []survey) {
	add := func(w bench.Workload, title string, kinds ...testdb.Kind) {
		for _, kind := range kinds {
			all = append(all, survey{
				name: fmt.Sprint(w, "/", kind), title: productNames[kind] + " " + title, kind: kind,
				reporting: w != bench.Totals, snapshot: splitsql.SnapshotRequired, queries: w.Queries(kind),
			})
		}
	}
	add(bench.Reporting, "reporting queries", testdb.Postgres, testdb.MySQL)
	add(bench.Analytic, "analytic queries", testdb.MySQL)
	add(bench.Totals, "totals of lineitem", testdb.Local...)
	for _, kind := range testdb.Local {
		all = append(all, survey{
			name: fmt.Sprint("list/", kind), title: productNames[kind] + " 100 rows for 10,000 arguments", kind: kind,
			queries: []bench.Query{bench.InList(kind, 10_000)},
		})
	}
	return all
}

// finding is what a survey learned of one query.
type finding struct {
	bench.Query
	// plain and split have the time of each round. plan is the one chosen by default.
	plain, split []sample
	plan         splitsql.Plan
	rows         int64
	// splittable is true if MustSplit splits the query.
	splittable bool
	// err says how the query failed, or how its answers differ.
	err error
}

// planningTime is what a survey's worst figure allows each query for being planned.
const planningTime = 20 * time.Millisecond

func (f finding) speed() float64 { return byRound(f.split, f.plain, timesFaster) }

func (f finding) speedBeyondPlanning() float64 {
	return byRound(f.split, f.plain, func(split, plain sample) float64 {
		split.Wall = max(split.Wall-planningTime, min(split.Wall, plain.Wall))
		return timesFaster(split, plain)
	})
}

// surveyed is a survey with its findings.
type surveyed struct {
	survey
	findings []finding
}

func (s survey) run(ctx context.Context, source testdb.Source, rounds int) (surveyed, error) {
	result := surveyed{survey: s}
	pool, err := sql.Open(source.Driver(), source.DSN())
	if err != nil {
		return result, err
	}
	defer pool.Close()
	var failures []error
	for _, q := range s.queries {
		f := finding{Query: q}
		if f.err = f.measure(ctx, pool, splitsql.Options{Snapshot: s.snapshot, Key: q.Key}, rounds); ctx.Err() != nil {
			break
		} else if f.err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", q.Name, f.err))
		}
		log.Printf("%-48s %7.3f s, split %7.3f s", s.name+"/"+q.Name, median(f.plain).Wall.Seconds(), median(f.split).Wall.Seconds())
		result.findings = append(result.findings, f)
	}
	return result, errors.Join(failures...)
}

// measure reads the query under MustSplit, which also warms the caches, and then in turns with
// db.Query and by default. A slow query is only explained under MustSplit, and gets a fifth of the rounds.
func (f *finding) measure(ctx context.Context, pool *sql.DB, opts splitsql.Options, rounds int) error {
	var answers []answer
	split := func(db *splitsql.DB) (splitsql.Plan, error) {
		cursor, err := db.ParallelQuery(ctx, f.SQL, f.Args...)
		if err != nil {
			return splitsql.Plan{}, err
		}
		defer cursor.Close()
		a, err := readAnswer(cursor, f.SQL)
		answers = append(answers, a)
		return cursor.Plan(), err
	}
	usual := splitsql.Wrap(pool, opts)
	opts.MustSplit = true
	force := split
	if f.Slow {
		rounds, force = max(1, rounds/5), func(db *splitsql.DB) (splitsql.Plan, error) { return db.Explain(ctx, f.SQL, f.Args...) }
	}
	plan, err := force(splitsql.Wrap(pool, opts))
	if err != nil && !errors.Is(err, splitsql.ErrUnsplittable) {
		return fmt.Errorf("under MustSplit: %w", err)
	}
	f.splittable = err == nil && plan.Strategy != splitsql.Single

	var want answer
	readers := [2]func() error{
		func() error {
			rows, err := pool.QueryContext(ctx, f.SQL, f.Args...)
			if err != nil {
				return err
			}
			defer rows.Close()
			want, err = readAnswer(rows, f.SQL)
			return err
		},
		func() (err error) {
			f.plan, err = split(usual)
			return err
		},
	}
	var samples [2][]sample
	for turn := range 2 * rounds {
		who := (turn + turn/2) % 2 // each round starts with the other
		wall, err := timeOf(readers[who])
		if err != nil {
			return err
		}
		samples[who] = append(samples[who], sample{Wall: wall})
	}
	f.plain, f.split, f.rows = samples[0], samples[1], want.rows
	for _, got := range answers {
		if got != want {
			return fmt.Errorf("read %+v; db.Query gives %+v", got, want)
		}
	}
	return nil
}

// timeOf returns how long read takes. A quick one is repeated, as one run would mostly show noise.
func timeOf(read func() error) (time.Duration, error) {
	const enough = 50 * time.Millisecond
	runtime.GC()
	for start, runs := time.Now(), 1; ; runs++ {
		if err := read(); err != nil || time.Since(start) >= enough {
			return time.Since(start) / time.Duration(runs), err
		}
	}
}
