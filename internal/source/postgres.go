package source

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/splitsql/splitsql/dialects"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/tabular"
)

var postgresKind = &kind{
	dialect:  dialects.Postgres,
	open:     openPostgres,
	values:   tabular.Driver{Column: postgresTypes.Column},
	complete: completePostgres,
	tables:   postgresTables,
}

// postgresTables leaves out the partitions that are read through a parent. Tables that inherit may
// have more columns, so each is read alone, unless a parent's rows lie in another schema too, as
// those of a TimescaleDB hypertable do. That parent is read whole, like a partitioned table.
const postgresTables = `WITH RECURSIVE own AS (
  SELECT c.oid, c.relname, c.relkind FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
  WHERE n.nspname = $1::text AND c.relkind IN ('r', 'p')
), below(top, id) AS (
  SELECT inhparent, inhrelid FROM pg_catalog.pg_inherits WHERE inhparent IN (SELECT oid FROM own)
  UNION SELECT top, inhrelid FROM below JOIN pg_catalog.pg_inherits ON inhparent = id
), whole AS (
  SELECT top FROM below WHERE top IN (SELECT oid FROM own WHERE relkind = 'p') OR id NOT IN (SELECT oid FROM own)
)
SELECT relname::text, oid IN (SELECT top FROM below) AND oid NOT IN (SELECT top FROM whole)
FROM own WHERE oid NOT IN (SELECT id FROM below WHERE top IN (SELECT top FROM whole))`

var postgresTypes = tabular.TypeNames{
	tabular.Bool: {"BOOL"}, tabular.Bytes: {"BYTEA"}, tabular.Int32: {"INT2", "INT4"}, tabular.Int64: {"INT8", "OID", "XID", "CID"},
	tabular.Float32: {"FLOAT4"}, tabular.Float64: {"FLOAT8"}, tabular.Decimal: {"NUMERIC"}, tabular.JSON: {"JSON", "JSONB"},
	tabular.UUID: {"UUID"}, tabular.Date: {"DATE"}, tabular.Clock: {"TIME"}, tabular.Timestamp: {"TIMESTAMP"}, tabular.Instant: {"TIMESTAMPTZ"},
}

const readOnlyParameter = "default_transaction_read_only"

// openPostgres asks for read-only sessions in the start-up message. PgBouncer refuses or drops that
// parameter, and a SET in its place would stay on a server connection that other clients use next,
// so behind it the sessions are left as they are, and unguarded is true.
func openPostgres(ctx context.Context, db *DB, readOnly bool) error {
	config, err := postgresConfig(db.URL)
	if err != nil {
		return err
	}
	if readOnly {
		config.RuntimeParams[readOnlyParameter] = "on"
	}
	pool, settings, err := connectPostgres(ctx, config)
	if refuses(err, readOnlyParameter) {
		delete(config.RuntimeParams, readOnlyParameter)
		nameNoStatements(config)
		pool, settings, err = connectPostgres(ctx, config)
	}
	if err != nil {
		for name := range db.URL.parsed.Query() {
			if _, sent := config.RuntimeParams[name]; sent && refuses(err, name) {
				return badOptions(fmt.Errorf("%s is no option of the driver, and the server refuses it as a setting; correct or remove it: %w", name, err))
			}
		}
		return err
	}
	db.DB, db.unguarded = pool, readOnly && settings["transaction_read_only"] != "on"
	if !readOnly {
		return nil
	}
	return db.exactPostgres(ctx, config, settings)
}

// refuses reports whether err is the server's or a pooler's, and is about a start-up parameter.
func refuses(err error, parameter string) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && strings.Contains(strings.ToLower(refusal.Message), strings.ToLower(parameter))
}

// nameNoStatements suits a pooler, where a named statement would stay behind for the next client.
func nameNoStatements(config *pgx.ConnConfig) {
	if config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
}

// connectPostgres returns a pool, and those settings of its sessions that matter to an export.
func connectPostgres(ctx context.Context, config *pgx.ConnConfig) (*sql.DB, map[string]string, error) {
	pool := stdlib.OpenDB(*config.Copy())
	records, err := dialect.Records(ctx, pool, `SELECT lower(name) AS name, setting FROM pg_catalog.pg_settings WHERE lower(name) IN
		('transaction_read_only', 'datestyle', 'intervalstyle', 'extra_float_digits', 'bytea_output', 'server_encoding', 'client_encoding')`)
	if err != nil {
		_ = pool.Close()
		return nil, nil, err
	}
	settings := map[string]string{}
	for _, r := range records {
		settings[r["name"]] = r["setting"]
	}
	return pool, settings, nil
}

// exactPostgres connects anew if the database's or the role's settings would change the values that
// are written. Only the first connection can tell which, and a SET would not be safe behind a pooler.
func (db *DB) exactPostgres(ctx context.Context, config *pgx.ConnConfig, settings map[string]string) error {
	changes := db.URL.outputChanges(settings)
	if config.DefaultQueryExecMode == pgx.QueryExecModeSimpleProtocol {
		delete(changes, "client_encoding") // the driver quotes values itself, and only in UTF-8
	}
	for untried := maps.Clone(changes); len(untried) > 0; {
		exact := config.Copy()
		maps.Copy(exact.RuntimeParams, untried)
		pool, now, err := connectPostgres(ctx, exact)
		if err == nil {
			_ = db.Close()
			db.DB = pool
			maps.DeleteFunc(changes, func(name, _ string) bool { return now[name] != settings[name] })
			break
		}
		// A pooler may refuse one parameter and take the others.
		before := len(untried)
		if maps.DeleteFunc(untried, func(name, _ string) bool { return refuses(err, name) }); len(untried) == before {
			_ = db.Close()
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		db.Warnings = append(db.Warnings, fmt.Sprintf(
			"the connection pooler keeps %s at %s, so some values may not load back as they are; connect to the server itself", name, settings[name]))
	}
	return nil
}

// outputChanges returns the settings under which any other database reads the session's text as the
// same values. It leaves alone what the user has chosen in the URL, but for dates.
func (u *URL) outputChanges(settings map[string]string) map[string]string {
	changes := map[string]string{}
	for name, exact := range map[string]string{"intervalstyle": "postgres", "bytea_output": "hex"} {
		if now := settings[name]; now != "" && now != exact {
			changes[name] = exact
		}
	}
	if digits, err := strconv.Atoi(settings["extra_float_digits"]); err == nil && digits < 1 {
		changes["extra_float_digits"] = "3"
	}
	// Such a database converts nothing, and would only refuse the text that is not UTF-8.
	if settings["server_encoding"] == "SQL_ASCII" && settings["client_encoding"] != "SQL_ASCII" {
		changes["client_encoding"] = "SQL_ASCII"
	}
	maps.DeleteFunc(changes, func(name, _ string) bool { return strings.Contains(strings.ToLower(u.parsed.RawQuery), name) })
	// The second half says whether 01/03 in a query is in January or in March.
	if style, order, ok := strings.Cut(settings["datestyle"], ","); ok && style != "ISO" {
		changes["datestyle"] = "ISO," + order
	}
	return changes
}
