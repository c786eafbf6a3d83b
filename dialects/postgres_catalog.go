package dialects

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// postgresCatalog is sizeless where pg_relation_size may not be called.
type postgresCatalog struct{ sizeless bool }

// postgresBase names the type t, or the type b under it if t is a domain. An enum under a domain
// has no operators. Neither has a citext outside the search path: it would compare as text, yet
// sort as itself.
const postgresBase = `(SELECT CASE
    WHEN t.typtype = 'e' THEN 'enum'
    WHEN b.typnamespace = 'pg_catalog'::regnamespace THEN b.typname::text
    WHEN b.typname = 'citext' AND pg_type_is_visible(b.oid) THEN 'citext'
  END FROM pg_catalog.pg_type b WHERE b.oid = CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE t.oid END)`

// An index column counts only if it sorts as the table's column does: with the default operator
// class of its own type, and its collation. The planner expects far fewer
// rows of unnest than of generate_series, which keeps the query clear of the cost that starts JIT.
const postgresDescribe = `SELECT json_build_object(
  'kind', c.relkind::text,
  'server', ` + postgresServer + `,
  'private', c.relpersistence = 't',
  'guarded', c.relrowsecurity,
  'inherited', c.relkind <> 'p' AND EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE inhparent = c.oid),
  'rows', CASE WHEN c.reltuples > 0 THEN c.reltuples ELSE (
    SELECT sum(greatest(part.reltuples, pg_relation_size(part.oid) / 1024)) FROM pg_catalog.pg_class part
    WHERE part.oid = ANY (c.oid || ARRAY(SELECT inhrelid FROM pg_catalog.pg_inherits WHERE inhparent = c.oid))) END,
  'definition', CASE c.relkind WHEN 'v' THEN pg_get_viewdef(c.oid) END,
  'columns', (SELECT json_agg(json_build_object(
      'name', a.attname,
      'type', format_type(a.atttypid, a.atttypmod),
      'base', ` + postgresBase + `,
      'collation', (SELECT collname FROM pg_catalog.pg_collation WHERE oid = a.attcollation),
      'denied', NOT has_column_privilege(c.oid, a.attnum, 'SELECT'),
      'modifier', greatest(a.atttypmod, t.typtypmod),
      'notNull', a.attnotnull AND c.relkind <> 'f' AND NOT EXISTS (SELECT FROM pg_catalog.pg_constraint
        WHERE conrelid = c.oid AND contype = 'n' AND NOT convalidated AND a.attnum = ANY (conkey)),
      'spread', (SELECT json_build_object('correlation', min(correlation), 'varied', bool_and(n_distinct < 0 AND null_frac = 0)) FROM pg_catalog.pg_stats s
        WHERE s.schemaname = n.nspname AND s.tablename = c.relname AND s.attname = a.attname)
    ) ORDER BY a.attnum)
    FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
    WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped),
  'indexes', (SELECT json_agg(json_build_object(
      'unique', i.indisunique,
      'primary', i.indisprimary,
      'columns', (SELECT json_agg(json_build_object(
          'name', (SELECT a.attname FROM pg_catalog.pg_attribute a, pg_catalog.pg_opclass o
            WHERE a.attrelid = c.oid AND a.attnum = i.indkey[k] AND a.attcollation = i.indcollation[k]
              AND o.oid = i.indclass[k] AND o.opcdefault
              AND o.opcmethod = (SELECT oid FROM pg_catalog.pg_am WHERE amname = 'btree')
              AND NOT EXISTS (SELECT FROM pg_catalog.pg_opclass own, pg_catalog.pg_type t
                WHERE t.oid = a.atttypid AND own.opcintype IN (t.oid, t.typbasetype)
                  AND own.opcdefault AND own.opcmethod = o.opcmethod AND own.oid <> o.oid)),
          'desc', i.indoption[k] IN (1, 3),
          'otherNulls', i.indoption[k] IN (1, 2)
        ) ORDER BY k) FROM (SELECT n::int - 1 AS k FROM unnest(i.indoption) WITH ORDINALITY u(flags, n)) places)
    ) ORDER BY i.indexrelid)
    FROM pg_catalog.pg_index i WHERE i.indrelid = c.oid AND i.indisvalid AND i.indpred IS NULL)
)::text
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.oid = to_regclass($1::text)`

