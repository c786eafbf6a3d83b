package temporal

import (
	"cmp"
	"encoding/json"
	"errors"
	"time"

	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/scan"
)

// WorkflowName is the type of the workflow that [Register] registers, for starting it as a child
// workflow. Its input is a [Scan]. Its result, and its answer to the query "progress", is a [Progress].
const WorkflowName = "splitsql.Scan"

// These names are in recorded histories.
const (
	progressQuery = "progress"

	beginActivity     = "splitsql.Begin"
	partitionActivity = "splitsql.Partition"
	readActivity      = "splitsql.Read"
	acceptActivity    = "splitsql.Accept"
	endActivity       = "splitsql.End"
	abortActivity     = "splitsql.Abort"
)

// Temporal allows 2 MB in a payload, 4 MB in the commands of one workflow task, and 51,200 events or
// 50 MB in a history. So one run of the workflow takes one page of parts, and results leave it in batches.
const (
	pageParts    = 500
	pageBytes    = 256 << 10
	batchBytes   = 256 << 10
	largestScan  = 512 << 10
	largestState = 512 << 10
	// inputBytes bounds the copies of the scan that are in flight, one with each part.
	inputBytes = 2 << 20
)

// Temporal terminates a workflow whose mutable state passes 8 MiB. That holds each pending activity
// with its last heartbeat and up to 4 KiB of its last failure, and up to 2 MiB of buffered events.
const (
	// pendingBytes is for all the parts in flight, in equal shares.
	pendingBytes = 5 << 20
	// activityBytes is what a part takes of its share without a heartbeat.
	activityBytes = 5 << 10
)

// usualInFlight is the default for the parts that run at once, in a scan and on a worker.
const usualInFlight = 8

// A part whose worker dies is offered to the others after heartbeatTimeout and longestBackoff at most.
const (
	heartbeatInterval = time.Second
	heartbeatTimeout  = 10 * time.Second
	longestBackoff    = 5 * time.Second
	abortTimeout      = 30 * time.Second
)

// Progress is how far a scan has come. It is also the result of the workflow.
type Progress struct {
	// Parts is 0 until the query has been cut. It may shrink, if the key has fewer values than expected.
	Parts int `json:"parts"`
	// Done counts the parts that have ended, and Running those that a worker is reading or is about to.
	Done    int `json:"done"`
	Running int `json:"running"`
	// Rows are those of the parts that are done. [QueryProgress] adds what running parts have saved.
	Rows int64 `json:"rows"`
	// EstimatedRows is a rough size of the whole result, or 0 if none is known.
	EstimatedRows int64 `json:"estimatedRows"`
	// Output is what Handler.End returned.
	Output json.RawMessage `json:"output,omitempty"`
}

// ledger is what one run of the workflow hands to the next. Its size does not grow with the scan.
type ledger struct {
	ID       string    `json:"id"`
	Started  time.Time `json:"started"`
	Hooks    hooks     `json:"hooks"`
	Progress Progress  `json:"progress"`
	// Waiting are the parts that were cut and not yet started. Next is the number of the first.
	Waiting []splitsql.Checkpoint `json:"waiting,omitempty"`
	Next    int                   `json:"next"`
	// Rest has yet to be cut.
	Rest *scan.Rest `json:"rest,omitempty"`
}

// hooks says which optional functions the handler has.
type hooks struct {
	Accept bool `json:"accept,omitempty"`
	End    bool `json:"end,omitempty"`
	Abort  bool `json:"abort,omitempty"`
}

// scanWorkflow runs a scan. A change to the commands that it issues must be put behind workflow.GetVersion.
func scanWorkflow(ctx workflow.Context, scan Scan) (Progress, error) {
	r := &run{scan: scan, ledger: ledger{ID: workflow.GetInfo(ctx).WorkflowExecution.RunID, Started: workflow.Now(ctx).UTC()}}
	continued := scan.earlier != nil
	if continued {
		r.ledger, r.scan.earlier = *scan.earlier, nil
	}
	if err := workflow.SetQueryHandler(ctx, progressQuery, func() (Progress, error) { return r.Progress, nil }); err != nil {
		return Progress{}, err
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 365 * 24 * time.Hour, // required, but heartbeats tell whether a part lives
		HeartbeatTimeout:    heartbeatTimeout,
		// Activities limit their own retries, since only they know whether there was progress.
		RetryPolicy: &sdk.RetryPolicy{InitialInterval: time.Second, MaximumInterval: longestBackoff},
		// Otherwise the worker that runs the workflow would keep the parts for itself.
		DisableEagerExecution: true,
	})

	var err error
	if !continued {
		err = r.begin(ctx)
	}
	if err == nil {
		err = r.readPage(ctx)
	}
	if err == nil && (len(r.Waiting) > 0 || r.Rest != nil) {
		r.scan.earlier = &r.ledger
		return Progress{}, workflow.NewContinueAsNewError(ctx, WorkflowName, r.scan)
	}
	detached, _ := workflow.NewDisconnectedContext(ctx)
	if err == nil && r.Hooks.End {
		err = workflow.ExecuteActivity(detached, endActivity, r.job(), r.Progress).Get(detached, &r.Progress.Output)
	}
	if err != nil {
		r.abort(detached)
		return Progress{}, cause(err)
	}
	return r.Progress, nil
}

