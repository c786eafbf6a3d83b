package scan

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/XSAM/otelsql"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/lib/pq"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/testdb"
)

const someUUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"

var uuidArguments = []any{uuid.MustParse(someUUID)}

type rowSet interface {
	Next() bool
	Scan(dest ...any) error
	Err() error
}

// A way runs a query, and passes its rows to read, which may be called on several goroutines.
type way func(ctx context.Context, db *splitsql.DB, query string, args []any, read func(rowSet) error) error

func viaPool(ctx context.Context, pool *sql.DB, query string, args []any, read func(rowSet) error) error {
	rows, err := pool.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	return read(rows)
}

func viaCursor(use func(*splitsql.Cursor, func(rowSet) error) error) way {
	return func(ctx context.Context, db *splitsql.DB, query string, args []any, read func(rowSet) error) error {
		cursor, err := db.ParallelQuery(ctx, query, args...)
		if err != nil {
			return err
		}
		defer func() { _ = cursor.Close() }()
		return use(cursor, read)
	}
}

var ways = map[string]way{
	"cursor": viaCursor(func(c *splitsql.Cursor, read func(rowSet) error) error { return read(c) }),
	"Rows":   viaCursor(func(c *splitsql.Cursor, read func(rowSet) error) error { return read(c.Rows()) }), //nolint:rowserrcheck // read does.
	"Each": viaCursor(func(c *splitsql.Cursor, read func(rowSet) error) error {
		return c.Each(3, func(_ context.Context, b *splitsql.Batch) error { return read(b) })
	}),
	"Connector": func(ctx context.Context, db *splitsql.DB, query string, args []any, read func(rowSet) error) error {
		pool := sql.OpenDB(db.Connector())
		defer func() { _ = pool.Close() }()
		return viaPool(ctx, pool, query, args, read)
	},
}

// transcript collects what scanning each column of each row into each destination gives.
type transcript struct {
	columns int
	mu      sync.Mutex
	lines   []string
}

func (s *transcript) read(rows rowSet) error {
	for rows.Next() {
		r := result{columns: make([]rowbuf.Column, s.columns)}
		id := r.record(rows.Scan)[0]
		// Destinations that are no use, and a struct that JSON fills only in part.
		for _, dest := range []any{nil, 7, (*[]int64)(nil), (*string)(nil), &pair{B: "kept"}} {
			all := slices.Repeat([]any{new(any)}, s.columns)
			all[1] = dest
			err := rows.Scan(all...)
			r.cells = append(r.cells, fmt.Sprintf("%#v, error %v", dest, err))
		}
		s.mu.Lock()
		for i, cell := range r.cells {
			s.lines = append(s.lines, fmt.Sprintf("row %v, scan %04d: %s", id, i, cell))
		}
		s.mu.Unlock()
	}
	return rows.Err()
}

// agreeEveryWay checks that a query, split and whole, scans in every way as it does with db.Query.
func agreeEveryWay(t *testing.T, pool *sql.DB, columns int, query string, args ...any) {
	t.Helper()
	want := &transcript{columns: columns}
	wantErr := viaPool(t.Context(), pool, query, args, want.read)
	if wantErr == nil && len(want.lines) == 0 {
		t.Fatalf("%s has no rows", query)
	}
	slices.Sort(want.lines)
	for name, run := range ways {
		for _, opts := range []splitsql.Options{{}, {ChunkRows: 2, MustSplit: true}} {
			bothPaths(t, func(ctx context.Context) {
				got := &transcript{columns: columns}
				err := run(ctx, splitsql.Wrap(pool, opts), query, args, got.read)
				if (err == nil) != (wantErr == nil) || len(got.lines) != len(want.lines) {
					t.Fatalf("%s, split %v: %d scans and %v, want %d and %v", name, opts.MustSplit, len(got.lines), err, len(want.lines), wantErr)
				}
				slices.Sort(got.lines)
				for i, line := range got.lines {
					if line != want.lines[i] {
						t.Fatalf("%s, split %v:\ngot  %s\nwant %s", name, opts.MustSplit, line, want.lines[i])
					}
				}
			})
		}
	}
}

