package rowbuf

import (
	"database/sql"
	"reflect"
	"time"
)

// ordinaryTypes remembers which destinations database/sql defines the conversions for: scalars,
// times, bytes, Scanners, and pointers to those. A driver that scans has its own for the others.
type ordinaryTypes map[reflect.Type]bool

func (o *ordinaryTypes) has(dest any) bool {
	t := reflect.TypeOf(dest)
	ordinary, known := (*o)[t]
	if !known {
		if *o == nil {
			*o = ordinaryTypes{}
		}
		ordinary = t != nil && isOrdinary(t, 0)
		(*o)[t] = ordinary
	}
	return ordinary
}

func isOrdinary(t reflect.Type, depth int) bool {
	const maxPointers = 32 // a pointer type may point to itself
	type (
		arraySetter  interface{ ScanIndexType() any }
		bytesScanner interface{ ScanBytes([]byte) error }
	)
	switch kind := t.Kind(); {
	case t.Implements(reflect.TypeFor[sql.Scanner]()):
		return true
	case depth > maxPointers, t.Implements(reflect.TypeFor[arraySetter]()), t.Implements(reflect.TypeFor[bytesScanner]()):
		return false
	case kind == reflect.Pointer:
		return isOrdinary(t.Elem(), depth+1)
	case kind == reflect.Slice:
		return t.Elem().Kind() == reflect.Uint8
	case kind == reflect.Struct:
		return t.ConvertibleTo(reflect.TypeFor[time.Time]())
	default:
		return kind <= reflect.Float64 && kind != reflect.Uintptr || kind == reflect.String || kind == reflect.Interface
	}
}