// run is one run of the workflow.
type run struct {
	ledger
	scan Scan
	// results have yet to be accepted, and take about resultBytes.
	results     []Result
	resultBytes int
}

func (r *run) job() Job { return Job{Scan: r.scan, ID: r.ID, Started: r.Started} }

func (r *run) begin(ctx workflow.Context) error {
	if _, err := r.scan.check(); err != nil {
		return permanent(err)
	}
	// Begin may leave something behind even if it fails.
	r.Hooks.Abort = true
	var b begun
	if err := workflow.ExecuteActivity(ctx, beginActivity, r.job()).Get(ctx, &b); err != nil {
		return err
	}
	r.scan, r.Hooks = b.Scan, b.Hooks
	return nil
}

// readPage cuts a page unless some of the last one is waiting, and reads as much of it as fits this history.
func (r *run) readPage(ctx workflow.Context) error {
	if len(r.Waiting) == 0 {
		var p page
		if err := workflow.ExecuteActivity(ctx, partitionActivity, r.job(), r.Rest).Get(ctx, &p); err != nil {
			return err
		}
		r.Waiting, r.Rest = p.Parts, p.Rest
		r.Progress.EstimatedRows = cmp.Or(p.EstimatedRows, r.Progress.EstimatedRows)
		if r.Progress.Parts = r.Next + len(p.Parts); p.Rest != nil {
			r.Progress.Parts += p.Rest.Parts
		}
	}
	if err := r.readParts(ctx); err != nil {
		return err
	}
	if err := r.accept(ctx); err != nil {
		return err
	}
	return ctx.Err()
}

func (r *run) readParts(ctx workflow.Context) error {
	size, err := r.scan.check()
	if err != nil {
		return permanent(err)
	}
	limit := r.scan.inFlight(size)
	ctx, stop := workflow.WithCancel(ctx)
	defer stop() // the first error stops the other parts
	running := workflow.NewSelector(ctx)
	finish := func(f workflow.Future) {
		var result Result
		if err = f.Get(ctx, &result); err == nil {
			err = r.record(ctx, result)
		}
	}
	for first := r.Next; err == nil; running.Select(ctx) {
		for r.Progress.Running < limit && len(r.Waiting) > 0 && (r.Next == first || !workflow.GetInfo(ctx).GetContinueAsNewSuggested()) {
			running.AddFuture(workflow.ExecuteActivity(ctx, readActivity, r.job(), r.Next, r.Waiting[0]), finish)
			r.Waiting, r.Next = r.Waiting[1:], r.Next+1
			r.Progress.Running++
		}
		if r.Progress.Running == 0 {
			break
		}
	}
	r.Progress.Running = 0
	return err
}

func (r *run) record(ctx workflow.Context, result Result) error {
	r.Progress.Running--
	r.Progress.Done++
	r.Progress.Rows += result.Rows
	if !r.Hooks.Accept {
		return nil
	}
	r.results, r.resultBytes = append(r.results, result), r.resultBytes+len(result.State)
	if r.resultBytes < batchBytes {
		return nil
	}
	return r.accept(ctx)
}

func (r *run) accept(ctx workflow.Context) error {
	batch := r.results
	if r.results, r.resultBytes = nil, 0; len(batch) == 0 {
		return nil
	}
	return workflow.ExecuteActivity(ctx, acceptActivity, r.job(), batch).Get(ctx, nil)
}

func (r *run) abort(ctx workflow.Context) {
	if !r.Hooks.Abort {
		return
	}
	ctx = workflow.WithScheduleToCloseTimeout(ctx, abortTimeout)
	if err := workflow.ExecuteActivity(ctx, abortActivity, r.job()).Get(ctx, nil); err != nil {
		workflow.GetLogger(ctx).Warn("splitsql: the scan was not cleaned up", "error", err)
	}
}

// cause strips the activity from an error, so that the workflow's failure reads as what went wrong.
func cause(err error) error {
	if failed, ok := errors.AsType[*sdk.ActivityError](err); ok {
		return failed.Unwrap()
	}
	return err
}
