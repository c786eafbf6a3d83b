package pgxwire

import (
	"database/sql/driver"
	"reflect"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/splitsql/splitsql/internal/rowbuf"
)

// decoder turns the wire values of one column into cells.
type decoder struct {
	// layout lets newRow decode ordinary values itself.
	layout layout
	// decode is right for every value, because it asks the connection's codec as pgx's driver does.
	decode decodeFunc
}

type decodeFunc func(b *rowbuf.Batch, r rowbuf.Row, src []byte) (rowbuf.Row, error)

// wireType is how pgx's driver reads one PostgreSQL type.
type wireType struct {
	// format is the one that the driver asks for, and layout that of its values under pgx's own codec.
	format int16
	layout layout
	plan   planFunc
}

// planFunc returns the plan that types has for a column, and a decodeFunc that runs it.
type planFunc func(types *pgtype.Map, oid uint32, format int16) (pgtype.ScanPlan, decodeFunc)

const (
	inText   = pgtype.TextFormatCode
	inBinary = pgtype.BinaryFormatCode
)

var wireTypes = map[uint32]wireType{
	pgtype.BoolOID:        {inBinary, layoutBool, into(rowbuf.Row.Bool)},
	pgtype.Int2OID:        {inBinary, layoutInt2, into(appendInt[int16])},
	pgtype.Int4OID:        {inBinary, layoutInt4, into(appendInt[int32])},
	pgtype.Int8OID:        {inBinary, layoutInt8, into(appendInt[int64])},
	pgtype.Float4OID:      {inBinary, layoutFloat4, into(appendFloat[float32])},
	pgtype.Float8OID:      {inBinary, layoutFloat8, into(appendFloat[float64])},
	pgtype.DateOID:        {inBinary, layoutDate, through(pgtype.Date.Value)},
	pgtype.TimestampOID:   {inBinary, layoutTimestamp, through(pgtype.Timestamp.Value)},
	pgtype.TimestamptzOID: {inBinary, layoutTimestamptz, through(pgtype.Timestamptz.Value)},
	pgtype.OIDOID:         {inBinary, layoutUnknown, through(pgtype.Uint32.Value)},
	pgtype.CIDOID:         {inBinary, layoutUnknown, through(pgtype.Uint32.Value)},
	pgtype.XIDOID:         {inBinary, layoutUnknown, through(pgtype.Uint32.Value)},
	pgtype.ByteaOID:       {inBinary, layoutBytes, through(itself[[]byte])},
	pgtype.JSONOID:        {inText, layoutBytes, through(itself[[]byte])},
	pgtype.JSONBOID:       {inText, layoutBytes, through(itself[[]byte])},
	pgtype.XMLOID:         {inText, layoutBytes, through(itself[[]byte])},
}

// otherType stands for every type that wireTypes lacks, numeric and uuid among them.
var otherType = wireType{inText, layoutString, through(itself[string])}

// resultFormats asks for the formats that pgx's driver asks for. Text is the default.
var resultFormats = func() pgx.QueryResultFormatsByOID {
	formats := pgx.QueryResultFormatsByOID{}
	for oid, t := range wireTypes {
		if t.format != inText {
			formats[oid] = t.format
		}
	}
	return formats
}()

// stockPlans holds the plans of a type map that nobody has changed; that of otherType is under TextOID.
var stockPlans = sync.OnceValue(func() map[uint32]pgtype.ScanPlan {
	types, plans := pgtype.NewMap(), map[uint32]pgtype.ScanPlan{}
	for oid, t := range wireTypes {
		plans[oid], _ = t.plan(types, oid, t.format)
	}
	plans[pgtype.TextOID], _ = otherType.plan(types, pgtype.TextOID, otherType.format)
	return plans
})

// newDecoder trusts a type's layout only if the connection would run pgx's stock plan. A custom
// codec or a ScanLocation makes the plan differ.
func newDecoder(types *pgtype.Map, field pgconn.FieldDescription) decoder {
	oid := field.DataTypeOID
	t, ok := wireTypes[oid]
	if !ok {
		t, oid = otherType, pgtype.TextOID
	}
	plan, decode := t.plan(types, field.DataTypeOID, field.Format)
	if field.Format == t.format && reflect.DeepEqual(plan, stockPlans()[oid]) {
		return decoder{t.layout, decode}
	}
	return decoder{layoutUnknown, decode}
}

// planFor scans into a T, and has store append that to the row.
func planFor[T any](store func(*rowbuf.Batch, rowbuf.Row, T) (rowbuf.Row, error)) planFunc {
	return func(types *pgtype.Map, oid uint32, format int16) (pgtype.ScanPlan, decodeFunc) {
		target := new(T)
		plan := types.PlanScan(oid, format, target)
		return plan, func(b *rowbuf.Batch, r rowbuf.Row, src []byte) (rowbuf.Row, error) {
			if err := plan.Scan(src, target); err != nil {
				return nil, err
			}
			return store(b, r, *target)
		}
	}
}

// into plans for a T that goes straight into a cell.
func into[T any](appendTo func(rowbuf.Row, T) rowbuf.Row) planFunc {
	return planFor(func(_ *rowbuf.Batch, r rowbuf.Row, v T) (rowbuf.Row, error) { return appendTo(r, v), nil })
}

// through plans for a T that becomes a driver value first.
func through[T any](valueOf func(T) (driver.Value, error)) planFunc {
	return planFor(func(b *rowbuf.Batch, r rowbuf.Row, v T) (rowbuf.Row, error) {
		value, err := valueOf(v)
		if err != nil {
			return nil, err
		}
		return b.AppendValue(r, value), nil
	})
}

func appendInt[T int16 | int32 | int64](r rowbuf.Row, v T) rowbuf.Row { return r.Int64(int64(v)) }
func appendFloat[T float32 | float64](r rowbuf.Row, v T) rowbuf.Row   { return r.Float64(float64(v)) }
func itself[T any](v T) (driver.Value, error)                         { return v, nil }
