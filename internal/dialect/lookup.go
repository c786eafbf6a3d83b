package dialect

import (
	"database/sql/driver"

	"github.com/splitsql/splitsql/internal/sqltext"
)

// Lookups is how a database is asked for many keys at once, such that each compares as it would in
// "WHERE column = ?".
type Lookups struct {
	// Statement takes keys that have a value for each of Lookup.On. A row of its result starts with
	// the places in keys of those that it matches: one number, or a list with commas.
	Statement func(l Lookup, keys [][]any) Statement
	// Keys is the most in a statement, if its parameters allow as many.
	Keys int
	// Uses is the most parameters that one value takes.
	Uses int
	// Bindable returns what to send for v, which is not NULL, or nil if it equals nothing in the
	// column. If it is nil, values are sent as they are.
	Bindable func(column *Column, v any) any
}

// Lookup is a table to find keys in.
type Lookup struct {
	Grammar *Grammar
	Name    sqltext.Name
	Table   *Table
	// On are the columns to match and Columns those to return, as the catalog spells them.
	On, Columns []string
}

// Matched returns what the catalog says of column i of On.
func (l Lookup) Matched(i int) *Column { return l.Table.Column(l.On[i]) }

// DriverValue returns v as a driver sees it, which is nil for every spelling of NULL. What
// database/sql cannot convert is left to the driver.
func DriverValue(v any) any {
	converted, err := driver.DefaultParameterConverter.ConvertValue(v)
	if err != nil {
		return v
	}
	if b, ok := converted.([]byte); ok && b == nil {
		return nil
	}
	return converted
}
