package dropin

import (
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/jmoiron/sqlx"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

// The ways in that docs/integrations.md shows.

func TestFromAPgxPool(t *testing.T) {
	server := testdb.New(t, testdb.Postgres)
	server.Numbered(t, "items", 400)
	const query = "SELECT * FROM items WHERE id > $1"
	want := server.Rows(t, query, 10)
	for _, conns := range []int32{1, 2, 8} {
		config := must(pgxpool.ParseConfig(server.DSN()))(t)
		config.MaxConns = conns
		pool := must(pgxpool.NewWithConfig(t.Context(), config))(t)
		defer pool.Close()

		std := stdlib.OpenDBFromPool(pool)
		std.SetMaxOpenConns(int(pool.Config().MaxConns))
		db := splitsql.Wrap(std, split)

		cursor := must(db.ParallelQuery(patient(t), query, 10))(t)
		testdb.SameRows(t, want, testdb.Collect(t, cursor))
		check(t, cursor.Close())
		check(t, db.Close())
		eventually(t, "every connection is back in the pool", func() bool { return pool.Stat().AcquiredConns() == 0 })
		check(t, pool.Ping(t.Context()))
	}
}

func TestFromAnSqlxDB(t *testing.T) {
	testdb.Each(t, testdb.Local, func(t *testing.T, server *testdb.DB) {
		server.Numbered(t, "items", 200)
		x := sqlx.NewDb(server.Pool, server.Driver())

		db := splitsql.Wrap(x.DB, split)
		cursor := must(db.ParallelQuery(t.Context(), x.Rebind("SELECT * FROM items WHERE id <= ? ORDER BY id"), 150))(t)
		defer cursor.Close()
		rows := &sqlx.Rows{Rows: cursor.Rows(), Mapper: x.Mapper}
		var got []item
		for rows.Next() {
			var it item
			check(t, rows.StructScan(&it))
			got = append(got, it)
		}
		check(t, rows.Err())
		wantItems(t, got, 150)

		parallel := sqlx.NewDb(outer(t, db), x.DriverName())
		check(t, parallel.Select(&got, "SELECT * FROM items ORDER BY id"))
		wantItems(t, got, 200)
	})
}
