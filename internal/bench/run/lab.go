package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/splitsql/splitsql/internal/bench"
	"github.com/splitsql/splitsql/internal/testdb"
)

// lab owns the servers, programs and files of a run. It sets each up when an
// experiment first needs it.
type lab struct {
	// dir is removed at the end. SQLite's files are in keep, if that is set.
	dir, profiles, keep string
	// loadOnly is true if nothing will be measured.
	loadOnly bool
	servers  map[testdb.Kind]*testdb.Server
	programs map[reader]string
	versions []string
}

func newLab(c config) (*lab, error) {
	for _, folder := range []string{c.profile, c.keep} {
		if folder == "" {
			continue
		}
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return nil, err
		}
	}
	dir, err := os.MkdirTemp("", "splitsql-bench-")
	return &lab{
		dir: dir, profiles: c.profile, keep: c.keep, loadOnly: c.load,
		servers: map[testdb.Kind]*testdb.Server{}, programs: map[reader]string{},
	}, err
}

func (l *lab) close() error {
	errs := []error{os.RemoveAll(l.dir)}
	for _, server := range l.servers {
		errs = append(errs, server.Close())
	}
	return errors.Join(errs...)
}

// trial is a contender with its database, and the answer that it must give.
type trial struct {
	contender
	source    testdb.Source
	rows, sum int64
}

func (l *lab) prepare(ctx context.Context, e experiment) ([]trial, error) {
	var trials []trial
	bySize := map[bool]trial{}
	for _, c := range e.contenders() {
		t, known := bySize[c.large]
		if !known {
			rows := e.rows
			if c.large {
				rows *= 10
			}
			var err error
			if t, err = l.stock(ctx, e.kind, rows, e.work); err != nil {
				return nil, err
			}
			bySize[c.large] = t
		}
		t.contender = c
		trials = append(trials, t)
	}
	return trials, nil
}

// stock loads a workload's tables, and asks the server for the right answer,
// which also warms its cache.
func (l *lab) stock(ctx context.Context, kind testdb.Kind, rows int, work workload) (t trial, err error) {
	if t.source, err = l.stockTables(ctx, kind, rows, work.tables...); err != nil || l.loadOnly {
		return t, err
	}
	// Without its ORDER BY the query has the same rows, and costs less.
	query, _, _ := strings.Cut(work.Query, " ORDER BY ")
	answer := "SELECT count(*), coalesce(sum(" + work.sumName + "), 0) FROM (" + query + ") AS result"
	return t, withPool(t.source, func(pool *sql.DB) error { return pool.QueryRowContext(ctx, answer).Scan(&t.rows, &t.sum) })
}

func (l *lab) stockTables(ctx context.Context, kind testdb.Kind, rows int, tables ...bench.Table) (testdb.Source, error) {
	name := "splitsql_bench"
	if rows != defaultRows {
		name += fmt.Sprint("_", rows)
	}
	source, err := l.database(ctx, kind, name)
	if err != nil {
		return source, err
	}
	return source, withPool(source, func(pool *sql.DB) error {
		for _, table := range tables {
			err := loadOnce(ctx, source, string(table), func() error { return bench.Load(ctx, pool, kind, rows, table) })
			if err != nil {
				return err
			}
		}
		return l.noteVersion(ctx, pool, kind)
	})
}

// stockSurvey loads a survey's tables. The reporting tables are made anew each
// day, because their queries ask for the last 30 days.
func (l *lab) stockSurvey(ctx context.Context, s survey, rows int) (testdb.Source, error) {
	if !s.reporting {
		return l.stockTables(ctx, s.kind, rows, bench.Lineitem)
	}
	const name = "splitsql_bench_reporting"
	source, err := l.database(ctx, s.kind, name)
	if err != nil {
		return source, err
	}
	err = loadOnce(ctx, source, time.Now().Format(time.DateOnly), func() error {
		admin, err := l.server(ctx, s.kind)
		if err == nil {
			err = admin.Run(ctx, "DROP DATABASE "+name, "CREATE DATABASE "+name)
		}
		if err != nil {
			return err
		}
		return bench.LoadReporting(ctx, source)
	})
	return source, errors.Join(err, withPool(source, func(pool *sql.DB) error { return l.noteVersion(ctx, pool, s.kind) }))
}

func withPool(source testdb.Source, use func(*sql.DB) error) error {
	pool, err := sql.Open(source.Driver(), source.DSN())
	if err != nil {
		return err
	}
	defer pool.Close()
	return use(pool)
}

// loadOnce calls load unless the table "loaded" has the name, and then adds that.
func loadOnce(ctx context.Context, source testdb.Source, name string, load func() error) error {
	const create = "CREATE TABLE IF NOT EXISTS loaded (name varchar(20))"
	var found int
	err := withPool(source, func(pool *sql.DB) error {
		if _, err := pool.ExecContext(ctx, create); err != nil {
			return err
		}
		return pool.QueryRowContext(ctx, source.Kind.Rebind("SELECT count(*) FROM loaded WHERE name = ?"), name).Scan(&found)
	})
	if err != nil || found > 0 {
		return err
	}
	log.Printf("loading %s of %s on %s", name, source.Name, source.Kind)
	if err := load(); err != nil {
		return err
	}
	return withPool(source, func(pool *sql.DB) error {
		if _, err := pool.ExecContext(ctx, create); err != nil { // load may have made the database anew
			return err
		}
		_, err := pool.ExecContext(ctx, source.Kind.Rebind("INSERT INTO loaded VALUES (?)"), name)
		return err
	})
}

func (l *lab) noteVersion(ctx context.Context, pool *sql.DB, kind testdb.Kind) error {
	query := "SELECT substring_index(version(), '-', 1)"
	switch kind {
	case testdb.Postgres:
		query = "SELECT split_part(version(), ' ', 2)"
	case testdb.SQLite:
		query = "SELECT sqlite_version()"
	}
	var version string
	if err := pool.QueryRowContext(ctx, query).Scan(&version); err != nil {
		return err
	}
	if version = productNames[kind] + " " + version; !slices.Contains(l.versions, version) {
		l.versions = append(l.versions, version)
	}
	return nil
}

// database returns the database of that name, and creates it if need be.
func (l *lab) database(ctx context.Context, kind testdb.Kind, name string) (testdb.Source, error) {
	if kind == testdb.SQLite {
		return testdb.SQLiteFile(filepath.Join(cmp.Or(l.keep, l.dir), name+".db")), nil
	}
	admin, err := l.server(ctx, kind)
	if err != nil {
		return admin, err
	}
	source := admin
	source.Name = name
	if source.Run(ctx, "SELECT 1") == nil {
		return source, nil
	}
	return source, admin.Run(ctx, "CREATE DATABASE "+name)
}

func (l *lab) server(ctx context.Context, kind testdb.Kind) (testdb.Source, error) {
	if dsn := os.Getenv(kind.Variable()); dsn != "" {
		return testdb.ParseSource(kind, dsn)
	}
	if l.servers[kind] == nil {
		if _, err := kind.Tool().Install(ctx); err != nil {
			return testdb.Source{}, err
		}
		settings := []string{"innodb-buffer-pool-size=2G"}
		if kind == testdb.Postgres {
			settings = []string{"shared_buffers=2GB", "wal_level=minimal", "max_wal_senders=0"}
		}
		server, err := testdb.Launch(ctx, kind, os.TempDir(), settings...)
		if err != nil {
			return testdb.Source{}, err
		}
		l.servers[kind] = server
	}
	return l.servers[kind].Source, nil
}
