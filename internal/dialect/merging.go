package dialect

import (
	"context"
	"database/sql"
)

// Merging is how the partial results of chunks leave a database, and come back to be combined.
type Merging struct {
	// Declined says why totals and top rows run whole on this database. The rest is then unset.
	Declined string

	// Carry finds a Carrier for each of the values. Its error is an Obstacle if one has none.
	Carry func(ctx context.Context, c Conn, partials *Partials) (Carriage, error)
	// Table returns a source with the alias and column names of partials, and the encoded rows.
	Table func(partials *Partials, carriers []Carrier, rows [][]string) SQL
	// Average is a pattern for avg(), from the column of partial sums and that of partial counts.
	Average string
	// Alike reports whether a driver gives equal values of two columns in the same way, or in
	// ways that Respell can turn into each other.
	Alike func(plain, merged *sql.ColumnType) bool
	// Respell returns a value of a merged column as the driver would give it for the plain one. It may be nil.
	Respell func(v any, plain *sql.ColumnType) any
	// Never is a false condition that the optimizer cannot see through. It is empty unless the
	// types of a result depend on its plan, and so are not those of the query under Grammar.NoRows.
	Never string

	// SortsToGroup is true if GROUP BY sorts all rows, which costs much more than DISTINCT does.
	SortsToGroup bool
	// CheapTop is true if finding the top rows costs little more than cutting the table would.
	CheapTop bool
}

// Partials describes the columns of a partial result.
type Partials struct {
	// Alias names their table in the last statement.
	Alias  string
	Values []Partial
	// With is the query's WITH clause, and From what follows its FROM.
	With, From SQL
}

// Partial is one column of a partial result.
type Partial struct {
	// Name needs no quotes.
	Name string
	// Function is count, sum, total, min, max, bit_and, bit_or or bit_xor, or empty for a value that is grouped by.
	Function string
	// Value is the expression that a chunk selects.
	Value SQL
	// Operand is the expression over one row whose type the value has, or nil for a count, sum or bits.
	Operand SQL
	// Column is true if Operand is a plain column, and Collates if it has COLLATE.
	Column, Collates bool
}

// Carriage is what Carry learns.
type Carriage struct {
	Carriers []Carrier
	// MostBytes is the length of encoded values that one statement can take.
	MostBytes int64
}

// Carrier takes the values of a Partial out of the database and back, unchanged.
type Carrier struct {
	// Export reads the value in a chunk.
	Export SQL
	// Encode turns what the driver gave for Export, never nil, into text that Table can take only
	// for data, and never empty. Its error is an Obstacle for a value that would not come back.
	Encode func(v any) (string, error)
	// Type is for Table's own use.
	Type string
	// Combine is a pattern for the aggregate over all chunks, from the column of its partial values.
	Combine string

	// Float is true if the values are floating-point numbers, and Exact if they are decimals.
	Float, Exact bool
	// HidesDigits is true if a quotient of this type has more digits than it shows.
	// HidesInAverage is true if how many an average has depends on how its values were spelt.
	HidesDigits, HidesInAverage bool
	// Rank, if it is not nil, carries the number by which the value sorts.
	Rank *Carrier
	// Opaque names the type if a value that has come back can be shown and sorted, but would act
	// otherwise in an expression. Incomparable is true if that holds only for a comparison.
	Opaque       string
	Incomparable bool
}

// Obstacle says why a value cannot be carried, and what would help.
type Obstacle string //nolint:errname // it is a verdict more than a failure

func (o Obstacle) Error() string { return string(o) }
