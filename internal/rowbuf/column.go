package rowbuf

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"reflect"
)

// Column is all that a driver says about a result column.
type Column struct {
	Name, DatabaseType                           string
	ScanType                                     reflect.Type
	Length, Precision, Scale                     int64
	HasLength, HasDecimal, Nullable, HasNullable bool
}

// ColumnsOf copies what types say.
func ColumnsOf(types []*sql.ColumnType) []Column {
	cols := make([]Column, len(types))
	for i, t := range types {
		c := &cols[i]
		c.Name, c.DatabaseType, c.ScanType = t.Name(), t.DatabaseTypeName(), t.ScanType()
		c.Length, c.HasLength = t.Length()
		c.Precision, c.Scale, c.HasDecimal = t.DecimalSize()
		c.Nullable, c.HasNullable = t.Nullable()
	}
	return cols
}

// ColumnTypes is the inverse of [ColumnsOf].
func ColumnTypes(cols []Column) ([]*sql.ColumnType, error) {
	rows, err := Open(context.Background(), &constantRows{Meta: cols}) //nolint:rowserrcheck // No row is read.
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	return rows.ColumnTypes()
}

// describe asks rows about its columns, with the defaults of database/sql where it is silent.
func describe(rows driver.Rows) []Column {
	names := rows.Columns()
	cols := make([]Column, len(names))
	for i, name := range names {
		c := &cols[i]
		c.Name, c.ScanType = name, reflect.TypeFor[any]()
		if r, ok := rows.(driver.RowsColumnTypeScanType); ok {
			c.ScanType = r.ColumnTypeScanType(i)
		}
		if r, ok := rows.(driver.RowsColumnTypeDatabaseTypeName); ok {
			c.DatabaseType = r.ColumnTypeDatabaseTypeName(i)
		}
		if r, ok := rows.(driver.RowsColumnTypeLength); ok {
			c.Length, c.HasLength = lengthOf(r, i)
		}
		if r, ok := rows.(driver.RowsColumnTypeNullable); ok {
			c.Nullable, c.HasNullable = r.ColumnTypeNullable(i)
		}
		if r, ok := rows.(driver.RowsColumnTypePrecisionScale); ok {
			c.Precision, c.Scale, c.HasDecimal = r.ColumnTypePrecisionScale(i)
		}
	}
	return cols
}

// Meta implements Columns and the RowsColumnType methods of [driver.Rows], for embedding.
type Meta []Column

// Columns returns the names in a new slice.
func (m Meta) Columns() []string {
	names := make([]string, len(m))
	for i := range m {
		names[i] = m[i].Name
	}
	return names
}

// ColumnTypeScanType implements [driver.RowsColumnTypeScanType].
func (m Meta) ColumnTypeScanType(i int) reflect.Type { return m[i].ScanType }

// ColumnTypeDatabaseTypeName implements [driver.RowsColumnTypeDatabaseTypeName].
func (m Meta) ColumnTypeDatabaseTypeName(i int) string { return m[i].DatabaseType }

// ColumnTypeLength implements [driver.RowsColumnTypeLength].
func (m Meta) ColumnTypeLength(i int) (length int64, ok bool) { return m[i].Length, m[i].HasLength }

// ColumnTypeNullable implements [driver.RowsColumnTypeNullable].
func (m Meta) ColumnTypeNullable(i int) (nullable, ok bool) { return m[i].Nullable, m[i].HasNullable }

// ColumnTypePrecisionScale implements [driver.RowsColumnTypePrecisionScale].
func (m Meta) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	return m[i].Precision, m[i].Scale, m[i].HasDecimal
}
