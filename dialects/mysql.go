package dialects

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

var mysqlGrammar = dialect.Grammar{
	Syntax:            sqltext.Syntax{Flavor: sqltext.MySQL},
	Quotes:            [2]string{"`", "`"},
	MaxParams:         65535,
	Limit:             limitOffset,
	NoRows:            "LIMIT 0",
	SeeksOr:           true,
	TextProtocol:      true,
	SpelledByProtocol: mysqlSpelledByProtocol,
	Rules: dialect.Rules{
		Clock:       mysqlClock,
		SameName:    strings.EqualFold,
		Respelled:   "CAST(%s AS BINARY)",
		Fingerprint: "CRC32(%s)",
		// MySQL takes this memory only as the rows need it. MariaDB sorts pointers to such rows.
		WideSort: "/*+ SET_VAR(max_sort_length = 65536) SET_VAR(sort_buffer_size = 134217728) */",
		IsWide:   func(databaseType string) bool { return databaseType == "JSON" || databaseType == "GEOMETRY" },
		Buffering: &dialect.Buffering{
			Recasts: func(name string) bool { return name == "BIT" || strings.HasPrefix(name, "bit(") },
			Pads:    func(name string) bool { return name == "DECIMAL" },
		},
		SortsByPlace:            sortable,
		ReadsFixedRangeForwards: true, // MySQL
		SortsByConstants:        true, // MySQL, for some types
		RepeatsGroupsUnderOr:    true, // MariaDB
	},
}

// mysqlSpelledByProtocol knows three things that only text does. It rounds floats, it keeps the zeros
// of a ZEROFILL that is too large for the driver to parse, and it cuts a computed time to its type's digits.
func mysqlSpelledByProtocol(databaseType, declared string) bool {
	switch strings.TrimPrefix(databaseType, "UNSIGNED ") {
	case "FLOAT", "DOUBLE":
		return true
	case "BIGINT":
		return strings.Contains(declared, "zerofill") || declared == "" && databaseType != "BIGINT"
	case "TIME", "DATETIME", "TIMESTAMP":
		return declared == ""
	}
	return false
}

var mysql = &dialect.Spec{
	Name:    "MySQL",
	Grammar: mysqlGrammar,
	Catalog: mysqlCatalog{},
	Storage: mysqlStorage,
	Lookups: mysqlLookups,
	Merging: &mysqlMerging,
	Snapshots: dialect.Snapshots{
		// What BeginTx sends would put off the snapshot until the first read.
		Begin:       dialect.Run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"),
		End:         dialect.Run("ROLLBACK AND NO CHAIN NO RELEASE"),
		StopsWrites: true,
		Freeze:      mysqlFreeze,
	},
	Marks: dialect.Marks{
		Key: mysqlMark, Shown: mysqlShown,
		Clock: "SELECT UNIX_TIMESTAMP(NOW(6)), TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), NOW())",
	},
	Transient:   mysqlTransient,
	Working:     mysqlWorking,
	CloseDrains: true,
	// MariaDB loses rows of a NOT EXISTS over a derived table.
	PreparesAnew: true,
}

// mysqlFreeze prefers FLUSH TABLES, which needs the RELOAD privilege, because LOCK TABLES can
// starve under overlapping writers.
func mysqlFreeze(ctx context.Context, c dialect.Conn, tables []sqltext.Name) (func(context.Context) error, error) {
	if len(tables) == 0 {
		return nil, errors.New("the tables are not known, and a global lock would stop the server")
	}
	var wait int64
	if err := dialect.ScanRow(ctx, c, dialect.Statement{Text: "SELECT @@session.lock_wait_timeout"}, &wait); err != nil {
		return nil, err
	}
	const setWait = "SET SESSION lock_wait_timeout = %d"
	if err := dialect.Run(fmt.Sprintf(setWait, int(dialect.FreezeLimit.Seconds())))(ctx, c); err != nil {
		return nil, err
	}
	names := make([]string, len(tables))
	for i, table := range tables {
		names[i] = mysqlGrammar.QuoteName(table)
	}
	err := dialect.Run("FLUSH TABLES "+strings.Join(names, ", ")+" WITH READ LOCK")(ctx, c)
	if err != nil && !mysqlTransient(err) {
		err = dialect.Run("LOCK TABLES "+strings.Join(names, " READ, ")+" READ")(ctx, c)
	}
	return func(ctx context.Context) error {
		return dialect.Run("UNLOCK TABLES", fmt.Sprintf(setWait, wait))(ctx, c)
	}, err
}

func mysqlCode(err error, codes ...int64) bool {
	return dialect.AnyError(err, func(err error) bool { return slices.Contains(codes, dialect.IntegerField(err, "Number")) })
}

func mysqlTransient(err error) bool {
	lost := func(err error) bool { return err.Error() == "invalid connection" || err.Error() == "bad connection" }
	return dialect.AnyError(err, lost) || mysqlCode(err,
		1040, 1203, // too many connections
		1053,                   // shutting down
		1158, 1159, 1160, 1161, // network
		1205, 1213, // lock wait, deadlock
		1927, 4031, // killed, ended for being idle
	)
}
