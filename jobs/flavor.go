package jobs

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/splitsql/splitsql/internal/detect"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// flavor is what differs between the databases that can hold a store.
type flavor struct {
	spec *dialect.Spec
	// words spells the marks in the store's SQL: {name} and {text} are column types
	// that compare exactly, {engine} ends a CREATE TABLE, and {now} is the
	// database's clock in milliseconds since 1970.
	words     *strings.Replacer
	isolation sql.IsolationLevel
	// embedded is true if there is no network, so that a failed commit did not happen.
	embedded bool
	// lockSchema keeps other migrations out until unlock and the end of the transaction.
	lockSchema func(context.Context, session) (unlock func(), err error)
}

var flavors = map[sqltext.Flavor]flavor{
	sqltext.SQLite: {
		words: strings.NewReplacer("{name}", "TEXT", "{text}", "TEXT", "{engine}", "",
			"{now}", "CAST(ROUND((julianday('now') - 2440587.5) * 86400000) AS INTEGER)"),
		embedded:   true,
		lockSchema: func(context.Context, session) (func(), error) { return func() {}, nil }, // any write does it
	},
	sqltext.Postgres: {
		words: strings.NewReplacer("{name}", "TEXT", "{text}", "TEXT", "{engine}", "",
			"{now}", "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)"),
		isolation:  sql.LevelReadCommitted,
		lockSchema: lockPostgresSchema,
	},
	sqltext.MySQL: {
		// UNIX_TIMESTAMP(NOW(3)) would pass through the session's zone, where an hour repeats.
		words: strings.NewReplacer("{name}", "VARBINARY(255)", "{text}", "LONGBLOB", "{engine}", " ENGINE=InnoDB",
			"{now}", "(TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6)) DIV 1000)"),
		lockSchema: lockMySQLSchema,
	},
}

func flavorOf(ctx context.Context, db *sql.DB) (flavor, error) {
	if db == nil {
		return flavor{}, errors.New("the *sql.DB is nil")
	}
	driver, err := detect.Pool(ctx, db, nil)
	if err != nil {
		return flavor{}, err
	}
	if driver.Spec != nil {
		if f, ok := flavors[driver.Spec.Syntax.Flavor]; ok {
			f.spec = driver.Spec
			return f, nil
		}
	}
	return flavor{}, fmt.Errorf("jobs can be stored in SQLite, PostgreSQL, MySQL or MariaDB, and %T is no known driver for those", db.Driver())
}

// spell translates one of the store's own statements, in which every ? is a parameter.
func (f flavor) spell(statement string) string {
	pieces := strings.Split(f.words.Replace(statement), "?")
	for i := 1; i < len(pieces); i++ {
		pieces[i] = f.spec.Placeholder(i) + pieces[i]
	}
	return strings.Join(pieces, "")
}

func lockPostgresSchema(ctx context.Context, q session) (func(), error) {
	// The key is "splitsql" in ASCII.
	return func() {}, q.exec(ctx, `SELECT pg_advisory_xact_lock(8318267711934394732)`)
}

func lockMySQLSchema(ctx context.Context, q session) (func(), error) {
	const name = `CONCAT('splitsql_schema_', CRC32(COALESCE(DATABASE(), '')))`
	var granted sql.NullInt64
	if err := q.row(ctx, `SELECT GET_LOCK(`+name+`, 300)`).Scan(&granted); err != nil {
		return nil, err
	}
	if granted.Int64 != 1 {
		return nil, errors.New("another program has been migrating the store for five minutes; try again when it is done")
	}
	return func() {
		// The next holder must see the new version. If this fails the connection is gone, and the lock with it.
		_ = q.execAll(context.WithoutCancel(ctx), []string{`COMMIT`, `DO RELEASE_LOCK(` + name + `)`})
	}, nil
}
