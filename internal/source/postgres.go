package source

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/splitsql/splitsql/dialects"
	"github.com/splitsql/splitsql/internal/tabular"
)

var postgresKind = &kind{
	dialect: dialects.Postgres,
	open:    openPostgres,
	values:  tabular.Driver{Column: postgresTypes.Column},
}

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
	var state string
	connect := func() (*sql.DB, error) {
		return verified(ctx, stdlib.OpenDB(*config.Copy()), "SHOW transaction_read_only", &state)
	}
	if readOnly {
		config.RuntimeParams[readOnlyParameter] = "on"
	}
	db.DB, err = connect()
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && strings.Contains(refusal.Message, readOnlyParameter) {
		delete(config.RuntimeParams, readOnlyParameter)
		if config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
			config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // a named statement would stay behind too
		}
		db.DB, err = connect()
	}
	db.unguarded = readOnly && state != "on"
	return err
}

func postgresConfig(u *URL) (*pgx.ConnConfig, error) {
	dsn := u.dsn
	if u.parsed.Scheme == "postgres" || u.parsed.Scheme == "postgresql" {
		dsn = u.parsed.String() // libpq's own form, which may name several hosts or none
	}
	config, err := pgx.ParseConfig(dsn)
	if err != nil {
		// The message starts with the connection string, in backquotes.
		message := err.Error()
		return nil, badOptions(errors.New(strings.TrimLeft(message[strings.LastIndex(message, "`")+1:], ": ")))
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	for name, value := range map[string]string{"application_name": "splitsql", "client_encoding": "UTF8", "datestyle": "ISO"} {
		if _, set := config.RuntimeParams[name]; !set {
			config.RuntimeParams[name] = value
		}
	}
	return config, nil
}
