package tabular

import (
	"cmp"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
)

// Type is what a column means, whatever the database calls it. The values are stored in saved state.
type Type string

// The types. Whatever has no better one is Text, in the database's own spelling.
const (
	Text      Type = "text"
	JSON      Type = "json"
	UUID      Type = "uuid"
	Bytes     Type = "bytes"
	Bool      Type = "bool"
	Int32     Type = "int32"
	Int64     Type = "int64"
	Uint64    Type = "uint64"
	Float32   Type = "float32"
	Float64   Type = "float64"
	Decimal   Type = "decimal"
	Date      Type = "date"
	Clock     Type = "time"      // a time of day
	Timestamp Type = "timestamp" // a date and a time, with no zone
	Instant   Type = "instant"   // a point in time
)

// Column describes one column of a result.
type Column struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
	// Precision and Scale are a Decimal's digits, in all and after the point. A Precision of 0 is
	// no limit. The Scale of a time is set if it is finer than microseconds.
	Precision int `json:"precision,omitempty"`
	Scale     int `json:"scale,omitempty"`
	// Guessed is true if the database has no type for the column, so that Type comes from its values.
	Guessed bool `json:"-"`
	// From is the database's own type if the user has chosen Type, and otherwise empty.
	From Type `json:"from,omitempty"`
}

// given returns the type that the database gives the values in.
func (c Column) given() Type { return cmp.Or(c.From, c.Type) }

// Unspelt returns the database's own column for a time that [Encoding.Retype] has made text by
// itself, and otherwise c.
func (c Column) Unspelt() Column {
	if c.Type == Text && c.Scale > 6 {
		c.Type, c.From = c.From, ""
	}
	return c
}

// TypeName spells the type as [ParseTypes] reads it.
func (c Column) TypeName() string {
	switch {
	case c.Type == Decimal && c.fitsParquetDecimal():
		return fmt.Sprintf("decimal(%d,%d)", c.Precision, c.Scale)
	case c.Scale == 9 && (c.Type == Timestamp || c.Type == Instant):
		return Column{Type: c.Type}.TypeName() + "(9)"
	case c.Type == Instant:
		return "timestamptz"
	}
	return string(c.Type)
}

// Driver says how one database's driver gives its values.
type Driver struct {
	// Column describes a column of a result.
	Column func(*sql.ColumnType) Column
	// Offsets is true if the zone of a time is part of the data. Otherwise it is only this machine's.
	Offsets bool
	// BytesAreBinary is true if text never comes as []byte, and a column of any type may hold binary.
	BytesAreBinary bool
}

// Describe returns the columns of a result.
func (d Driver) Describe(types []*sql.ColumnType) []Column {
	columns := make([]Column, len(types))
	for i, t := range types {
		columns[i] = d.Column(t)
	}
	return columns
}

// TypeNames lists a driver's names for each Type but Text.
type TypeNames map[Type][]string

// Column describes a column by the name of its type.
func (n TypeNames) Column(t *sql.ColumnType) Column {
	c := Column{Name: t.Name(), Type: Text}
	for meaning, names := range n {
		if slices.Contains(names, t.DatabaseTypeName()) {
			c.Type = meaning
		}
	}
	switch precision, scale, _ := t.DecimalSize(); {
	case c.Type == Decimal:
		c.Precision, c.Scale = int(precision), int(scale)
	case scale > 6 && (c.Type == Clock || c.Type == Timestamp || c.Type == Instant):
		c.Scale = int(scale)
	}
	return c
}

// uniqueNames returns a distinct name for each column. A second "id" becomes "id_2", or takes the
// next number if a column has that name already.
func uniqueNames(columns []Column) []string {
	reserved := map[string]bool{}
	for _, c := range columns {
		reserved[c.Name] = true
	}
	names := make([]string, len(columns))
	used := map[string]bool{"": true}
	for i, c := range columns {
		base, n, name := c.Name, 2, c.Name
		if base == "" {
			base, n = "column", i+1
		}
		for ; used[name] || name != c.Name && reserved[name]; n++ {
			name = base + "_" + strconv.Itoa(n)
		}
		names[i], used[name] = name, true
	}
	return names
}

// misfit is the error for a value that a format cannot hold.
func (c Column) misfit(v *Value, why string) error {
	return fmt.Errorf("column %q: the value %.40q %s", c.Name, v.appendText(nil, c.Type), why)
}
