package jobs

import (
	"context"
	"database/sql"
	"fmt"
)

// migrations[n] takes the schema from version n to n+1. A released migration
// never changes. MySQL commits each of its statements alone, so each must be
// harmless to repeat after a crash.
var migrations = [][]string{{
	`CREATE TABLE IF NOT EXISTS splitsql_jobs (
		name       {name} NOT NULL PRIMARY KEY,
		created_ms BIGINT NOT NULL,
		revision   BIGINT NOT NULL,
		last_run   BIGINT NOT NULL
	){options}`,
	`CREATE TABLE IF NOT EXISTS splitsql_inputs (
		job       {name} NOT NULL,
		name      {name} NOT NULL,
		place     BIGINT NOT NULL,
		type      {name} NOT NULL,
		editor    {name} NOT NULL,
		overrides {text} NOT NULL,
		value     {text} NOT NULL,
		revision  BIGINT NOT NULL,
		step      BIGINT NOT NULL,
		PRIMARY KEY (job, name)
	){options}`,
	`CREATE TABLE IF NOT EXISTS splitsql_runs (
		job        {name} NOT NULL,
		run        BIGINT NOT NULL,
		status     {name} NOT NULL,
		token      {name} NOT NULL,
		holder     {text} NOT NULL,
		started_ms BIGINT NOT NULL,
		seen_ms    BIGINT NOT NULL,
		lease_ms   BIGINT NOT NULL,
		row_count  BIGINT NOT NULL,
		error      {text} NOT NULL,
		inputs     {text} NOT NULL,
		PRIMARY KEY (job, run)
	){options}`,
	`CREATE TABLE IF NOT EXISTS splitsql_outputs (
		job   {name} NOT NULL,
		run   BIGINT NOT NULL,
		side  {name} NOT NULL,
		name  {name} NOT NULL,
		value {text} NOT NULL,
		PRIMARY KEY (job, run, side, name)
	){options}`,
}}

// migrate brings the schema up to date. A store that is current is only read, so
// its user needs no right to create tables.
func (s *Store) migrate(ctx context.Context, migrations [][]string) error {
	version, err := session{s.db.On(s.db.Pool)}.version(ctx)
	if err == nil && version >= len(migrations) {
		return checkVersion(version, len(migrations))
	}
	return s.transact(ctx, func(q session) error {
		unlock, err := q.LockSchema(ctx)
		if err != nil {
			return err
		}
		defer unlock()
		return q.migrate(ctx, migrations)
	})
}

func (q session) migrate(ctx context.Context, migrations [][]string) error {
	// The DELETE matches nothing. It is there to take SQLite's write lock.
	err := q.ExecAll(ctx, []string{
		`CREATE TABLE IF NOT EXISTS splitsql_schema (version BIGINT NOT NULL PRIMARY KEY){options}`,
		`DELETE FROM splitsql_schema WHERE version < 0`,
	})
	if err != nil {
		return err
	}
	version, err := q.version(ctx)
	if err != nil {
		return err
	}
	for ; version < len(migrations); version++ {
		if err := q.ExecAll(ctx, migrations[version]); err != nil {
			return fmt.Errorf("migrate to schema version %d: %w", version+1, err)
		}
		if err := q.Exec(ctx, `INSERT INTO splitsql_schema (version) VALUES (?)`, version+1); err != nil {
			return err
		}
	}
	return checkVersion(version, len(migrations))
}

func (q session) version(ctx context.Context) (int, error) {
	var version sql.Null[int]
	err := q.Scan(ctx, `SELECT MAX(version) FROM splitsql_schema`, nil, &version)
	return version.V, err
}

func checkVersion(found, known int) error {
	if found > known {
		return fmt.Errorf("its schema has version %d, newer than this program's %d; upgrade splitsql", found, known)
	}
	return nil
}
