package rowbuf

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// listRows is a driver's result. Like MySQL's, it overwrites its bytes on the next row.
type listRows struct {
	Meta
	rows     [][]driver.Value
	end      error // in place of io.EOF
	closeErr error
	closed   int
	lent     [][]byte
}

func newListRows(rows ...[]driver.Value) *listRows {
	r := &listRows{rows: rows, end: io.EOF}
	for i := range rows[0] {
		r.Meta = append(r.Meta, Column{Name: "c" + strconv.Itoa(i)})
	}
	return r
}

func (r *listRows) Close() error {
	r.closed++
	return r.closeErr
}

func (r *listRows) Next(dest []driver.Value) error {
	for _, p := range r.lent {
		clear(p)
	}
	if len(r.rows) == 0 {
		return r.end
	}
	for i, v := range r.rows[0] {
		dest[i] = detach(v)
		if p, ok := dest[i].([]byte); ok {
			r.lent = append(r.lent, p)
		}
	}
	r.rows = r.rows[1:]
	return nil
}

type (
	namedInt     int64
	namedString  string
	namedBytes   []byte
	namedBool    bool
	namedFloat   float32
	namedTime    time.Time
	namedUint    uint16
	namedDouble  float64
	namedPointer *string
)

var errRefused = errors.New("refused")

// keeper is a sloppy sql.Scanner: it keeps what it is given. It refuses true.
type keeper struct{ Got any }

func (k *keeper) Scan(v any) error {
	if k.Got = v; v == true {
		return errRefused
	}
	return nil
}

// decimal takes the path that database/sql has for decimals.
type decimal struct{ Via string }

func (decimal) Decompose([]byte) (byte, bool, []byte, int32) { return 0, false, nil, 0 }
func (d *decimal) Compose(byte, bool, []byte, int32) error   { d.Via = "Compose"; return nil }
func (d *decimal) Scan(any) error                            { d.Via = "Scan"; return nil }

func sourceValues() []driver.Value {
	day := time.Date(2024, 2, 29, 1, 2, 3, 456, time.UTC)
	values := []driver.Value{
		nil, true, false, []byte(nil), uint64(0), uint64(1), uint64(math.MaxInt64), uint64(math.MaxUint64),
		time.Time{}, day, day.Local(), day.In(time.FixedZone("odd", -12345)), day.AddDate(-9000, 0, 0), time.Now(),
		time.Unix(math.MaxInt64, 0), time.Unix(math.MinInt64, 0),
		7, int32(-7), uint8(1), namedInt(5), namedString("6"), namedBytes("7"), namedBytes(nil), json.RawMessage("8"),
		decimal{}, []string{"a"}, [2]byte{1, 2}, map[string]int{"a": 1}, new(int64), sql.NullInt64{Int64: 1}, sql.Null[bool]{},
	}
	for _, n := range []int64{0, 1, 2, -1, 127, 128, -129, 255, 256, 32768, 65536, 1<<24 + 1, 1 << 31, 1 << 32,
		1<<53 + 1, 1<<60 + 1<<36 + 1, math.MaxInt64, math.MinInt64} {
		values = append(values, n)
	}
	for _, f := range []float64{0, math.Copysign(0, -1), 1, -3, 0.1, 123456, 1e6, 1e21, 1e-50, 1e300, 1 + 1.0/(1<<24),
		math.MaxFloat32, math.SmallestNonzeroFloat64, math.NaN(), math.Inf(-1)} {
		values = append(values, f, float32(f))
	}
	for _, s := range []string{"", "0", "1", "-0", "+1", "007", "1.", ".5", "-.5", ".", "-", "1.2.3", "1..2", "-0.00", "12.50", "1e3", "0x10",
		"1_0", " 1", "t", "TRUE", "no", "NaN", "inf", "300", "9007199254740993", "0.9007199254740993", "9223372036854775808",
		"18446744073709551616", ".000000000000000001", "1e400", "2024-02-29T00:00:00Z", "\xff\x00", strings.Repeat("9", 400)} {
		values = append(values, s, []byte(s))
	}
	return values
}

// variants returns T, and the ways of wrapping it.
func variants[T any]() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[T](), reflect.TypeFor[*T](), reflect.TypeFor[**T](), reflect.TypeFor[sql.Null[T]]()}
}

