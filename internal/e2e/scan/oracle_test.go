package scan

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/netip"
	"reflect"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"

	_ "github.com/splitsql/splitsql/dialects/pgxwire"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/testdb"
)

// result is everything that a caller can learn from a query.
type result struct {
	columns []rowbuf.Column
	cells   []string // each cell, scanned into each of destinations
	hashes  []uint64
	err     string
}

var destinations = []reflect.Type{
	reflect.TypeFor[any](), reflect.TypeFor[string](), reflect.TypeFor[[]byte](), reflect.TypeFor[int64](),
	reflect.TypeFor[int32](), reflect.TypeFor[uint64](), reflect.TypeFor[float64](), reflect.TypeFor[float32](),
	reflect.TypeFor[bool](), reflect.TypeFor[time.Time](), reflect.TypeFor[time.Duration](),
	reflect.TypeFor[sql.NullString](), reflect.TypeFor[sql.NullTime](), reflect.TypeFor[sql.Null[float64]](),
	reflect.TypeFor[uuid.UUID](), reflect.TypeFor[[16]byte](), reflect.TypeFor[json.RawMessage](),
	// Only pgx fills these, and only since Go 1.27.
	reflect.TypeFor[[]int64](), reflect.TypeFor[[]string](), reflect.TypeFor[[]time.Time](), reflect.TypeFor[map[string]any](),
	reflect.TypeFor[pair](), reflect.TypeFor[pgtype.Range[int32]](), reflect.TypeFor[pgtype.FlatArray[byte]](),
	reflect.TypeFor[netip.Prefix](), reflect.TypeFor[pgtype.PreallocBytes](), reflect.TypeFor[wireValue](),
}

type pair struct {
	A int
	B string
}

// wireValue takes what pgx's codecs decode, and is no sql.Scanner.
type wireValue struct{ decoded string }

func (w *wireValue) set(v any) error {
	w.decoded = fmt.Sprint(v)
	return nil
}

func (w *wireValue) ScanInt64(v pgtype.Int8) error          { return w.set(v) }
func (w *wireValue) ScanFloat64(v pgtype.Float8) error      { return w.set(v) }
func (w *wireValue) ScanBool(v pgtype.Bool) error           { return w.set(v) }
func (w *wireValue) ScanDate(v pgtype.Date) error           { return w.set(v) }
func (w *wireValue) ScanTimestamp(v pgtype.Timestamp) error { return w.set(v) }

func (w *wireValue) ScanTimestamptz(v pgtype.Timestamptz) error {
	v.Time = v.Time.UTC()
	return w.set(v)
}

// record scans the current row in every way, and returns its values, or nil if it has one that cannot be decoded.
func (r *result) record(scan func(dest ...any) error) []any {
	values := make([]any, len(r.columns))
	dest := make([]any, len(values))
	for i := range dest {
		dest[i] = &values[i]
	}
	_ = scan(dest...) // the last scan records the error
	for i := range dest {
		for _, typ := range destinations {
			if values[i] == nil && nullIsRandom(typ) {
				continue
			}
			target := reflect.New(typ)
			dest[i] = target.Interface()
			err := scan(dest...)
			r.cells = append(r.cells, fmt.Sprintf("%s into %v: %s, error %v", r.columns[i].Name, typ, show(target.Elem().Interface()), err))
		}
		dest[i] = &values[i]
	}
	if err := scan(dest...); err != nil {
		r.cells = append(r.cells, err.Error())
		return nil
	}
	return values
}

// nullIsRandom is true where pgx scans a NULL by whichever of its codecs it happens to try first.
func nullIsRandom(typ reflect.Type) bool {
	_, scanner := reflect.New(typ).Interface().(sql.Scanner)
	return !scanner && typ != reflect.TypeFor[time.Time]() && (typ.Kind() == reflect.Struct || typ.Kind() == reflect.Array)
}

// show prints all of v but addresses.
func show(v any) string {
	if prefix, ok := v.(netip.Prefix); ok {
		return prefix.String()
	}
	return fmt.Sprintf("%T %#v", v, v)
}

