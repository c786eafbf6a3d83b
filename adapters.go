package splitsql

import (
	"database/sql"
	"database/sql/driver"

	"github.com/splitsql/splitsql/internal/connector"
)

// Rows returns the cursor as a real *sql.Rows, for code that needs that type. Reading them moves
// the cursor's checkpoint, and closing them closes it. From then on, call Next and Scan only on the rows.
func (c *Cursor) Rows() *sql.Rows { return c.rows.Rows() }

// Connector returns a connector for sql.OpenDB, which gives a *sql.DB for sqlc, sqlx, GORM and
// the like. Its queries outside a transaction, prepared or not, go through ParallelQuery. Exec,
// Ping and transactions pass through. Closing it leaves the wrapped pool open.
//
// It remembers for a minute which queries and tables are not worth splitting, and sends those
// straight on. A *sql.Conn keeps one connection of the wrapped pool from its first Exec,
// transaction or query that may have effects. Later queries see what that set, and are not split.
func (db *DB) Connector() driver.Connector { return connector.New(db.reader, db.DB) }
