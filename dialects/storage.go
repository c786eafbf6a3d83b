package dialects

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
)

var sqliteStorage = &dialect.Storage{
	Name: "TEXT", Text: "TEXT", Digest: "BLOB", Bytes: "BLOB",
	Now:        "CAST(ROUND((julianday('now') - 2440587.5) * 86400000) AS INTEGER)",
	Keep:       onConflictKeep,
	Replace:    onConflictReplace,
	Embedded:   true,
	LockSchema: func(context.Context, dialect.Conn) (func(), error) { return func() {}, nil }, // any write does it
}

var postgresStorage = &dialect.Storage{
	Name: "TEXT", Text: "TEXT", Digest: "BYTEA", Bytes: "BYTEA",
	Now:       "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)",
	Keep:      onConflictKeep,
	Replace:   onConflictReplace,
	Isolation: sql.LevelReadCommitted,
	// A plan that was cached while a table was small would go on scanning it as it grows.
	ForceIndexes: []string{"SET LOCAL enable_seqscan = off"},
	FreeIndexes:  []string{"SET LOCAL enable_seqscan TO DEFAULT"},
	LockSchema:   postgresLockSchema,
}

var mysqlStorage = &dialect.Storage{
	Name: "VARBINARY(255)", Text: "LONGBLOB", Digest: "BINARY(32)", Bytes: "LONGBLOB",
	Options: " ENGINE=InnoDB",
	// UNIX_TIMESTAMP(NOW(3)) would pass through the session's zone, where an hour repeats.
	Now:  "(TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6)) DIV 1000)",
	Keep: func(column string) string { return "ON DUPLICATE KEY UPDATE " + column + " = " + column },
	Replace: func(_ []string, column string) string {
		return "ON DUPLICATE KEY UPDATE " + column + " = VALUES(" + column + ")"
	},
	LockSchema: mysqlLockSchema,
}

func onConflictKeep(string) string { return "ON CONFLICT DO NOTHING" }

func onConflictReplace(key []string, column string) string {
	return "ON CONFLICT (" + strings.Join(key, ", ") + ") DO UPDATE SET " + column + " = excluded." + column
}

func postgresLockSchema(ctx context.Context, tx dialect.Conn) (func(), error) {
	// The key is "splitsql" in ASCII.
	return func() {}, dialect.Run(`SELECT pg_advisory_xact_lock(8318267711934394732)`)(ctx, tx)
}

func mysqlLockSchema(ctx context.Context, tx dialect.Conn) (func(), error) {
	const name = `CONCAT('splitsql_schema_', CRC32(COALESCE(DATABASE(), '')))`
	var granted sql.NullInt64
	if err := dialect.ScanRow(ctx, tx, dialect.Statement{Text: `SELECT GET_LOCK(` + name + `, 300)`}, &granted); err != nil {
		return nil, err
	}
	if granted.Int64 != 1 {
		return nil, errors.New("another program has been migrating the store for five minutes; try again when it is done")
	}
	return func() {
		// The next holder must see the new version. If this fails the connection is gone, and the lock with it.
		_ = dialect.Run(`COMMIT`, `DO RELEASE_LOCK(`+name+`)`)(context.WithoutCancel(ctx), tx)
	}, nil
}