func (p postgresCatalog) Describe(ctx context.Context, c dialect.Conn, name sqltext.Name) (*dialect.Table, error) {
	var found struct {
		Kind, Definition, Server    string
		Private, Guarded, Inherited bool
		Rows                        float64
		Columns                     []postgresColumn
		Indexes                     []struct {
			Unique, Primary bool
			Columns         []dialect.IndexColumn
		}
	}
	query := postgresDescribe
	if p.sizeless {
		query = strings.Replace(query, "pg_relation_size(part.oid)", "part.relpages * 8192.0", 1)
	}
	err := scanJSON(ctx, c, dialect.Statement{Text: query, Args: []any{postgresGrammar.QuoteName(name)}}, &found)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, dialect.ErrNoTable
	} else if err != nil {
		return nil, err
	}
	table := &dialect.Table{
		View: found.Kind == "v", Definition: found.Definition, Unversioned: found.Kind == "f",
		Private: found.Private, Guarded: found.Guarded, Inherited: found.Inherited, Rows: found.Rows, Variant: postgresAlikes[found.Server],
	}
	for _, column := range found.Columns {
		table.Columns = append(table.Columns, column.column())
	}
	for _, index := range found.Indexes {
		table.AddIndex(index.Columns, index.Unique, index.Primary)
		if index.Primary {
			for _, column := range index.Columns {
				table.PrimaryKey = append(table.PrimaryKey, column.Name)
			}
		}
	}
	if table.Guarded || table.View {
		table.Obstacle, err = p.policyObstacle(ctx, c, name, table)
	}
	return table, err
}

func (postgresCatalog) DescribeColumn(ctx context.Context, c dialect.Conn, probe dialect.Probe) (dialect.Column, error) {
	query := probe.Select(probe.Ref)
	query.Text = `SELECT json_build_object('type', format_type(t.oid, NULL), 'modifier', -1, 'base', ` + postgresBase +
		`)::text FROM pg_catalog.pg_type t WHERE t.oid = pg_typeof((` + query.Text + `))`
	found := postgresColumn{Name: probe.Name}
	err := scanJSON(ctx, c, query, &found)
	return found.column(), err
}

func (postgresCatalog) Syntax(ctx context.Context, c dialect.Conn, base sqltext.Syntax) (sqltext.Syntax, error) {
	err := dialect.ScanRow(ctx, c, dialect.Statement{Text: "SELECT current_setting('standard_conforming_strings') = 'off'"}, &base.FlipBackslash)
	return base, err
}

// Pure wants every overload to be immutable. A stable function may read the clock.
func (postgresCatalog) Pure(ctx context.Context, c dialect.Conn, function sqltext.Name) (bool, error) {
	const query = `SELECT coalesce(bool_and(p.prokind = 'f' AND p.provolatile = 'i' AND NOT p.proretset), false)
FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
WHERE p.proname = $1::text AND (n.nspname = $2::text OR $2::text = '' AND n.nspname = ANY (current_schemas(true)))`
	var pure bool
	err := dialect.ScanRow(ctx, c, dialect.Statement{Text: query, Args: []any{function.Last().Name, qualifier(function)}}, &pure)
	return pure, err
}

func scanJSON[T any](ctx context.Context, c dialect.Conn, query dialect.Statement, into *T) error {
	var text []byte
	if err := dialect.ScanRow(ctx, c, query, &text); err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("reading the catalog's answer: %w", err)
	}
	return nil
}
