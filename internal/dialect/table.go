package dialect

import (
	"slices"
	"time"
)

// Table is what the catalog says of a table or view.
type Table struct {
	Columns []Column
	// Indexes are those that hold every row in an order that SQL can name, the primary key first.
	Indexes []Index
	// PrimaryKey lists its columns even where no index in Indexes follows it.
	PrimaryKey []string
	// RowID is a number of each row that every index ends in, and that is none of Columns. It may be nil.
	RowID *Column

	// View is true for a view, and Definition is its SQL if that can be read.
	View       bool
	Definition string
	// Private is true if other connections cannot see it.
	Private bool
	// Inherited is true if it has child tables, which its constraints do not bind.
	Inherited bool
	// Guarded is true if row security may keep a range from using an index.
	Guarded bool
	// Policies has the conditions of the row security that binds a reader of it.
	Policies []string
	// Unversioned is true if its engine has no snapshots.
	Unversioned bool

	// Rows and Width, the bytes in a row, are rough. They are 0 if unknown.
	Rows  float64
	Width int
	// Obstacle says why no query on it can be split in this session, or is empty.
	Obstacle string
	// Variant is nil unless its server can do less with it than the dialect describes.
	Variant *Variant
}

// Column is a column of a table.
type Column struct {
	Name    string
	Type    string
	NotNull bool
	// Form is nil if values of the type are not proven to come back unchanged.
	Form *Form
	// Scattered is true if its order is unrelated to the order of rows on disk. Serial is true if it
	// is known to follow that order and seldom repeats, as the time of an insert does.
	Scattered, Serial bool
	// Tick is the resolution of a time column, or 0. Zoned is true if its values are instants.
	Tick  time.Duration
	Zoned bool
	// Indexed is true if it is part of any index. It is set only where an index converts constants in
	// ways of its own, and Rounding, which may be nil, is one of those.
	Indexed  bool
	Rounding *Rounding
	// Collation is set if it has one of its own that cannot be mixed with another.
	Collation string
	// Hidden is true if a star leaves it out.
	Hidden bool
	// Denied is true if the session may not read it.
	Denied bool
	// Unsteady says why two statements may see different values in one row, or is empty.
	Unsteady string
}

// Rounding is what an index does to a constant that is finer than the column's values.
type Rounding struct {
	// Digits is how many follow the point in a value. Days is true if values have no time of day.
	Digits int
	Days   bool
	// Ranges is true if the ends of a range are rounded too, and not only what is looked up.
	Ranges bool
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
	// OneRange is true if, in spite of Force, it may be read from its start for an OR of wide ranges.
	OneRange bool
}

// IndexColumn is a column of an index.
type IndexColumn struct {
	Name string
	Desc bool
	Sorting
}

// Sorting is how an index sorts a column unlike a bare ORDER BY does.
type Sorting struct {
	// Collation is in lower case, and empty for the column's own.
	Collation string
	// OtherNulls is true if NULL is at the other end of the values.
	OtherNulls bool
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
