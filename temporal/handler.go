package temporal

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/splitsql/splitsql"
)

// Handler is what the workers do with a scan. Only Read is required. Each function runs as an
// activity, on any worker, and may run again after it has succeeded, even beside its successor.
//
// A lost connection is retried for about five minutes without progress. Any other error of a database
// fails the scan at once, as does a non-retryable ApplicationError of the Temporal SDK. Other errors
// fail it after five tries without progress.
type Handler struct {
	// Read reads all that remains of one part; to return nil earlier fails the scan. It runs for several
	// parts at once, and need not close rows. A retry continues from the last [Part.Save], so without
	// one it has the whole part again.
	Read func(ctx context.Context, part *Part, rows *splitsql.Cursor) error

	// Begin runs before the query is cut into parts. It may change job.Scan.
	Begin func(ctx context.Context, job *Job) error
	// Accept is given the results of finished parts, some at a time and in no order. Each part is in
	// exactly one batch, with the state of the one attempt that Temporal has accepted.
	Accept func(ctx context.Context, job Job, results []Result) error
	// End runs once every result has been accepted. What it returns becomes Progress.Output. From here
	// on the scan can no longer be cancelled.
	End func(ctx context.Context, job Job, final Progress) (json.RawMessage, error)
	// Abort runs after the scan has failed or was cancelled, while parts may still be stopping. It has
	// 30 seconds, and its error is only logged.
	Abort func(ctx context.Context, job Job) error
}

// ForEachRow returns a handler that calls fn for each row, with the cursor on that row: fn may Scan it,
// and must not call Next or Close. Calls for different parts run at once. A row counts as handled for
// good when fn returns nil, so fn must not leave its effect in a buffer.
func ForEachRow(fn func(ctx context.Context, row *splitsql.Cursor) error) Handler {
	return Handler{Read: func(ctx context.Context, part *Part, rows *splitsql.Cursor) error {
		rows.OnCheckpoint(heartbeatInterval, func(at splitsql.Checkpoint) error { return part.Save(at, nil) })
		for rows.Next() {
			if err := fn(ctx, rows); err != nil {
				// The retry then begins with this very row.
				return errors.Join(err, part.save(rows.Checkpoint(), rows.Progress().Rows-1, nil))
			}
		}
		return rows.Err()
	}}
}

// Job is one execution of a scan.
type Job struct {
	Scan Scan `json:"scan"`
	// ID differs between any two executions, also of one workflow id, and lasts through continue-as-new.
	ID string `json:"id"`
	// Started is by the clock of the Temporal server.
	Started time.Time `json:"started"`
}

// Result is a finished part.
type Result struct {
	// Part is its Part.Number.
	Part int `json:"part"`
	// Rows counts each row of the part once, however many attempts read it.
	Rows int64 `json:"rows"`
	// State is what was last given to [Part.Save], as JSON, or nil.
	State json.RawMessage `json:"state,omitempty"`
}
