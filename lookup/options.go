package lookup

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/splitsql/splitsql/dialects"
)

// Materialize says when a join remembers what it emitted.
type Materialize int

// The choices. [Join.Materialized] reports the outcome.
const (
	// Auto materializes unless the stream is InsertOnly or On contains the table's primary key.
	// In that last case a retraction carries the table's present values. Use Force if it must
	// carry those that were emitted.
	Auto Materialize = iota
	// None never materializes: a retraction is looked up like an insert.
	None
	// Force materializes unless the stream is InsertOnly.
	Force
)

// Options describes a join. Table, On and From are required.
type Options struct {
	// Table is a table or view, written as in SQL: customers, shop.customers or "Customers".
	Table string
	// On names the table's columns to match.
	On []string
	// From gives the places in Change.Row, counted from 0, of the values to match with On.
	From []int
	// Columns names the table's columns that are appended to each row.
	Columns []string
	// Left keeps a row with no match, with a nil for each of Columns.
	Left bool
	// InsertOnly declares that the stream has no updates or deletes. Apply refuses any.
	InsertOnly bool
	// Materialize says whether retractions come from the state or from the table.
	Materialize Materialize

	// Memory is the most bytes of state kept in memory; 0 is 256 MiB. See ErrStateFull.
	Memory int64
	// State keeps the state in tables of a SQLite, PostgreSQL, MySQL or MariaDB database instead,
	// where it survives a restart and has no limit. It may be the pool given to New.
	State *sql.DB
	// StateName tells this join's state from others in State, which requires it. A name has at most
	// 255 bytes and serves one Join at a time. New refuses one that was first used with another
	// Table, On, From, Columns or Left, or with the other answer to [Join.Materialized].
	StateName string

	// CacheSize is the most keys whose matches, or lack of any, are reused between calls, and
	// CacheTTL is for how long. Set both or neither.
	CacheSize int
	CacheTTL  time.Duration

	// Workers is the most connections that one Apply uses at once; 0 is 4.
	Workers int
	// Retries is how often a statement is tried again after a transient fault; 0 is 5, -1 is never.
	Retries int
	// Dialect is the table's database; nil detects it. That of State is always detected.
	Dialect dialects.Dialect
}

const longestStateName = 255

func (o Options) validate() error {
	switch {
	case o.Table == "":
		return errors.New("Options.Table is empty")
	case len(o.On) == 0:
		return errors.New("Options.On names no column to match")
	case len(o.From) != len(o.On):
		return fmt.Errorf("Options.From has %d places for the %d columns of Options.On", len(o.From), len(o.On))
	case slices.Min(o.From) < 0:
		return fmt.Errorf("Options.From holds %d; places in a row count from 0", slices.Min(o.From))
	case o.Materialize < Auto || o.Materialize > Force:
		return fmt.Errorf("Options.Materialize is %d; use Auto, None or Force", o.Materialize)
	case o.Memory < 0:
		return errors.New("Options.Memory is negative")
	case (o.State == nil) != (o.StateName == ""):
		return errors.New("Options.State and Options.StateName must be set together")
	case len(o.StateName) > longestStateName:
		return fmt.Errorf("Options.StateName is longer than %d bytes", longestStateName)
	case o.CacheSize < 0 || o.CacheTTL < 0 || (o.CacheSize == 0) != (o.CacheTTL == 0):
		return errors.New("Options.CacheSize and Options.CacheTTL must both be above 0, or both be 0")
	case o.Workers < 0:
		return errors.New("Options.Workers is negative")
	case o.Retries < -1:
		return errors.New("Options.Retries is below -1")
	}
	return nil
}

// withDefaults also copies From, the one slice that a Join reads after New.
func (o Options) withDefaults() Options {
	o.From = slices.Clone(o.From)
	o.Memory = cmp.Or(o.Memory, 256<<20)
	o.Workers = cmp.Or(o.Workers, 4)
	o.Retries = cmp.Or(o.Retries, 5)
	return o
}

func (o Options) materializes(onPrimaryKey bool) bool {
	return !o.InsertOnly && (o.Materialize == Force || o.Materialize == Auto && !onPrimaryKey)
}
