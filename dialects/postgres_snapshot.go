package dialects

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

const postgresBegin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

// postgresExport also checks the tables that the transaction has locked. A statement takes its
// snapshot before its locks, and a table that is rewritten in between looks empty. pg_class shows
// the files as of the snapshot, and pg_relation_filenode as of now.
func postgresExport(ctx context.Context, c dialect.Conn) (string, error) {
	const query = `SELECT pg_export_snapshot(), EXISTS (
  SELECT FROM pg_catalog.pg_locks l
  WHERE l.pid = pg_backend_pid() AND l.locktype = 'relation' AND l.relation >= 16384
    AND pg_relation_filenode(l.relation) IS NOT NULL
    AND pg_relation_filenode(l.relation) IS DISTINCT FROM (SELECT relfilenode FROM pg_catalog.pg_class WHERE oid = l.relation))`
	var id string
	var rewritten bool
	if err := dialect.ScanRow(ctx, c, dialect.Statement{Text: query}, &id, &rewritten); err != nil {
		return "", err
	}
	if rewritten {
		return "", dialect.ErrRewritten
	}
	return id, nil
}

// postgresJoin limits waits for locks. An ALTER TABLE that is queued behind the exporter would
// block this connection, and the exporter would wait for its chunk for ever.
func postgresJoin(ctx context.Context, c dialect.Conn, id string) error {
	// The statement takes no parameter.
	if strings.Trim(id, "0123456789ABCDEF-") != "" {
		return fmt.Errorf("unexpected snapshot name %q", id)
	}
	return dialect.Run(postgresBegin+"; SET TRANSACTION SNAPSHOT '"+id+"'; SET LOCAL lock_timeout = '100ms'")(ctx, c)
}

type postgresPages struct{}

// Layout takes a range of pages to mean those pages of every partition. Reading through the parent
// keeps its privileges, row security and column order.
func (postgresPages) Layout(ctx context.Context, c dialect.Conn, table sqltext.Name) (dialect.Layout, error) {
	const usable = `SELECT current_setting('server_version_num')::int >= 140000 AND has_table_privilege($1::text, 'SELECT')
  AND has_function_privilege('pg_control_system()', 'EXECUTE') AND has_function_privilege('pg_control_checkpoint()', 'EXECUTE')
  AND current_setting('enable_tidscan')::bool`
	const query = `WITH RECURSIVE tree AS (
  SELECT to_regclass($1::text)::oid AS id
  UNION SELECT inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = id)
SELECT CASE WHEN bool_and(c.relkind = 'p' OR c.relkind IN ('r', 'm') AND c.relam = (SELECT oid FROM pg_catalog.pg_am WHERE amname = 'heap'))
    THEN max(pg_relation_size(id)) / current_setting('block_size')::bigint ELSE 0 END,
  concat_ws(' ', (SELECT system_identifier FROM pg_control_system()), (SELECT timeline_id FROM pg_control_checkpoint()),
    string_agg(id || ':' || pg_relation_filenode(id), ' ' ORDER BY id)),
  pg_snapshot_xmin(pg_current_snapshot())::text
FROM tree JOIN pg_catalog.pg_class c ON c.oid = id`
	var layout dialect.Layout
	var ok bool
	args := []any{postgresGrammar.QuoteName(table)}
	if err := dialect.ScanRow(ctx, c, dialect.Statement{Text: usable, Args: args}, &ok); err != nil || !ok {
		return layout, err
	}
	err := dialect.ScanRow(ctx, c, dialect.Statement{Text: query, Args: args}, &layout.Pages, &layout.Identity, &layout.Horizon)
	return layout, err
}

func (postgresPages) Range(ref string, after, through int64, since uint64) dialect.SQL {
	startOf := func(page int64) dialect.SQL {
		return dialect.Format("%s::text::tid", dialect.Bind(fmt.Sprintf("(%d,0)", page)))
	}
	pages := dialect.And(dialect.Compare(ref+".ctid", ">=", startOf(after+1)), dialect.Compare(ref+".ctid", "<", startOf(through+1)))
	if since == 0 {
		return pages
	}
	// Unlike pg_visible_in_snapshot, this also catches rows that subtransactions wrote.
	horizon := dialect.Format("age(%s::text::xid8::xid)", dialect.Bind(strconv.FormatUint(since, 10)))
	return dialect.And(pages, dialect.Compare("age("+ref+".xmin)", "<=", horizon))
}

// postgresTransactions reads pg_locks, the only place where an ordinary role sees all the
// transactions of another. A standby sees none of its primary's.
func postgresTransactions(ctx context.Context, c dialect.Conn) ([]dialect.Transaction, error) {
	const query = `SELECT l.virtualxid, concat_ws(' ', 'pid ' || l.pid, 'user ' || a.usename, 'application ' || nullif(a.application_name, '')), false
FROM pg_catalog.pg_locks l JOIN pg_catalog.pg_stat_activity a ON a.pid = l.pid
WHERE l.locktype = 'virtualxid' AND l.granted AND l.mode = 'ExclusiveLock' AND l.pid <> pg_backend_pid()
  AND a.datname = current_database() AND a.usename IS NOT NULL AND NOT pg_is_in_recovery()
UNION ALL
SELECT transaction::text, 'prepared transaction ' || gid, true FROM pg_catalog.pg_prepared_xacts WHERE database = current_database()`
	var open []dialect.Transaction
	err := dialect.EachRow(ctx, c, dialect.Statement{Text: query}, func(rows *sql.Rows) error {
		var tx dialect.Transaction
		err := rows.Scan(&tx.ID, &tx.Owner, &tx.Prepared)
		open = append(open, tx)
		return err
	})
	return open, err
}
