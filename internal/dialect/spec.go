// Package dialect defines what the library needs to know of a database. The public package
// dialects fills it in, and it stays internal so that it can grow.
package dialect

import (
	"context"
	"database/sql"
	"time"

	"github.com/splitsql/splitsql/internal/sqltext"
)

// Conn is a connection, or a pool where any connection will do.
type Conn interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// Spec describes one database. It is immutable.
type Spec struct {
	Name string
	Grammar
	Catalog   Catalog
	Snapshots Snapshots
	// Pages is nil unless tables can be read by their place on disk.
	Pages Pages
	Marks Marks
	// Merging is nil if totals and top rows are not merged.
	Merging *Merging
	// Storage is nil unless the database can hold jobs and the state of a join.
	Storage *Storage
	// Lookups is nil unless a join can find keys in its tables.
	Lookups *Lookups
	// Transient reports whether an error of the server's may pass. See IsTransient for all errors.
	Transient func(error) bool
	// Crowded reports whether an error says that there are too many connections. It may be nil.
	Crowded func(error) bool
	// Interrupted reports whether a statement was stopped by a person or a time limit. It may be nil.
	Interrupted func(error) bool
	// Private reports whether other connections of the pool have a database of their own. It may be nil.
	Private func(ctx context.Context, c Conn) (bool, error)
	// Working returns the age of each statement that the server is working on for this account, and
	// not merely waiting to send. The question is among them. An unknown age is negative. It may be nil.
	Working func(ctx context.Context, c Conn) ([]time.Duration, error)
	// CostlyRanges is true if testing a row against a range costs about as much as sending a short value.
	CostlyRanges bool
	// QuickWork is the Estimate.Work of a query that takes about as long as a helper needs to start, or 0.
	QuickWork float64
	// CloseDrains is true if closing a result reads the rest of it.
	CloseDrains bool
	// PreparesAnew is true if a prepared statement on more than one plain table can give wrong rows
	// when it runs a second time.
	PreparesAnew bool
	// Variants are those that have narrowed it.
	Variants []*Variant
	// QuestionMarks is the same database under a driver that is set to take "?". It may be nil.
	QuestionMarks *Spec
}

// Catalog answers questions about tables and queries.
type Catalog interface {
	// Describe returns the table or view that name means on c, or ErrNoTable.
	Describe(ctx context.Context, c Conn, name sqltext.Name) (*Table, error)
	// DescribeColumn returns the type of a column of a CTE or derived table.
	DescribeColumn(ctx context.Context, c Conn, probe Probe) (Column, error)
	// Estimate returns what the optimizer expects of a query, which it does not run.
	Estimate(ctx context.Context, c Conn, query Statement) (Estimate, error)
	// Syntax returns base with the session's settings that change how text is read.
	Syntax(ctx context.Context, c Conn, base sqltext.Syntax) (sqltext.Syntax, error)
	// Pure reports whether a function gives one value that depends on its arguments alone.
	Pure(ctx context.Context, c Conn, function sqltext.Name) (bool, error)
}

// Probe asks about one column of a source that the catalog does not know.
type Probe struct {
	Name string
	// Ref is the column as SQL.
	Ref string
	// Select returns a statement that evaluates list over none of the source's rows.
	Select func(list string) Statement
}

// Estimate is an optimizer's view of a query. A zero field is unknown.
type Estimate struct {
	// Known is false if the database gives no numbers.
	Known bool
	// Rows is the size of the result, and Read the rows that the server handles to make it.
	Rows, Read float64
	// Repeated is the rows that subqueries handle in all as they run again for each of Read, if that is known.
	Repeated float64
	// Width is the bytes in a row.
	Width int
	// Work is a cost, comparable between queries on one database. Startup is that of the first row.
	Work, Startup float64
	// Excess is the part of Work that the optimizer overstates if the query reads a short range.
	Excess float64
	// Outermost is the alias of the table from which the plan's joins start, if that is known.
	Outermost string
	// Seeks is true if a plan without numbers enters its first table through an index.
	Seeks bool
	// Rebuilds is true if the plan scans or builds something whole that Work does not show.
	Rebuilds bool
	// Variant is the server, if the plan shows that it can do less with the query than its dialect describes.
	Variant *Variant
}

// Snapshots holds the ways in which connections can come to see the same data.
type Snapshots struct {
	// Begin opens a read-only transaction with a stable view, and End closes it. A connection
	// whose End fails is discarded.
	Begin, End func(ctx context.Context, c Conn) error
	// StopsWrites is true if the server refuses a write in that transaction.
	StopsWrites bool
	// UnstableReads is true if even one statement needs Begin to see one state of the data.
	UnstableReads bool

	// Export names the snapshot of c, which must have touched the query's tables, for Join to open
	// on another connection. It also does an Audit, and with a Gap the name is still good.
	// All three are nil if snapshots cannot be shared.
	Export func(ctx context.Context, c Conn) (id string, err error)
	Join   func(ctx context.Context, c Conn, id string) error
	// Audit gives ErrRewritten or a Gap unless the snapshot of c shows all that c has locked as it was.
	// After it, c knows of the latest changes to the catalog.
	// Where it is known that c has read only some ordinary tables, naming them makes that cheaper.
	Audit func(ctx context.Context, c Conn, only []sqltext.Name) error
	// Heirs returns the IDs of the tables that were made to inherit from these, and so may
	// bring rows from before a snapshot. No snapshot shows such a change. It takes no lock, and may be nil.
	Heirs func(ctx context.Context, c Conn, tables []sqltext.Name) ([]string, error)
	// Keep exempts the transaction of c from the server's limit on idle ones. It may be nil.
	Keep func(ctx context.Context, c Conn) error
	// Blocked reports whether a joined connection gave up waiting for a lock. It may be nil.
	Blocked func(error) bool

	// Freeze holds off the writers of tables until thaw, so that transactions begun in between
	// agree. It is nil if there is no such lock.
	Freeze func(ctx context.Context, c Conn, tables []sqltext.Name) (thaw func(context.Context) error, err error)
	// FreezesAll is true if that holds off the writers of every table.
	FreezesAll bool
	// Outdated reports whether an error says that a table is newer than the snapshot. It may be nil.
	Outdated func(error) bool

	// Hold keeps tables from being altered until the transaction of c ends. Its error names one that
	// cannot be read. It returns the ordinary ones: no view, and all in the snapshot. It may be nil.
	Hold func(ctx context.Context, c Conn, tables []sqltext.Name) (ordinary []sqltext.Name, err error)
	// Savepoints is true if the transaction takes SAVEPOINT and ROLLBACK TO SAVEPOINT.
	Savepoints bool
}

// Pages reads a table by page number.
type Pages interface {
	// Layout describes the table's storage in the snapshot of c. It has no Pages if the table cannot be read this way.
	Layout(ctx context.Context, c Conn, table sqltext.Name) (Layout, error)
	// Range selects the rows of ref in pages (after, through]. If since is not 0, it keeps only
	// rows written since that Horizon.
	Range(ref string, after, through int64, since uint64) SQL
}

// Layout is the storage of a table, with its partitions side by side.
type Layout struct {
	// Pages is the length of the longest partition.
	Pages int64
	// Identity changes when page numbers lose their meaning.
	Identity string
	// Horizon is older than every transaction that the snapshot does not see.
	Horizon uint64
}

// FreezeLimit is the longest that writers are held off, the wait for the lock included.
const FreezeLimit = 2 * time.Second
