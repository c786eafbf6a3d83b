package temporal

import (
	"database/sql"
	"maps"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/splitsql/splitsql"
)

// Register makes a worker run scans of db, with the handlers that a Scan may name. Call it once for
// a worker, and alike on all workers of a task queue. Of opts, Guarantee is not used: parts are read
// under ExactlyOnce.
//
// A statement that writes or locks is refused. A function that a query calls can still write, so give
// db an account that may only read.
func Register(r worker.Registry, db *sql.DB, opts splitsql.Options, handlers map[string]Handler) {
	a := &activities{pool: db, options: opts, handlers: maps.Clone(handlers)}
	r.RegisterWorkflowWithOptions(scanWorkflow, workflow.RegisterOptions{Name: WorkflowName})
	r.RegisterActivityWithOptions(a.begin, activity.RegisterOptions{Name: beginActivity})
	r.RegisterActivityWithOptions(a.partition, activity.RegisterOptions{Name: partitionActivity})
	r.RegisterActivityWithOptions(a.read, activity.RegisterOptions{Name: readActivity})
	r.RegisterActivityWithOptions(a.accept, activity.RegisterOptions{Name: acceptActivity})
	r.RegisterActivityWithOptions(a.end, activity.RegisterOptions{Name: endActivity})
	r.RegisterActivityWithOptions(a.abort, activity.RegisterOptions{Name: abortActivity})
}

// WorkerOptions returns options for worker.New that spread parts evenly, and keep the rows that a
// retry repeats to a few seconds' worth. The worker reads at most that many parts at once; 0 or less is 8.
//
// The limit is a Tuner, which counts any activity, so give scans a worker and a task queue of their own.
func WorkerOptions(parts int) worker.Options {
	if parts <= 0 {
		parts = usualInFlight
	}
	usual, _ := worker.NewFixedSizeTuner(worker.FixedSizeTunerOptions{}) // the defaults cannot fail
	return worker.Options{
		Tuner: &slots{WorkerTuner: usual, most: parts, freed: make(chan struct{}, 1)},
		// A frozen worker is still handed a part for each poll that it left open.
		MaxConcurrentActivityTaskPollers: 1,
		MaxHeartbeatThrottleInterval:     2 * heartbeatInterval,
	}
}
