package dialects

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// touchAll has a statement name each table, which locks it against changes and proves that it can be read.
func touchAll(ctx context.Context, c dialect.Conn, grammar *dialect.Grammar, tables []sqltext.Name) error {
	const atOnce = 50
	for some := range slices.Chunk(tables, atOnce) {
		arms := make([]string, len(some))
		for i, name := range some {
			arms[i] = "SELECT 1 FROM " + grammar.QuoteName(name) + " WHERE 1 = 0"
		}
		if _, err := dialect.Records(ctx, c, strings.Join(arms, " UNION ALL ")); err != nil {
			return err
		}
	}
	return nil
}

// postgresHold uses LOCK TABLE where it may, since a query would lock every index too.
func postgresHold(ctx context.Context, c dialect.Conn, tables []sqltext.Name) (ordinary []sqltext.Name, err error) {
	const query = `SELECT t.place - 1, coalesce(c.relkind IN ('r', 'p') AND has_table_privilege(c.oid, 'SELECT'), false),
  coalesce(c.relkind IN ('r', 'm') AND NOT (c.relhassubclass OR c.relrowsecurity OR c.relpersistence = 't'), false)
FROM json_array_elements_text($1::text::json) WITH ORDINALITY t(name, place)
LEFT JOIN LATERAL (SELECT * FROM pg_catalog.pg_class WHERE oid = to_regclass(t.name) OFFSET 0) c ON true`
	var locked []string
	var others []sqltext.Name
	err = dialect.EachRow(ctx, c, dialect.Statement{Text: query, Args: []any{postgresList(tables)}}, func(rows *sql.Rows) error {
		var i int
		var lockable, plain bool
		if err := rows.Scan(&i, &lockable, &plain); err != nil {
			return err
		}
		if lockable {
			locked = append(locked, postgresGrammar.QuoteName(tables[i]))
		} else {
			others = append(others, tables[i])
		}
		if plain {
			ordinary = append(ordinary, tables[i])
		}
		return nil
	})
	if err == nil && locked != nil {
		_, err = c.ExecContext(ctx, "LOCK TABLE "+strings.Join(locked, ", ")+" IN ACCESS SHARE MODE")
	}
	if err != nil {
		return nil, err
	}
	return ordinary, touchAll(ctx, c, &postgresGrammar, others)
}

func mysqlHold(ctx context.Context, c dialect.Conn, tables []sqltext.Name) (ordinary []sqltext.Name, err error) {
	const query = `SELECT table_name AS name FROM information_schema.tables
WHERE table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND engine = 'InnoDB'`
	if err := touchAll(ctx, c, &mysqlGrammar, tables); err != nil {
		return nil, err
	}
	versioned := map[string]map[string]bool{}
	for _, name := range tables {
		schema := qualifier(name)
		if versioned[schema] == nil {
			found, err := dialect.Records(ctx, c, query, schema)
			if err != nil {
				return nil, err
			}
			versioned[schema] = map[string]bool{}
			for _, r := range found {
				versioned[schema][r["name"]] = true
			}
		}
		if versioned[schema][name.Last().Name] {
			ordinary = append(ordinary, name)
		}
	}
	return ordinary, nil
}

// sqliteHold has nothing to lock, as the snapshot includes the schema.
func sqliteHold(ctx context.Context, c dialect.Conn, tables []sqltext.Name) (ordinary []sqltext.Name, err error) {
	if err := touchAll(ctx, c, &sqliteGrammar, tables); err != nil {
		return nil, err
	}
	found, err := dialect.Records(ctx, c, "SELECT name FROM sqlite_master WHERE type = 'table' EXCEPT SELECT name FROM sqlite_temp_master")
	stored := map[string]bool{}
	for _, r := range found {
		stored[sqltext.LowerASCII(r["name"])] = true
	}
	for _, name := range tables {
		if schema := sqltext.LowerASCII(qualifier(name)); stored[sqltext.LowerASCII(name.Last().Name)] && (schema == "" || schema == "main") {
			ordinary = append(ordinary, name)
		}
	}
	return ordinary, err
}