func TestPostgresScansAlikeEveryWay(t *testing.T) {
	db := newPostgres(t)
	db.Exec(t, `CREATE TABLE rich (id int PRIMARY KEY, doc jsonb, ns int8[], at timestamptz[], span int4range, net cidr,
		u uuid, moods mood[], p pair, day date)`)
	db.Exec(t, `INSERT INTO rich SELECT i, jsonb_build_object('A', i), ARRAY[i, 2], ARRAY[timestamptz '2020-01-02 03:04Z'], int4range(i, 9),
		'192.0.2.0/24', '`+someUUID+`', '{calm,calm}', (i, 'x')::pair, '-infinity' FROM generate_series(1, 4) i`)
	db.Exec(t, "INSERT INTO rich (id) VALUES (5)")
	config, err := pgx.ParseConfig(db.DSN())
	if err != nil {
		t.Fatal(err)
	}
	// The program's own types, and its own rule for a Go type.
	connector := stdlib.GetConnector(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		types, err := conn.LoadTypes(ctx, []string{"mood", "_mood", "pair"})
		conn.TypeMap().RegisterTypes(types)
		conn.TypeMap().TryWrapScanPlanFuncs = append(conn.TypeMap().TryWrapScanPlanFuncs, tryAsText)
		return err
	}))
	for name, pool := range map[string]*sql.DB{"pgx": sql.OpenDB(connector), "otelsql": otelsql.OpenDB(connector), "lib/pq": openPq(t, db)} {
		t.Run(name, func(t *testing.T) {
			defer func() { _ = pool.Close() }()
			agreeEveryWay(t, pool, 10, "SELECT * FROM rich")
			for _, arg := range uuidArguments {
				agreeEveryWay(t, pool, 2, "SELECT id, u FROM rich WHERE u = $1", arg)
			}
		})
	}
}

func openPq(t *testing.T, db *testdb.DB) *sql.DB {
	t.Helper()
	connector, err := pq.NewConnector(db.DSN())
	if err != nil {
		t.Fatal(err)
	}
	return sql.OpenDB(connector)
}

// asText is a plan that fills a wireValue from any text.
type asText struct{ next pgtype.ScanPlan }

func tryAsText(target any) (pgtype.WrappedScanPlanNextSetter, any, bool) {
	_, ok := target.(*wireValue)
	return &asText{}, new(string), ok
}

func (p *asText) SetNext(next pgtype.ScanPlan) { p.next = next }

func (p *asText) Scan(src []byte, target any) error {
	w, _ := target.(*wireValue)
	return p.next.Scan(src, &w.decoded)
}

func TestOthersScanAlikeEveryWay(t *testing.T) {
	testdb.Each(t, []testdb.Kind{testdb.MariaDB, testdb.MySQL, testdb.SQLite}, func(t *testing.T, db *testdb.DB) {
		db.Exec(t, "CREATE TABLE rich (id int NOT NULL PRIMARY KEY, u char(36), packed binary(16), n bigint, day date)")
		for id := range 4 {
			db.Exec(t, "INSERT INTO rich VALUES (?, ?, ?, 1000, '2020-01-02')", id, someUUID, []byte("sixteen bytes..."))
		}
		db.Exec(t, "INSERT INTO rich (id) VALUES (5)")
		wrapped, err := otelsql.Open(db.Driver(), db.DSN())
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = wrapped.Close() }()
		for _, pool := range []*sql.DB{db.Pool, wrapped} {
			agreeEveryWay(t, pool, 5, "SELECT * FROM rich")
			for _, arg := range uuidArguments {
				agreeEveryWay(t, pool, 2, "SELECT id, u FROM rich WHERE u = ?", arg)
			}
		}
	})
}
