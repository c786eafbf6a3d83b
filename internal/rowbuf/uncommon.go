package rowbuf

import (
	"context"
	"database/sql"
	"errors"
	"reflect"
)

// assignRest is for whatever assign has not stored of the current cell, which is of column col.
func (s *Scanner) assignRest(col int, dest any) error {
	if s.batch.wire != nil {
		if err := checkPointer(dest); err != nil {
			return err
		} else if !s.ordinary.has(dest) {
			return s.scanWire(col, dest)
		}
	}
	if err := s.cell.failure(s.batch); err != nil {
		return err
	}
	return s.assignUncommon(dest)
}

// assignUncommon converts the current cell where assign would not, and gives every error.
func (s *Scanner) assignUncommon(dest any) error {
	if s.cell.kind == kindBoxed {
		// Even a Scanner must wait: database/sql offers a decimal to Compose first.
		return s.assignGeneral(dest)
	}
	if scanner, ok := dest.(sql.Scanner); ok {
		return scanner.Scan(s.value())
	}
	pointer := reflect.ValueOf(dest)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return s.assignGeneral(dest)
	}
	switch v := pointer.Elem(); {
	case v.Kind() == reflect.Pointer:
		return s.assignIndirect(v)
	case s.assignNamed(v):
		return nil
	default:
		return s.assignGeneral(dest)
	}
}

// assignIndirect sets the pointer v to nil for NULL, and otherwise to a new value.
func (s *Scanner) assignIndirect(v reflect.Value) error {
	if s.cell.kind == kindNull {
		v.SetZero()
		return nil
	}
	v.Set(reflect.New(v.Type().Elem()))
	lent := s.lentRaw // a RawBytes behind a pointer does not hold the row
	stored := s.assign(v.Interface())
	s.lentRaw = lent
	if stored {
		return nil
	}
	return s.assignUncommon(v.Interface())
}

// assignNamed is assign for types such as time.Duration and json.RawMessage. They take fewer
// sources than the types that they are made of.
func (s *Scanner) assignNamed(v reflect.Value) bool {
	c := &s.cell
	var (
		i int64
		u uint64
		f float64
	)
	switch k := v.Kind(); {
	case v.CanInt() && setInt(s, &i) && !v.OverflowInt(i):
		v.SetInt(i)
	case v.CanUint() && k != reflect.Uintptr && setUint(s, &u) && !v.OverflowUint(u):
		v.SetUint(u)
	case k == reflect.Float64 && s.setFloat64(&f):
		v.SetFloat(f)
	case k == reflect.String && c.isText():
		v.SetString(s.newString(c.payload))
	case k == reflect.Bool && c.kind == kindBool:
		v.SetBool(c.word != 0)
	case k == reflect.Slice && c.kind == kindBytes && v.Type().Elem() == reflect.TypeFor[byte]():
		v.SetBytes(cloneBytes(c.payload))
	default:
		return false
	}
	return true
}

// assignGeneral has a real *sql.Rows convert the current cell.
func (s *Scanner) assignGeneral(dest any) error {
	rows := s.general
	if rows == nil {
		s.source = &constantRows{Meta: Meta{{}}}
		var err error
		if rows, err = Open(context.Background(), s.source); err != nil { //nolint:rowserrcheck // Scan reports it.
			return err
		}
	}
	// A panic in Scan leaves rows locked for good, so the next Scan must not find it then.
	s.general = nil
	s.source.value = s.value()
	rows.Next()
	err := rows.Scan(dest)
	s.general = rows
	if cause := errors.Unwrap(err); cause != nil {
		return cause // without the column of rows, which is not the caller's
	}
	if err == nil && s.cell.kind == kindBoxed && reflect.TypeOf(s.source.value).Kind() != reflect.Slice {
		s.adoptRawBytes(dest)
	}
	return err
}

// adoptRawBytes moves a RawBytes that dest leads to out of the buffer of s.general, where the
// next column would overwrite it.
func (s *Scanner) adoptRawBytes(dest any) {
	v := reflect.ValueOf(dest)
	for v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	if v.CanSet() && v.Type() == reflect.TypeFor[sql.RawBytes]() {
		v.SetBytes(s.lend(v.Bytes()))
	}
}