func plain(ctx context.Context, pool *sql.DB, query string, args []any) (r result) {
	err := func() error {
		rows, err := pool.QueryContext(ctx, query, args...)
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }()
		types, err := rows.ColumnTypes()
		if err != nil {
			return err
		}
		r.columns = append(r.columns, rowbuf.ColumnsOf(types)...)
		for rows.Next() {
			r.hashes = append(r.hashes, rowbuf.Hash(r.record(rows.Scan)))
		}
		return rows.Err()
	}()
	r.err = fmt.Sprintf("%T %v", err, err)
	return r
}

// read records a stream, through a batch so small that it is reused and overflows.
func (r *result) read(s rowbuf.Stream) error {
	r.columns = append(r.columns, s.Columns()...)
	scanner, b := rowbuf.NewScanner(r.columns), rowbuf.NewBatch(1024)
	for {
		b.Reset()
		more, err := s.Fill(b, 3)
		for row := range b.Len() {
			values := r.record(func(dest ...any) error { return scanner.Scan(b, row, dest) })
			hash, err := b.Digest(row, len(values))
			if err != nil {
				return err
			}
			r.hashes = append(r.hashes, hash)
		}
		if !more {
			return err
		}
	}
}

// withConn lends fn a connection of the pool.
func withConn(tb testing.TB, pool *sql.DB, fn func(*rowbuf.Conn)) {
	tb.Helper()
	sqlConn, err := pool.Conn(tb.Context())
	if err != nil {
		tb.Fatal(err)
	}
	defer func() { _ = sqlConn.Close() }()
	conn := rowbuf.NewConn(sqlConn)
	defer conn.Release()
	fn(conn)
}

// agree checks that a query gives the same through rowbuf, with and without pgxwire, as through
// database/sql, and returns that.
func agree(t *testing.T, kind testdb.Kind, pool *sql.DB, query string, args ...any) result {
	t.Helper()
	want := plain(t.Context(), pool, query, args)
	for hooks, ctx := range map[bool]context.Context{true: t.Context(), false: rowbuf.WithoutHooks(t.Context())} {
		var got result
		withConn(t, pool, func(conn *rowbuf.Conn) {
			err := conn.Query(ctx, query, args, func(s rowbuf.Stream) error {
				if rowbuf.Hooked(s) != (hooks && kind == testdb.Postgres) {
					t.Errorf("hooks allowed: %v, used: %v", hooks, rowbuf.Hooked(s))
				}
				return got.read(s)
			})
			got.err = fmt.Sprintf("%T %v", err, err)
		})
		if diff := want.diff(got); diff != "" {
			t.Fatalf("%s\nhooks allowed: %v\n%s", query, hooks, diff)
		}
	}
	return want
}

// agreeOnRows is agree for a query that must succeed with so many rows.
func agreeOnRows(t *testing.T, kind testdb.Kind, pool *sql.DB, rows int, query string, args ...any) {
	t.Helper()
	if r := agree(t, kind, pool, query, args...); r.failed() || len(r.hashes) != rows {
		t.Fatalf("%s: %d rows, want %d; error %s", query, len(r.hashes), rows, r.err)
	}
}

func (r *result) failed() bool { return r.err != "<nil> <nil>" }

func (r *result) diff(got result) string {
	for i := range min(len(r.columns), len(got.columns)) {
		if r.columns[i] != got.columns[i] {
			return fmt.Sprintf("column: got %+v, want %+v", got.columns[i], r.columns[i])
		}
	}
	for i := range min(len(r.cells), len(got.cells)) {
		if r.cells[i] != got.cells[i] {
			return fmt.Sprintf("got  %s\nwant %s", got.cells[i], r.cells[i])
		}
	}
	if !reflect.DeepEqual(*r, got) {
		return fmt.Sprintf("got  %d columns, hashes %x, error %s\nwant %d columns, hashes %x, error %s",
			len(got.columns), got.hashes, got.err, len(r.columns), r.hashes, r.err)
	}
	return ""
}
