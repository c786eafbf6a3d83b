package rowbuf

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
)

// errUndescribed says that a driver panicked over a column. go-mssqldb does when it is asked for the
// length of a CLR type that it does not know, though it can read the values.
var errUndescribed = errors.New("the driver cannot describe a column of the result; convert it to a built-in type")

// Describe is rows.ColumnTypes, with an error in place of a driver's panic.
func Describe(rows *sql.Rows) (types []*sql.ColumnType, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errUndescribed, cause)
		}
	}()
	return rows.ColumnTypes()
}

// columnsOrNames describes the columns of rows, by their names alone if the driver can do no more.
func columnsOrNames(rows *sql.Rows) ([]Column, error) {
	types, err := Describe(rows)
	if !errors.Is(err, errUndescribed) {
		return ColumnsOf(types), err
	}
	names, err := rows.Columns()
	return describe(namesOnly{names: names}), err
}

type namesOnly struct {
	driver.Rows
	names []string
}

func (n namesOnly) Columns() []string { return n.names }

// lengthOf takes a driver's panic for a type that has no length.
func lengthOf(rows driver.RowsColumnTypeLength, i int) (length int64, ok bool) {
	defer func() { _ = recover() }()
	return rows.ColumnTypeLength(i)
}
