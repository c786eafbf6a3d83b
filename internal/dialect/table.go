package dialect

import (
	"slices"
	"time"
)

// Table is what the catalog says of a table or view.
type Table struct {
	Columns []Column
	// Indexes are those that hold every row in the columns' own order, the primary key first.
	Indexes []Index
	// PrimaryKey lists its columns even where no index in Indexes follows it.
	PrimaryKey []string

	// View is true for a view, and Definition is its SQL if that can be read.
	View       bool
	Definition string
	// Private is true if other connections cannot see it.
	Private bool
	// Inherited is true if it has child tables, which its constraints do not bind.
	Inherited bool
	// Guarded is true if row security may keep a range from using an index.
	Guarded bool
	// Unversioned is true if its engine has no snapshots.
	Unversioned bool

	// Rows and Width, the bytes in a row, are rough. They are 0 if unknown.
	Rows  float64
	Width int
	// Obstacle says why no query on it can be split in this session, or is empty.
	Obstacle string
}

// Column is a column of a table.
type Column struct {
	Name    string
	Type    string
	NotNull bool
	// Form is nil if values of the type are not proven to come back unchanged.
	Form *Form
	// Scattered is true if its order is unrelated to the order of rows on disk.
	Scattered bool
	// Tick is the resolution of a time column, or 0. Zoned is true if its values are instants.
	Tick  time.Duration
	Zoned bool
}

// Index is the leading part of an index that consists of whole, plain columns.
type Index struct {
	Columns []IndexColumn
	// Implied is how many of the last Columns the database has added to those that were declared.
	Implied int
	// Whole is true if Columns is all of the index.
	Whole bool
	// Unique is true if no two rows agree in Columns, NULLs aside.
	Unique bool
	// Force follows the table's name to make a statement use the index, where the optimizer needs that.
	Force string
	// OneWay is true if a range of it cannot be read backwards.
	OneWay bool
}

// IndexColumn is a column of an index.
type IndexColumn struct {
	Name string
	Desc bool
}

// ColumnNames returns the names of the columns in order.
func (t *Table) ColumnNames() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}

// Column returns the column with exactly this name, or nil.
func (t *Table) Column(name string) *Column {
	if i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return &t.Columns[i]
	}
	return nil
}

// AddIndex records an index of the given columns. One that cannot be followed, such as an
// expression or a prefix, has an empty name; the index is usable up to there. It returns nil if
// none of it is, and otherwise the index until the next call.
func (t *Table) AddIndex(columns []IndexColumn, unique, primary bool) *Index {
	n := slices.IndexFunc(columns, func(c IndexColumn) bool { return t.Column(c.Name) == nil })
	whole := n < 0
	if whole {
		n = len(columns)
	}
	if n == 0 {
		return nil
	}
	at := len(t.Indexes)
	if primary {
		at = 0
	}
	t.Indexes = slices.Insert(t.Indexes, at, Index{Columns: columns[:n:n], Whole: whole, Unique: unique && whole})
	return &t.Indexes[at]
}

// Cluster records that rows are stored in the order of the first index, which is unique. Every
// other index then ends in its columns, and that tells apart the rows of one that is not unique.
func (t *Table) Cluster() {
	if len(t.Indexes) == 0 || !t.Indexes[0].Unique {
		return
	}
	for i := range t.Indexes {
		index := &t.Indexes[i]
		if index.Unique || !index.Whole {
			continue
		}
		for _, c := range t.Indexes[0].Columns {
			if !slices.ContainsFunc(index.Columns, func(has IndexColumn) bool { return has.Name == c.Name }) {
				index.Columns, index.Implied = append(index.Columns, c), index.Implied+1
			}
		}
	}
}

// TickOfDigits is the resolution of a time with so many digits after the second.
func TickOfDigits(digits int) time.Duration {
	tick := time.Second
	for range min(digits, 9) {
		tick /= 10
	}
	return tick
}
