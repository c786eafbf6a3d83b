//go:build go1.27

package rowbuf

import (
	"database/sql"
	"database/sql/driver"
	"reflect"
)

// maxWrapping ends the search through wrappers that refer to each other.
const maxWrapping = 32

// wireBehind returns the result of pgx's that rows is scanning now, or nil.
func wireBehind(rows *sql.Rows) WireRows {
	for field, value := range reflect.ValueOf(rows).Elem().Fields() {
		if field.Type != reflect.TypeFor[driver.Rows]() {
			continue
		}
		if scanner, ok := reflect.TypeAssert[driver.RowsColumnScanner](exposed(value)); ok {
			return findWireRows(reflect.ValueOf(scanner), 0)
		}
	}
	return nil
}

// findWireRows returns the pgx.Rows that v reads from, through any drivers that wrap pgx's, or nil.
// It follows only fields that hold a result, which do not change while that is read.
func findWireRows(v reflect.Value, depth int) WireRows {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if depth > maxWrapping || !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil
	}
	if rows, ok := reflect.TypeAssert[WireRows](v); ok && v.MethodByName("TypeMap").IsValid() {
		return rows
	}
	if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
		return nil
	} else if !v.CanAddr() {
		v = copyOf(v)
	}
	for field, value := range v.Fields() {
		if !holdsResult(field) {
			continue
		}
		if rows := findWireRows(exposed(value), depth+1); rows != nil {
			return rows
		}
	}
	return nil
}

func holdsResult(field reflect.StructField) bool {
	t, rows := field.Type, reflect.TypeFor[driver.Rows]()
	return field.Anonymous || t.Implements(rows) || reflect.PointerTo(t).Implements(rows) || t.Implements(reflect.TypeFor[WireRows]())
}
