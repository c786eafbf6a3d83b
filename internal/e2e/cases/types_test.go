package cases

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/dialects"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/testdb"
)

// MySQL and MariaDB describe a computed column by the temporary table that it has passed through.
func TestColumnTypesAreThePlainQuerys(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.Servers, func(t *testing.T, db *testdb.DB) {
		db.Exec(t, "CREATE TABLE k (id int PRIMARY KEY, g int NOT NULL, n int, body text)")
		db.Exec(t, "CREATE INDEX by_g ON k (g)")
		db.Exec(t, "INSERT INTO k VALUES (1,1,1,'a'), (2,1,5,'b'), (3,2,7,'c'), (4,3,1,NULL), (5,4,NULL,'e'), (6,5,2,'f')")
		for _, query := range []string{
			"SELECT DISTINCT g, n > 3, concat(body, 'a') FROM k",
			"SELECT DISTINCT g, n > 3 AS x, n + 1 AS x, 1, 'a', NULL FROM k",
			"WITH c AS (SELECT 1 AS one) SELECT DISTINCT g, concat(body, 'a') FROM k WHERE id >= (SELECT one FROM c)",
			"SELECT g, n > 3, max(n) > 3, count(*), min(body) FROM k GROUP BY g, n",
			"SELECT g, g > 1, max(n) > 3, sum(n) FROM k GROUP BY g",
			"SELECT id, n > 3, concat(body, 'a') FROM k ORDER BY id",
		} {
			rows, err := db.Pool.QueryContext(t.Context(), query)
			must(t, err)
			want, err := rows.ColumnTypes()
			must(t, err)
			wantRows := testdb.Collect(t, rows)
			cursor, err := splitsql.Wrap(db.Pool, splitsql.Options{ChunkRows: 2, MustSplit: true}).ParallelQuery(t.Context(), query)
			must(t, err)
			got, err := cursor.ColumnTypes()
			must(t, err)
			if !slices.Equal(rowbuf.ColumnsOf(got), rowbuf.ColumnsOf(want)) {
				t.Errorf("%s:\n got %+v\nwant %+v", query, rowbuf.ColumnsOf(got), rowbuf.ColumnsOf(want))
			}
			testdb.SameRows(t, wantRows, testdb.Collect(t, cursor))
			must(t, cursor.Close())
		}
	})
}

// argumentSpy is a connector that notes each argument as database/sql offers it to the driver.
type argumentSpy struct {
	driver driver.Driver
	dsn    string
	mu     sync.Mutex
	types  map[reflect.Type]int
}

type spiedConn struct {
	driver.Conn
	spy *argumentSpy
}

func (s *argumentSpy) Driver() driver.Driver { return s.driver }

func (s *argumentSpy) Connect(context.Context) (driver.Conn, error) {
	conn, err := s.driver.Open(s.dsn)
	return spiedConn{conn, s}, err
}

func (c spiedConn) CheckNamedValue(v *driver.NamedValue) error {
	c.spy.mu.Lock()
	defer c.spy.mu.Unlock()
	c.spy.types[reflect.TypeOf(v.Value)]++
	return driver.ErrSkip
}

// A driver may take the type of a NULL from the argument's, as go-mssqldb does.
func TestTypedNullReachesTheDriver(t *testing.T) {
	t.Parallel()
	db := testdb.New(t, testdb.SQLite)
	db.Numbered(t, "items", 20)
	for _, null := range []any{sql.NullInt64{}, &sql.NullString{}, sql.Null[int]{}, (*int)(nil), (*sql.NullTime)(nil), []byte(nil)} {
		spy := &argumentSpy{driver: db.Pool.Driver(), dsn: db.DSN(), types: map[reflect.Type]int{}}
		pool := sql.OpenDB(spy)
		options := splitsql.Options{ChunkRows: 4, MustSplit: true, Dialect: dialects.SQLite}
		cursor, err := splitsql.Wrap(pool, options).ParallelQuery(t.Context(), "SELECT id FROM items WHERE id IS NOT ?", null)
		must(t, err)
		rows := testdb.Collect(t, cursor)
		must(t, cursor.Close())
		must(t, pool.Close())
		if len(rows) != 20 || spy.types[nil] > 0 || spy.types[reflect.TypeOf(null)] < 5 {
			t.Errorf("%T: %d rows, and the driver got %v", null, len(rows), spy.types)
		}
	}
}
