package dialects

import (
	"context"
	"database/sql"
	"time"

	"github.com/splitsql/splitsql/internal/dialect"
)

// postgresWorking first drops the copy of pg_stat_activity that a transaction keeps.
func postgresWorking(ctx context.Context, c dialect.Conn) ([]time.Duration, error) {
	if err := dialect.Run("SELECT pg_catalog.pg_stat_clear_snapshot()")(ctx, c); err != nil {
		return nil, err
	}
	return readAges(ctx, c, `SELECT greatest(0, extract(epoch FROM clock_timestamp() - query_start))::float8 FROM pg_catalog.pg_stat_activity
WHERE usename = session_user AND datname = current_database() AND state = 'active' AND wait_event_type IS DISTINCT FROM 'Client'`)
}

// mysqlWorking cannot tell the age of a statement whose clock was set, as TIME counts from that.
func mysqlWorking(ctx context.Context, c dialect.Conn) ([]time.Duration, error) {
	return readAges(ctx, c, `SELECT IF(id <> CONNECTION_ID() AND LOCATE('SET_VAR(timestamp', info) > 0, -1, time) FROM information_schema.processlist
WHERE user = SUBSTRING_INDEX(USER(), '@', 1) AND db <=> DATABASE() AND command IN ('Query', 'Prepare', 'Execute')
  AND (id = CONNECTION_ID() OR COALESCE(state, '') NOT IN ('Sending to client', 'Writing to net'))`)
}

func readAges(ctx context.Context, c dialect.Conn, query string) (ages []time.Duration, err error) {
	err = dialect.EachRow(ctx, c, dialect.Statement{Text: query}, func(rows *sql.Rows) error {
		var seconds float64
		err := rows.Scan(&seconds)
		ages = append(ages, time.Duration(seconds*float64(time.Second)))
		return err
	})
	return ages, err
}
