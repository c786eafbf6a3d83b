package scan

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/dialects"
	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/planner"
	"github.com/splitsql/splitsql/internal/session"
)

// Options is the root's Options, which documents its fields, in the types of the packages below.
type Options struct {
	Workers   int
	Key       []string
	ChunkRows int
	Memory    int64
	Guarantee checkpoint.Guarantee
	Snapshot  session.Mode
	MustSplit bool
	Retries   int
	Dialect   dialects.Dialect
	Logger    *slog.Logger
	Throttle  func(context.Context) error
	// Announce is told of each plan. It may be nil.
	Announce func(context.Context, planner.Summary)
}

// withDefaults checks the options and fills in their defaults. Retries is then a plain count.
func (o Options) withDefaults() (Options, error) {
	var problem string
	switch {
	case o.Workers < 0:
		problem = fmt.Sprintf("Workers is %d; use 0 for the default, or more", o.Workers)
	case o.ChunkRows < 0:
		problem = fmt.Sprintf("ChunkRows is %d; use 0 to size chunks by bytes, or more", o.ChunkRows)
	case o.Memory < 0:
		problem = fmt.Sprintf("Memory is %d; use 0 for the default, or a number of bytes", o.Memory)
	case o.Retries < -1:
		problem = fmt.Sprintf("Retries is %d; use -1 for none, 0 for the default, or more", o.Retries)
	case !o.Guarantee.Valid():
		problem = fmt.Sprintf("Guarantee is %d; use AtLeastOnce, ExactlyOnce or AtMostOnce", o.Guarantee)
	case o.Snapshot < session.Auto || o.Snapshot > session.Off:
		problem = fmt.Sprintf("Snapshot is %d; use SnapshotAuto, SnapshotRequired or SnapshotOff", o.Snapshot)
	case slices.ContainsFunc(o.Key, func(name string) bool { return strings.TrimSpace(name) == "" }):
		problem = "Key has an empty name; name each column as c or t.c"
	case o.Dialect != nil && o.Dialect.Spec() == nil:
		problem = "Dialect is not one of package dialects"
	}
	if problem != "" {
		return o, fmt.Errorf("splitsql: Options.%s", problem)
	}
	const mostWorkers = 4096 // more than any server allows
	o.Workers = min(cmp.Or(o.Workers, 4), mostWorkers)
	o.Memory = cmp.Or(o.Memory, 64<<20)
	o.Retries = max(cmp.Or(o.Retries, 5), 0)
	o.Key = slices.Clone(o.Key)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	if o.Announce == nil {
		o.Announce = func(context.Context, planner.Summary) {}
	}
	return o, nil
}
