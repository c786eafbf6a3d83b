package rowbuf

import (
	"errors"
	"reflect"
	"slices"
)

const textFormat = 0

// The types that pgx's driver gives as something other than their text.
const (
	boolOID        = 16
	byteaOID       = 17
	int8OID        = 20
	int2OID        = 21
	int4OID        = 23
	oidOID         = 26
	xidOID         = 28
	cidOID         = 29
	float4OID      = 700
	float8OID      = 701
	dateOID        = 1082
	timestampOID   = 1114
	timestamptzOID = 1184
)

// wireColumn is the type of a column, and the format that the server sends it in.
type wireColumn struct {
	oid    uint32
	format int16
}

// reversible reports whether a value tells what bytes it was decoded from. That is so with pgx's own
// codecs and the formats that it asks for, except in the modes in which it gets everything as text.
func (c wireColumn) reversible(ownCodec bool) bool {
	switch c.oid {
	case boolOID, byteaOID, int8OID, int2OID, int4OID, oidOID, xidOID, cidOID:
		return !ownCodec
	case float4OID, float8OID, dateOID, timestampOID, timestamptzOID:
		return !ownCodec && c.format != textFormat
	default:
		return c.format == textFormat
	}
}

// AddWire is [Batch.Add] for a row that is to scan as pgx would, by types, which may be nil.
func (b *Batch) AddWire(r Row, columns int, types *WireTypes) {
	b.wire = types
	b.Add(r, columns)
}

// AppendKept ends r with the bytes of those columns of the current row that are not reversible.
func (w *WireTypes) AppendKept(r Row, rows WireRows) Row {
	if w != nil {
		for _, col := range w.kept {
			r = r.Bytes(rows.RawValues()[col])
		}
	}
	return r
}

// wireScanner is the part of a Scanner that scans as pgx does.
type wireScanner struct {
	// types is a copy of the map of from.
	from  *WireTypes
	types typeMap
}

// scanWire stores the current cell, which is of column col, in dest.
func (s *Scanner) scanWire(col int, dest any) error {
	w := s.batch.wire
	if s.wire.from != w {
		s.wire.from = w
		s.wire.types, _ = reflect.TypeAssert[typeMap](cloneTypeMap(w.types, w.columns))
	}
	src, err := s.wireBytes(col)
	if err != nil {
		return err
	}
	return s.wire.types.Scan(w.columns[col].oid, w.columns[col].format, src, dest)
}

// wireBytes returns the current cell as the server sent it.
func (s *Scanner) wireBytes(col int) ([]byte, error) {
	b, c := s.batch, s.cell
	column := b.wire.columns[col]
	switch kept, inText := slices.Index(b.wire.kept, col), column.format == textFormat; {
	case c.kind == kindNull:
		return nil, nil
	case kept >= 0:
		for p, i := s.row, 0; i <= b.columns+kept; i++ {
			p = c.read(p)
		}
		return c.payload, nil
	case c.kind == kindFailed:
		return nil, c.failure(b)
	case c.kind == kindString && !inText:
		return binaryInfinity(column.oid, string(c.payload) == "-infinity"), nil
	case c.isText() && (!inText || column.oid != byteaOID):
		return c.payload, nil
	default:
		return s.wire.types.Encode(column.oid, column.format, c.value(b), []byte{})
	}
}

// binaryInfinity returns an infinite date or timestamp, which the driver gives as a string.
func binaryInfinity(oid uint32, negative bool) []byte {
	src := []byte("\x7f\xff\xff\xff\xff\xff\xff\xff")
	if negative {
		src = []byte("\x80\x00\x00\x00\x00\x00\x00\x00")
	}
	if oid == dateOID {
		return src[:4]
	}
	return src
}

// checkPointer refuses what pgx's driver refuses before it looks at the value.
func checkPointer(dest any) error {
	switch v := reflect.ValueOf(dest); {
	case !v.IsValid():
		return errors.New("destination not a pointer")
	case v.Kind() == reflect.Pointer && v.IsNil():
		return errors.New("destination pointer is nil")
	default:
		return nil
	}
}
