// Package splitsql reads large query results in parallel, through any *sql.DB, with a cursor that
// can be checkpointed and resumed.
//
// # Reading in parallel
//
// [Wrap] a pool, and call [DB.ParallelQuery] where you called QueryContext:
//
//	db := splitsql.Wrap(pool, splitsql.Options{})
//	rows, err := db.ParallelQuery(ctx, "SELECT * FROM order_lines WHERE shipped > $1", since)
//	if err != nil {
//		return err
//	}
//	defer rows.Close()
//	for rows.Next() {
//		if err := rows.Scan(&order, &line, &total); err != nil {
//			return err
//		}
//	}
//	return rows.Err()
//
// The query is cut into ranges of its table's key, which are read on several connections. The
// columns, values and Go types are those of the plain query, and an ORDER BY is kept. That assumes
// a pool whose connections are alike, and data that does not change or a shared [Snapshot].
//
// What is small, or cannot be split safely, runs as one plain query. [DB.Explain] and [Cursor.Plan]
// say which, and why. PostgreSQL, MySQL, MariaDB, SQLite and SQL Server can be split. With pgx, also
// import the faster path:
//
//	import _ "github.com/splitsql/splitsql/dialects/pgxwire"
//
// If the work on each row is the slow part, [Cursor.Each] spreads that over goroutines too.
//
// # Stopping and resuming
//
// A lost connection is retried where that cannot repeat or lose a row. To outlive the process,
// store a [Checkpoint] and give it to [DB.Resume]. [Cursor.OnCheckpoint] saves one every few
// seconds. For effects that happen exactly once, store [Cursor.Ack] in the same transaction as they
// are. The [Guarantee] says what a resume does with a chunk that was begun.
//
// # Several queries from one moment
//
// [SnapshotRequired] reads one query at one moment. [DB.BeginRead] does that for several.
//
// # Other ways to cut the work
//
// [DB.Partition] cuts a query into checkpoints for other processes. [DB.QuerySplits] runs the
// caller's own statements, on any driver. [DB.Follow] reads the rows that are new since last time,
// and does not lose those that commit late.
//
// # Other libraries, and tests
//
// [Cursor.Rows] gives a real *sql.Rows, and [DB.Connector] a whole *sql.DB for sqlc, sqlx or GORM.
// Tests written with go-sqlmock pass unchanged, and package sqltest tries code against real
// splitting and crashes without a server.
package splitsql
