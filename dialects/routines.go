package dialects

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// In these queries, kind is a sqltext.CallKind, and steady is 1 or 0.
const (
	// Objects below number 16384 came with the server. A field can call only a function whose first
	// argument takes a row. An extension's operators in C, such as pg_trgm's, read settings but no clock.
	postgresRoutines = `WITH asked AS (SELECT ARRAY(SELECT json_array_elements_text($1::text::json))::name[] AS names),
own AS (SELECT p.* FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
  WHERE p.proname = ANY ((SELECT names FROM asked)::name[]) AND p.oid >= 16384 AND p.prokind <> 'p' AND n.nspname = ANY (current_schemas(false)))
SELECT proname::text AS name, CASE WHEN prokind <> 'f' THEN 1 WHEN proretset THEN 2 ELSE 0 END AS kind, (provolatile = 'i')::int AS steady FROM own
UNION ALL
SELECT proname::text, 3, (provolatile = 'i' AND prokind = 'f')::int FROM own
WHERE pronargs - pronargdefaults <= 1 AND (SELECT typtype IN ('c', 'p') FROM pg_catalog.pg_type WHERE oid = proargtypes[0])
UNION ALL
SELECT o.oprname::text, 4, (p.provolatile = 'i' AND NOT p.proretset)::int
FROM pg_catalog.pg_operator o JOIN pg_catalog.pg_proc p ON p.oid = o.oprcode JOIN pg_catalog.pg_language l ON l.oid = p.prolang
WHERE o.oprname = ANY ((SELECT names FROM asked)::name[]) AND o.oid >= 16384 AND l.lanname NOT IN ('c', 'internal')`

	// A stored function that has a built-in's name is not trusted, whatever it declares.
	mysqlRoutines = `SELECT LOWER(routine_name) AS name, 0 AS kind, 0 AS steady FROM information_schema.routines
WHERE routine_schema = DATABASE() AND routine_type = 'FUNCTION' AND routine_name IN `

	// 2048 is SQLITE_DETERMINISTIC, which drivers do not set for aggregates.
	sqliteRoutines = `SELECT lower(name) AS name, type <> 's' AS kind, type <> 's' OR flags & 2048 > 0 AS steady
FROM pragma_function_list WHERE NOT builtin AND lower(name) IN `
)

func (postgresCatalog) Routines(ctx context.Context, c dialect.Conn, calls []sqltext.Call) ([]dialect.Routine, error) {
	names, err := json.Marshal(callNames(calls))
	if err != nil {
		return nil, err
	}
	return readRoutines(ctx, c, postgresRoutines, string(names))
}

func (mysqlCatalog) Routines(ctx context.Context, c dialect.Conn, calls []sqltext.Call) ([]dialect.Routine, error) {
	return readRoutines(ctx, c, mysqlRoutines+questionMarks(len(calls)), callNames(calls)...)
}

// Pure takes the word of a stored function that is declared DETERMINISTIC and NO SQL.
func (mysqlCatalog) Pure(ctx context.Context, c dialect.Conn, function sqltext.Name) (pure bool, err error) {
	const query = `SELECT count(*) > 0 FROM information_schema.routines WHERE routine_schema = COALESCE(NULLIF(?, ''), DATABASE())
  AND routine_type = 'FUNCTION' AND routine_name = ? AND is_deterministic = 'YES' AND sql_data_access = 'NO SQL'`
	err = dialect.ScanRow(ctx, c, dialect.Statement{Text: query, Args: []any{qualifier(function), function.Last().Name}}, &pure)
	return pure, err
}

func (sqliteCatalog) Routines(ctx context.Context, c dialect.Conn, calls []sqltext.Call) ([]dialect.Routine, error) {
	return readRoutines(ctx, c, sqliteRoutines+questionMarks(len(calls)), callNames(calls)...)
}

func questionMarks(n int) string { return "(?" + strings.Repeat(", ?", n-1) + ")" }

func callNames(calls []sqltext.Call) []any {
	names := make([]any, len(calls))
	for i, call := range calls {
		names[i] = call.Name
	}
	return names
}

func readRoutines(ctx context.Context, c dialect.Conn, query string, args ...any) ([]dialect.Routine, error) {
	records, err := dialect.Records(ctx, c, query, args...)
	routines := make([]dialect.Routine, len(records))
	for i, r := range records {
		routines[i] = dialect.Routine{Call: sqltext.Call{Name: r["name"], Kind: sqltext.CallKind(r.Number("kind"))}, Steady: r["steady"] == "1"}
	}
	return routines, err
}