func destinationTypes() (types []reflect.Type) {
	for _, v := range [][]reflect.Type{
		variants[int](), variants[int8](), variants[int16](), variants[int32](), variants[int64](),
		variants[uint](), variants[uint8](), variants[uint16](), variants[uint32](), variants[uint64](), variants[uintptr](),
		variants[float32](), variants[float64](), variants[string](), variants[[]byte](), variants[sql.RawBytes](),
		variants[bool](), variants[time.Time](), variants[any](), variants[fmt.Stringer](), variants[struct{}](),
		variants[sql.NullInt64](), variants[sql.NullInt32](), variants[sql.NullInt16](), variants[sql.NullByte](),
		variants[sql.NullFloat64](), variants[sql.NullString](), variants[sql.NullBool](), variants[sql.NullTime](),
		variants[namedInt](), variants[namedString](), variants[namedBytes](), variants[namedBool](), variants[namedFloat](),
		variants[namedTime](), variants[json.RawMessage](), variants[keeper](), variants[decimal](), variants[[]string](),
		variants[namedUint](), variants[namedDouble](), variants[namedPointer](), variants[[]namedUint](),
	} {
		types = append(types, v...)
	}
	return types
}

// spell describes v in full: it follows pointers, and shows nil slices, signed zeros and zones.
func spell(v reflect.Value) string {
	switch {
	case !v.IsValid():
		return "nil"
	case v.Type() == reflect.TypeFor[*time.Location]():
		return fmt.Sprintf("zone %#x", v.Pointer())
	case v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface:
		return v.Type().String() + "->" + spell(v.Elem())
	case v.Kind() == reflect.Struct:
		parts := []string{v.Type().String()}
		for i := range v.NumField() {
			parts = append(parts, spell(v.Field(i)))
		}
		return strings.Join(parts, ", ")
	default:
		return fmt.Sprintf("%v(%#v)", v.Type(), v)
	}
}

// outcome runs a Scan, and describes its error or panic and what it left in dest.
func outcome(scan func(...any) error, dest []any) (s string) {
	defer func() {
		s += fmt.Sprintf("panic %v", recover())
		for _, d := range dest {
			s += "; " + spell(reflect.ValueOf(d))
		}
	}()
	for err := scan(dest...); err != nil; err = errors.Unwrap(err) {
		s += fmt.Sprintf("%T %q, ", err, err)
	}
	return s
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// sameScan compares Scan with that of *sql.Rows on each of rows.
func sameScan(t failer, rows [][]driver.Value, newDest func() []any) {
	t.Helper()
	source := newListRows(rows...)
	oracle, err := Open(context.Background(), source) // never closed, because a Scan that panics leaves it locked
	if err != nil {
		t.Fatalf("Open: %v", err)
	}
	b, s := NewBatch(1<<20), NewScanner(source.Meta)
	wantDest, gotDest := newDest(), newDest()
	for i, row := range rows {
		if len(row) > 1 { // an error would leave later columns with the expired RawBytes of the last row
			wantDest, gotDest = newDest(), newDest()
		}
		b.AddValues(append(row[:len(row):len(row)], "a hidden column"))
		if !oracle.Next() {
			t.Fatalf("Next: %v", oracle.Err())
		}
		for range 2 {
			want := outcome(oracle.Scan, wantDest)
			got := outcome(func(dest ...any) error { return s.Scan(b, i, dest) }, gotDest)
			if got != want {
				t.Fatalf("scanning %#v\ngot  %s\nwant %s", row, got, want)
			}
		}
	}
}

func TestScanEverySourceIntoEveryDestination(t *testing.T) {
	// A good value before each one shows what a failure or NULL leaves of it.
	var rows [][]driver.Value
	for _, v := range sourceValues() {
		rows = append(rows, []driver.Value{int64(1)}, []driver.Value{v})
	}
	for _, typ := range destinationTypes() {
		sameScan(t, rows, func() []any { return []any{reflect.New(typ).Interface()} })
	}
}

func TestScanIntoWhatIsNoDestination(t *testing.T) {
	for _, v := range []driver.Value{nil, int64(1), 1.5, true, "1", []byte("1"), time.Unix(1, 0), namedInt(1)} {
		rows := [][]driver.Value{{v}}
		for _, typ := range destinationTypes() {
			sameScan(t, rows, func() []any { return []any{reflect.Zero(reflect.PointerTo(typ)).Interface()} })
		}
		for _, dest := range [][]any{{nil}, {1}, {"s"}, {keeper{}}, {}, {new(any), new(any)}} {
			sameScan(t, rows, func() []any { return dest })
		}
	}
}

func anyValue() *rapid.Generator[driver.Value] {
	return rapid.OneOf(rapid.SampledFrom(sourceValues()), asValue(rapid.Int64()), asValue(rapid.Uint64()),
		asValue(rapid.Float64()), asValue(rapid.Float32()), asValue(rapid.String()), asValue(rapid.SliceOf(rapid.Byte())),
		asValue(rapid.StringMatching(`-?[0-9]{0,18}(\.[0-9]{0,18})?`)),
		rapid.Custom(func(t *rapid.T) driver.Value {
			zone := time.FixedZone("z", rapid.IntRange(-50000, 50000).Draw(t, "offset"))
			return time.Unix(rapid.Int64().Draw(t, "sec"), rapid.Int64Range(0, 1e9-1).Draw(t, "nsec")).In(zone)
		}))
}

func asValue[T any](g *rapid.Generator[T]) *rapid.Generator[driver.Value] {
	return rapid.Map(g, func(v T) driver.Value { return v })
}

func TestScanRandomRows(t *testing.T) {
	values, all := anyValue(), destinationTypes()
	// Types that take nearly any value let a Scan reach its later columns.
	lenient := append(variants[any](), reflect.TypeFor[sql.RawBytes](), reflect.TypeFor[[]byte](), reflect.TypeFor[*string]())
	rapid.Check(t, func(t *rapid.T) {
		types := rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(lenient), rapid.SampledFrom(all)), 1, 5).Draw(t, "types")
		rows := rapid.SliceOfN(rapid.SliceOfN(values, len(types), len(types)), 1, 30).Draw(t, "rows")
		sameScan(t, rows, func() (dest []any) {
			for _, typ := range types {
				dest = append(dest, reflect.New(typ).Interface())
			}
			return dest
		})
	})
}

