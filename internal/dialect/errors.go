package dialect

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"reflect"
)

var (
	// ErrNoTable says that a name is not a table or view.
	ErrNoTable = errors.New("no such table")
	// ErrRewritten says that a table was rewritten after the snapshot was taken, so that it looks empty there.
	ErrRewritten = errors.New("a table was rewritten or replaced after the snapshot was taken")
)

// Gap says why a snapshot does not cover a table that is read in it.
type Gap string //nolint:errname // it is a finding more than a failure

func (g Gap) Error() string { return string(g) }

// IsTransient reports whether trying again may cure err. Check the context first: its deadline
// passes for a network error. A nil Spec knows only lost connections.
func (s *Spec) IsTransient(err error) bool {
	var network net.Error
	return errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) ||
		errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.As(err, &network) ||
		s != nil && s.Transient != nil && s.Transient(err)
}

// AnyError reports whether err or an error that it wraps satisfies match.
func AnyError(err error, match func(error) bool) bool {
	if err == nil {
		return false
	}
	if match(err) {
		return true
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, inner := range joined.Unwrap() {
			if AnyError(inner, match) {
				return true
			}
		}
	}
	return AnyError(errors.Unwrap(err), match)
}

// IntegerField returns the integer field of that name in err's struct, or 0. It reads the code
// of a driver's error without importing the driver.
func IntegerField(err error, name string) int64 {
	v := reflect.Indirect(reflect.ValueOf(err))
	if v.Kind() != reflect.Struct {
		return 0
	}
	if f, ok := v.Type().FieldByName(name); !ok || len(f.Index) != 1 {
		return 0
	}
	switch field := v.FieldByName(name); {
	case field.CanInt():
		return field.Int()
	case field.CanUint():
		return int64(field.Uint() & (1<<31 - 1))
	}
	return 0
}
