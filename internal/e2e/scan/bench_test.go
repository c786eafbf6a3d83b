package scan

import (
	"context"
	"database/sql"
	"testing"
	"time"

	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/testdb"
)

const benchRows = 100_000

func createLineitem(b *testing.B, db *testdb.DB) {
	b.Helper()
	db.Exec(b, `CREATE TABLE lineitem (orderkey bigint, partkey int, suppkey int, linenumber int,
		quantity numeric(15,2), price numeric(15,2), discount numeric(15,2), tax numeric(15,2), flag char(1), status char(1),
		shipped date, committed date, received date, instruction varchar(25), mode varchar(10), remark varchar(44))`)
	db.Exec(b, `INSERT INTO lineitem SELECT i, i * 7919 % 200000, i % 10000, i % 4, i % 50, i * 0.37, i % 11 * 0.01, i % 9 * 0.01,
		'A', 'O', '1992-01-01', '1993-02-01', '1994-03-01', 'DELIVER IN PERSON', 'TRUCK', 'a remark of thirty-two letters..'
		FROM `+db.Kind.Series(benchRows))
}

func lineitemVariables() []any {
	return []any{
		new(int64), new(int32), new(int32), new(int32), new(float64), new(float64), new(float64), new(float64), new(string), new(string),
		new(time.Time), new(time.Time), new(time.Time), new(string), new(string), new(string),
	}
}

func anyVariables(n int) (dest []any) {
	for range n {
		dest = append(dest, new(any))
	}
	return dest
}

// BenchmarkLineitem reads a table on one goroutine, so that it shows the cost of a row alone.
func BenchmarkLineitem(b *testing.B) {
	for _, kind := range []testdb.Kind{testdb.Postgres, testdb.MariaDB, testdb.SQLite} {
		b.Run(string(kind), func(b *testing.B) {
			db := testdb.New(b, kind)
			createLineitem(b, db)
			pool := db.Pool
			if kind.IsMySQL() {
				pool = db.Open(b, "parseTime=true")
			}
			readers := map[string]context.Context{"batches": b.Context()}
			if kind == testdb.Postgres {
				readers["batches without pgxwire"] = rowbuf.WithoutHooks(b.Context())
			}
			for into, dest := range map[string][]any{"typed": lineitemVariables(), "any": anyVariables(len(lineitemVariables()))} {
				b.Run(into+"/plain", func(b *testing.B) { repeat(b, func() error { return scanPlain(b.Context(), pool, dest) }) })
				for name, ctx := range readers {
					b.Run(into+"/"+name, func(b *testing.B) {
						read := func(s rowbuf.Stream) error { return scanBatches(s, dest) }
						withConn(b, pool, func(conn *rowbuf.Conn) {
							repeat(b, func() error { return conn.Query(ctx, "SELECT * FROM lineitem", nil, read) })
						})
					})
				}
			}
		})
	}
}

func repeat(b *testing.B, scan func() error) {
	b.Helper()
	b.ReportAllocs()
	for b.Loop() {
		if err := scan(); err != nil {
			b.Fatal(err)
		}
	}
}

func scanPlain(ctx context.Context, pool *sql.DB, dest []any) error {
	rows, err := pool.QueryContext(ctx, "SELECT * FROM lineitem")
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
	}
	return rows.Err()
}

func scanBatches(s rowbuf.Stream, dest []any) error {
	scanner, batch := rowbuf.NewScanner(s.Columns()), rowbuf.NewBatch(256<<10)
	for {
		batch.Reset()
		more, err := s.Fill(batch, benchRows)
		for row := range batch.Len() {
			if err := scanner.Scan(batch, row, dest); err != nil {
				return err
			}
		}
		if !more {
			return err
		}
	}
}
