package source

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
)

// Gauge returns the one value of a query as a number. True is 1, and NULL or no row is 0.
func (db *DB) Gauge(ctx context.Context, query string) (value float64, err error) {
	seen := false
	err = dialect.EachRow(ctx, db, dialect.Statement{Text: query}, func(rows *sql.Rows) error {
		if columns, _ := rows.Columns(); len(columns) != 1 {
			return fmt.Errorf("it gives %d columns, and must give one value", len(columns))
		} else if seen {
			return errors.New("it gives several rows, and must give one value; take their max")
		}
		seen = true
		var text sql.NullString
		if err := rows.Scan(&text); err != nil || !text.Valid || text.String == "false" {
			return err
		} else if text.String == "true" {
			value = 1
			return nil
		}
		var err error
		if value, err = strconv.ParseFloat(strings.TrimSpace(text.String), 64); err != nil || math.IsNaN(value) {
			return fmt.Errorf("it gives %.40q, and must give a number or a boolean", text.String)
		}
		return nil
	})
	return value, err
}

// IsTransient reports whether a statement that failed so may succeed later.
func (db *DB) IsTransient(err error) bool { return db.URL.kind.dialect.Spec().IsTransient(err) }

// SnapshotBlocksWriters reports whether no writer can commit while a transaction reads.
func (db *DB) SnapshotBlocksWriters(ctx context.Context) (blocks bool, err error) {
	if query := db.URL.kind.readersBlock; query != "" {
		err = db.QueryRowContext(ctx, query).Scan(&blocks)
	}
	return blocks, err
}
