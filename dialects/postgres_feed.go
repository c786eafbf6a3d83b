package dialects

import (
	"context"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// In postgresFeedQuery, stores is a relation and all that holds its rows. Rows also reach a
// partition through its parents, which fill in their own defaults. A sequence feeds a column that
// owns it, or whose default or domain calls it.
const postgresFeedQuery = `WITH RECURSIVE stores(id) AS (
  SELECT to_regclass($1::text)::oid
  UNION SELECT next FROM stores, LATERAL (
    SELECT inhrelid FROM pg_catalog.pg_inherits WHERE inhparent = id
    UNION ALL
    SELECT d.refobjid FROM pg_catalog.pg_rewrite w JOIN pg_catalog.pg_depend d ON d.classid = w.tableoid AND d.objid = w.oid
    WHERE w.ev_class = id AND w.ev_type = '1' AND d.refclassid = 'pg_class'::regclass) step(next)
), family(id) AS (
  SELECT id FROM stores
  UNION SELECT inhparent FROM family JOIN pg_catalog.pg_inherits ON inhrelid = id
)
SELECT (SELECT coalesce(min(s.seqrelid::regclass::text), '')
  FROM pg_catalog.pg_attribute a, pg_catalog.pg_sequence s
  WHERE a.attrelid = ANY (ARRAY(SELECT id FROM family)) AND $2::text IN (a.attname::text, '') AND s.seqcache > 1 AND s.seqrelid IN (
    SELECT objid FROM pg_catalog.pg_depend
    WHERE classid = 'pg_class'::regclass AND refclassid = classid AND refobjid = a.attrelid AND refobjsubid = a.attnum
    UNION ALL
    SELECT d.refobjid FROM pg_catalog.pg_attrdef f JOIN pg_catalog.pg_depend d ON d.classid = f.tableoid AND d.objid = f.oid
    WHERE f.adrelid = a.attrelid AND f.adnum = a.attnum
    UNION ALL
    SELECT refobjid FROM pg_catalog.pg_depend WHERE classid = 'pg_type'::regclass AND objid = a.atttypid AND NOT a.atthasdef)),
  (SELECT coalesce(min(CASE c.relkind WHEN 'f' THEN 'the foreign table ' WHEN 'm' THEN 'the materialized view ' ELSE 'the subscribed table ' END
    || c.oid::regclass::text), '')
  FROM pg_catalog.pg_class c
  WHERE c.oid = ANY (ARRAY(SELECT id FROM stores)) AND (c.relkind IN ('f', 'm') OR c.oid IN (SELECT srrelid FROM pg_catalog.pg_subscription_rel)))`

func postgresFeed(ctx context.Context, c dialect.Conn, table sqltext.Name, column string) (feed dialect.Feed, err error) {
	query := dialect.Statement{Text: postgresFeedQuery, Args: []any{postgresGrammar.QuoteName(table), column}}
	err = dialect.ScanRow(ctx, c, query, &feed.CachedSequence, &feed.Copy)
	return feed, err
}
