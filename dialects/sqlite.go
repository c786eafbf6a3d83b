package dialects

import (
	"context"
	"fmt"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// Names go in backticks, because SQLite takes an unknown "name" for a string.
var sqliteGrammar = dialect.Grammar{
	Syntax:    sqltext.Syntax{Flavor: sqltext.SQLite},
	Quotes:    [2]string{"`", "`"},
	MaxParams: 32766,
	Limit:     limitOffset,
	NoRows:    "LIMIT 0",
	Rules: dialect.Rules{
		Clock:              sqliteClock,
		SameName:           func(a, b string) bool { return sqltext.LowerASCII(a) == sqltext.LowerASCII(b) },
		MeansNow:           func(text string) bool { return text == "now" },
		NamesNeedArguments: true,
		Respelled:          "%s COLLATE BINARY",
		SortsByPlace:       func(string) bool { return true },
		Untyped:            true,
		Unconverted:        "+", // takes away the column's affinity
	},
}

var sqlite = &dialect.Spec{
	Name:    "SQLite",
	Grammar: sqliteGrammar,
	Catalog: sqliteCatalog{},
	Storage: sqliteStorage,
	Lookups: sqliteLookups,
	Merging: &sqliteMerging,
	Snapshots: dialect.Snapshots{
		// The first read takes the snapshot.
		Begin:  dialect.Run("BEGIN", "SELECT count(*) FROM sqlite_master"),
		End:    dialect.Run("ROLLBACK"),
		Freeze: sqliteFreeze, FreezesAll: true,
		Hold: sqliteHold, Savepoints: true,
	},
	Marks: dialect.Marks{
		Key: sqliteMark, Sampled: true,
		Clock: "SELECT (julianday('now') - 2440587.5) * 86400, strftime('%s', 'now', 'localtime') - strftime('%s', 'now')",
	},
	Transient: sqliteTransient,
	Private:   sqliteInMemory,
}

func sqliteInMemory(ctx context.Context, c dialect.Conn) (private bool, err error) {
	err = dialect.ScanRow(ctx, c, dialect.Statement{Text: "SELECT file = '' FROM pragma_database_list WHERE name = 'main'"}, &private)
	return private, err
}

// sqliteFreeze proves its lock by a write that changes nothing, and is rolled back. On a read-only
// connection BEGIN IMMEDIATE succeeds without one.
func sqliteFreeze(ctx context.Context, c dialect.Conn, _ []sqltext.Name) (func(context.Context) error, error) {
	ctx, cancel := context.WithTimeout(ctx, dialect.FreezeLimit)
	defer cancel()
	if err := dialect.Run("BEGIN IMMEDIATE")(ctx, c); err != nil {
		return nil, err
	}
	var version int64
	if err := dialect.ScanRow(ctx, c, dialect.Statement{Text: "PRAGMA user_version"}, &version); err != nil {
		return nil, err
	}
	thaw := func(ctx context.Context) error { return dialect.Run("ROLLBACK")(ctx, c) }
	return thaw, dialect.Run(fmt.Sprintf("PRAGMA user_version = %d", version))(ctx, c)
}

func sqliteTransient(err error) bool {
	const busy, locked = 5, 6
	return dialect.AnyError(err, func(err error) bool {
		code := dialect.IntegerField(err, "Code")
		if coded, ok := err.(interface{ Code() int }); ok {
			code = int64(coded.Code())
		}
		return code&0xff == busy || code&0xff == locked
	})
}
