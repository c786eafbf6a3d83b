package splitsql

import (
	"context"
	"log/slog"

	"github.com/splitsql/splitsql/dialects"
	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/planner"
	"github.com/splitsql/splitsql/internal/scan"
	"github.com/splitsql/splitsql/internal/session"
)

// Options says how queries are split. The zero value suits most uses.
type Options struct {
	// Workers is the most connections that one cursor uses at once. 0 is 4. A scan starts with one,
	// and adds others while that makes it faster. With ChunkRows or MustSplit it starts with all.
	Workers int

	// Key names the columns to split on, each as "c" or "t.c", in place of the key that the catalog
	// offers. They need not be unique or selected, but should lead an index.
	Key []string

	// ChunkRows is the rows in a chunk, and splits a query whatever the estimate says. 0 sizes
	// chunks by bytes. Chunks are made smaller if they do not fit in Memory, or keep failing.
	ChunkRows int

	// Memory is the most bytes of rows that one cursor buffers, plus one row for each worker. 0 is 64 MiB.
	// A cursor starts with about 2 MiB, and takes more as its rows are consumed.
	Memory int64

	// Guarantee says what a resume does with a chunk that was begun.
	Guarantee Guarantee

	// Snapshot says whether all chunks must see the same data.
	Snapshot Snapshot

	// MustSplit splits a query whatever the estimate says, and gives ErrUnsplittable if it cannot be split.
	MustSplit bool

	// Retries is how often in a row a read is tried again after a transient fault, without
	// progress. 0 is 5, and -1 is never.
	Retries int

	// Throttle is called before each chunk, while its worker has no statement open. It blocks to
	// pause the scan; its error ends the cursor. Several workers may call it at once, and it must
	// return when its context ends. Unless ChunkRows is set, chunks are then kept to about 1 MiB and
	// half a second. A query that is not split is one chunk, so it waits once, before it starts; set
	// MustSplit to rule that out. A Connector throttles only the queries that it splits.
	Throttle func(context.Context) error

	// Dialect is the kind of database. If it is nil, it is found from the driver.
	Dialect dialects.Dialect

	// Logger is told of plans, retries and waits, but never of arguments or keys. If it is nil,
	// nothing is logged.
	Logger *slog.Logger
}

func (o *Options) internal() scan.Options {
	return scan.Options{
		Workers: o.Workers, Key: o.Key, ChunkRows: o.ChunkRows, Memory: o.Memory, MustSplit: o.MustSplit, Retries: o.Retries,
		Guarantee: checkpoint.Guarantee(o.Guarantee), Snapshot: session.Mode(o.Snapshot), Dialect: o.Dialect, Logger: o.Logger,
		Announce: o.announce, Throttle: o.Throttle,
	}
}

// announce logs a plan in the root's own types, by which a handler may know them.
func (o *Options) announce(ctx context.Context, plan planner.Summary) {
	if o.Logger == nil || !o.Logger.Enabled(ctx, slog.LevelDebug) {
		return
	}
	attrs := []any{"strategy", Strategy(plan.Strategy)}
	if plan.Strategy != checkpoint.Single {
		attrs = append(attrs, "key", plan.Key, "workers", plan.Workers)
	}
	o.Logger.DebugContext(ctx, "splitsql: planned", append(attrs, "reason", plan.Reason)...)
}

// Snapshot says whether all the rows of a cursor come from one state of the database. Without
// that, each row that exists throughout the scan with an unchanged key is still delivered.
type Snapshot int

const (
	// SnapshotAuto shares a snapshot where that blocks no writer, which is on PostgreSQL. If the
	// snapshot is lost, a scan by key goes on without it.
	SnapshotAuto Snapshot = iota
	// SnapshotRequired gives one snapshot or ErrNoSnapshot. On MySQL and SQLite it holds off writers
	// for a moment, and the workers keep their connections to the end.
	SnapshotRequired
	// SnapshotOff holds no transaction between chunks.
	SnapshotOff
)

// String returns the name of the constant.
func (s Snapshot) String() string {
	return checkpoint.ConstantName("Snapshot", int(s), "SnapshotAuto", "SnapshotRequired", "SnapshotOff")
}