func TestRawBytesOfOneRowDoNotOverlap(t *testing.T) {
	sameScan(t, [][]driver.Value{{int32(11), int32(22), int64(33), "44", int64(55), int64(66)}}, func() []any {
		return []any{new(sql.RawBytes), new(sql.RawBytes), new(sql.RawBytes), new(sql.RawBytes), new(*sql.RawBytes), new(*sql.RawBytes)}
	})
}

func TestShortDecimalsParseExactly(t *testing.T) {
	texts := rapid.SliceOfN(rapid.StringMatching(`-?0{0,9}[0-9]{0,17}\.?[0-9]{0,17}`), 50, 50)
	rapid.Check(t, func(t *rapid.T) {
		for _, text := range texts.Draw(t, "texts") {
			want, err := strconv.ParseFloat(text, 64)
			if got, ok := parseShortDecimal([]byte(text)); ok && (err != nil || math.Float64bits(got) != math.Float64bits(want)) {
				t.Fatalf("%q gave %v, want %v, %v", text, got, want, err)
			}
		}
	})
}

func TestScannedValuesOutliveTheBatch(t *testing.T) {
	b, s := NewBatch(1024), NewScanner(make([]Column, 5))
	row := func(i int) []driver.Value {
		text := strings.Repeat(strconv.Itoa(i), i%50)
		return []driver.Value{text, []byte(text), []byte(text), []byte(text), text}
	}
	var kept [][]driver.Value
	for i := range 300 {
		b.Reset()
		b.AddValues(row(i))
		var text string
		var blob []byte
		var value any
		var first, second keeper
		values := make([]driver.Value, 5)
		if err := errors.Join(s.Scan(b, 0, []any{&text, &blob, &value, &first, &second}), s.Values(b, 0, values)); err != nil {
			t.Fatal(err)
		}
		kept = append(kept, []driver.Value{text, blob, value, first.Got, second.Got}, values)
	}
	for i, got := range kept {
		if want := row(i / 2); !reflect.DeepEqual(got, want) {
			t.Fatalf("row %d became %q", i/2, got)
		}
	}
}

func typicalRow() (values []driver.Value, dest []any) {
	return []driver.Value{int64(1 << 40), int64(7000), "1234.50", []byte("0.07"), "A", []byte("DELIVER IN PERSON"), time.Unix(1e9, 0), nil, 1.5},
		[]any{new(int64), new(int32), new(float64), new(sql.NullFloat64), new(string), new(string), new(time.Time), new(*string), new(float64)}
}

func TestTypicalRowNeedsNoAllocationOfItsOwn(t *testing.T) {
	values, dest := typicalRow()
	b, s := NewBatch(1<<16), NewScanner(make([]Column, len(values)))
	allocations := testing.AllocsPerRun(1000, func() {
		b.Reset()
		b.AddValues(values)
		if err := s.Scan(b, 0, dest); err != nil {
			t.Fatal(err)
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations a row", allocations)
	}
}

func BenchmarkAddAndScan(b *testing.B) {
	values, dest := typicalRow()
	batch, s := NewBatch(1<<16), NewScanner(make([]Column, len(values)))
	b.ReportAllocs()
	for b.Loop() {
		if batch.Full() {
			batch.Reset()
		}
		batch.AddValues(values)
		if err := s.Scan(batch, batch.Len()-1, dest); err != nil {
			b.Fatal(err)
		}
	}
}
