package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/pprof"
	"time"

	"github.com/splitsql/splitsql"
	_ "github.com/splitsql/splitsql/dialects/pgxwire"
	"github.com/splitsql/splitsql/internal/testdb"
)

// job is one run of one reader.
type job struct {
	Reader     reader
	Source     testdb.Source
	Work       workload
	Conditions conditions
	Profile    string // a file for a CPU profile, or ""
}

// runChild does the job in input, and writes its sample to output.
func runChild(ctx context.Context, input io.Reader, output io.Writer) error {
	var j job
	if err := json.NewDecoder(input).Decode(&j); err != nil {
		return err
	}
	if j.Profile != "" {
		file, err := os.Create(j.Profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	measure := j.once
	if j.Conditions.Repeat > 0 {
		measure = j.repeatedly
	}
	s, err := measure(ctx)
	if err != nil {
		return err
	}
	return json.NewEncoder(output).Encode(s)
}

// open returns a pool with one connection made.
func (j job) open(ctx context.Context) (*splitsql.DB, error) {
	pool, err := sql.Open(j.Source.Driver(), j.Source.DSN())
	if err != nil {
		return nil, err
	}
	opts := splitsql.Options{Workers: j.Conditions.Workers}
	if j.Reader == exactlyOnce {
		opts.Guarantee = splitsql.ExactlyOnce
	}
	return splitsql.Wrap(pool, opts), pool.PingContext(ctx)
}

func (j job) once(ctx context.Context) (sample, error) {
	db, err := j.open(ctx)
	if err != nil {
		return sample{}, err
	}
	defer db.Close()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	busy := busyTime()
	s, err := j.read(ctx, db)
	s.Busy = busyTime() - busy
	runtime.ReadMemStats(&after)
	s.Allocations = float64(after.Mallocs-before.Mallocs) / float64(max(s.Rows, 1))
	return s, err
}

// repeatedly counts the round trips of a query that has run once before.
func (j job) repeatedly(ctx context.Context) (sample, error) {
	proxy, err := testdb.NewProxy(j.Source.Addr, testdb.Link{})
	if err != nil {
		return sample{}, err
	}
	defer proxy.Close()
	j.Source.Addr = proxy.Addr
	db, err := j.open(ctx)
	if err != nil {
		return sample{}, err
	}
	defer db.Close()
	s, err := j.read(ctx, db)
	start, before := time.Now(), proxy.Traffic().RoundTrips
	for i := 0; i < j.Conditions.Repeat && err == nil; i++ {
		s, err = j.read(ctx, db)
	}
	s.Wall, s.RoundTrips = time.Since(start), float64(proxy.Traffic().RoundTrips-before)/float64(j.Conditions.Repeat)
	return s, err
}

func (j job) read(ctx context.Context, db *splitsql.DB) (s sample, err error) {
	tallies := []*tally{newTally(j.Work, j.Conditions.Hashes)}
	for j.Reader == each && len(tallies) < runtime.GOMAXPROCS(0) {
		tallies = append(tallies, newTally(j.Work, j.Conditions.Hashes))
	}
	start := time.Now()
	if j.Reader == plainQuery {
		err = readPlain(ctx, db.DB, j.Work.Query, tallies[0])
	} else {
		s.Strategy, err = j.readSplit(ctx, db, tallies)
	}
	s.Wall, s.FirstRow = time.Since(start), max(tallies[0].firstRow.Sub(start), 0)
	for _, t := range tallies {
		s.Rows, s.Sum, s.Digest = s.Rows+t.rows, s.Sum+t.sum, s.Digest+t.digest
	}
	return s, err
}

func readPlain(ctx context.Context, pool *sql.DB, query string, t *tally) error {
	rows, err := pool.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	return t.read(rows)
}

func (j job) readSplit(ctx context.Context, db *splitsql.DB, tallies []*tally) (strategy string, err error) {
	cursor, err := db.ParallelQuery(ctx, j.Work.Query)
	if err != nil {
		return "", err
	}
	defer cursor.Close()
	if j.Reader == each {
		err = cursor.Each(len(tallies), func(_ context.Context, b *splitsql.Batch) error { return tallies[b.Worker()].read(b) })
	} else {
		err = tallies[0].read(cursor)
	}
	return fmt.Sprint(cursor.Plan().Strategy), err
}
