package sqltest

import (
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/memdb"
)

// ErrInjected is the error with which [FailAfter] and [CrashAtEveryRow] end a cursor.
var ErrInjected = errors.New("sqltest: injected failure")

// NewMock is sqlmock.New and splitsql.Wrap in one call. To give sqlmock options, call those two.
func NewMock(opts splitsql.Options) (*splitsql.DB, sqlmock.Sqlmock, error) {
	pool, mock, err := sqlmock.New()
	if err != nil {
		return nil, nil, err
	}
	return splitsql.Wrap(pool, opts), mock, nil
}

// Table is the content of a database in memory.
type Table struct {
	Name    string
	Columns []string
	// Key is the primary key, which is the only index. If it is empty, it is the first column. To
	// split on columns that repeat or hold NULL, name them in splitsql.Options.Key.
	Key []string
	// Rows hold what database/sql takes as arguments: numbers, booleans, strings, bytes, times, nil
	// and Valuers. Integers come back as int64, and other numbers as float64.
	Rows [][]any
}

// Open returns a read-only database that holds a copy of table. The caller closes it.
//
// A query is split however small the table is: into chunks of an eighth of its rows, unless
// opts.ChunkRows is set. Code that takes a *sql.DB and calls splitsql.Wrap itself can be given the
// result's field DB. Its queries are split and disturbed in the same way, under its own options,
// except that their Dialect is ignored.
func Open(table Table, opts splitsql.Options, disturbances ...Disturbance) (*splitsql.DB, error) {
	const chunks = 8
	script := &rehearsal{chunkRows: max(1, len(table.Rows)/chunks)}
	for _, d := range disturbances {
		if d.err != nil {
			return nil, d.err
		} else if d.apply != nil {
			d.apply(script)
		}
	}
	var err error
	if script.Driver, err = memdb.New(memdb.Table(table)); err != nil {
		return nil, err
	}
	return splitsql.Wrap(sql.OpenDB(connector{script}), opts), nil
}

// Disturbance is something that happens in production, and that [Open] makes happen on purpose.
// It acts on ParallelQuery, Resume and the Connector, and has them use one worker, so that every
// run is the same.
type Disturbance struct {
	apply func(*rehearsal)
	err   error
}

// Shuffle delivers the chunks of a query without ORDER BY in an order that depends on seed alone.
// It exposes code that counts on an order that it did not ask for.
func Shuffle(seed uint64) Disturbance {
	return Disturbance{apply: func(r *rehearsal) {
		r.shuffle = func(n int, swap func(i, j int)) { rand.New(rand.NewPCG(seed, 0)).Shuffle(n, swap) }
	}}
}

// FailAfter ends a cursor with [ErrInjected] after n rows, counted over all cursors of the database.
// That happens once, so the cursor's checkpoint can be resumed on the same database.
func FailAfter(n int) Disturbance {
	if n < 0 {
		return Disturbance{err: fmt.Errorf("sqltest: FailAfter was given %d rows; use 0 or more", n)}
	}
	return Disturbance{apply: func(r *rehearsal) { r.fault = &countdown{left: n} }}
}

// countdown is a fault that strikes once, between two rows.
type countdown struct {
	mu     sync.Mutex
	left   int
	struck bool
}

// due is asked before each row and before the end.
func (c *countdown) due() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.struck || c.left > 0 {
		return nil
	}
	c.struck = true
	return ErrInjected
}

func (c *countdown) count(rows int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.left -= rows
}

func (c *countdown) hasStruck() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.struck
}
