package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	sdk "go.temporal.io/sdk/temporal"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/cluster"
	"github.com/splitsql/splitsql/internal/export"
	"github.com/splitsql/splitsql/internal/source"
	"github.com/splitsql/splitsql/temporal"
)

// digestMemo names the memo by which a second run knows whether a workflow is the same export.
const digestMemo = "export"

// fleetFlags are those of export that hand the work to Temporal.
type fleetFlags struct {
	temporal        temporalFlags
	parts, inFlight int
}

func (f *fleetFlags) register(cmd *cobra.Command) {
	f.temporal.register(cmd, "have the workers of the Temporal server at `HOST:PORT` do the export; '' is $TEMPORAL_ADDRESS")
	cmd.Flags().IntVar(&f.parts, "parts", 0, "with --temporal, cut the rows into at most `N` parts (default: by their number)")
	cmd.Flags().IntVar(&f.inFlight, "in-flight", 0, "with --temporal, run at most `N` parts at once (default: 4 for each worker, at least 8)")
	completeWith(cmd, "parts")
	completeWith(cmd, "in-flight")
}

// wanted reports whether the export is to run on Temporal.
func (f *fleetFlags) wanted(cmd *cobra.Command) (bool, error) {
	if cmd.Flags().Changed("temporal") {
		return true, nil
	}
	for _, name := range []string{"namespace", "task-queue", "parts", "in-flight"} {
		if cmd.Flags().Changed(name) {
			return false, usageErrorf("--%s needs --temporal HOST:PORT", name)
		}
	}
	return false, nil
}

// fleetExport is an export that workers do. This process needs no database.
type fleetExport struct {
	*exportRequest
	*fleetFlags
	request cluster.Request
	server  *temporalServer
}

func (f *fleetFlags) export(cmd *cobra.Command, r *exportRequest) (err error) {
	ctx, e := cmd.Context(), &fleetExport{exportRequest: r, fleetFlags: f}
	if err := e.describe(cmd); err != nil {
		return err
	}
	// This machine need not see the folder, so the workers check it too.
	folder := os.DirFS(e.request.Out)
	if m, err := cluster.ReadManifest(folder); err == nil && m.Export == e.request.Digest() && m.Intact(folder) {
		e.alreadyComplete(m.Totals)
		return nil
	}
	if e.server, err = f.temporal.dial(ctx, slog.New(slog.DiscardHandler)); err != nil {
		return err
	}
	defer e.server.Close()
	run, attached, err := e.start(ctx)
	if errors.As(err, new(serviceerror.ServiceError)) {
		return fmt.Errorf("the Temporal server at %s did not start the workflow: %w", e.server.address, err)
	} else if err != nil {
		return err
	}
	final, err := e.await(ctx, run, attached)
	if err != nil {
		return e.explain(err)
	}
	var totals cluster.Totals
	if err := json.Unmarshal(final.Output, &totals); err != nil {
		return fmt.Errorf("the result of workflow %s: %w", run.GetID(), err)
	}
	if r.write.Stats.Formulas.Store(totals.Formulas); !attached {
		r.write.Stats.Rows.Store(totals.Rows)
	}
	r.summarize(r.out, r.display.count(totals.Rows), totals.Bytes)
	return nil
}

// describe turns the command line into the request.
func (e *fleetExport) describe(cmd *cobra.Command) error {
	switch {
	case !export.IsFolder(e.out):
		return usageErrorf("--temporal writes a folder of parts: end --out with a slash")
	case e.options.Snapshot == splitsql.SnapshotRequired:
		return usageErrorf("--temporal cannot go with --snapshot required: parts do not share a snapshot")
	case e.parts < 0:
		return usageErrorf("--parts is %d, and must not be negative", e.parts)
	case e.inFlight < 0 || e.inFlight > mostInFlight:
		return usageErrorf("--in-flight is %d, and must be from 1 to %d", e.inFlight, mostInFlight)
	}
	query, err := e.source.statement(cmd)
	if err != nil {
		return err
	}
	e.request.Content = cluster.Content{Query: []byte(query), Encoding: e.write.Encoding}
	if query == "" {
		e.request.Table = e.source.table
	}
	for _, arg := range e.source.args {
		e.request.Args = append(e.request.Args, []byte(arg))
	}
	if raw := cmp.Or(e.source.db, os.Getenv(databaseVariable)); raw != "" {
		url, err := source.Parse(raw)
		if err != nil {
			return withCode(exitUsage, err)
		}
		e.request.Database = cluster.DatabaseName(url)
	}
	e.request.Out, err = filepath.Abs(e.out)
	return err
}

// mostInFlight is the limit of Scan.InFlight.
const mostInFlight = 500

func (e *fleetExport) scanFor(workers int) (scan temporal.Scan, err error) {
	scan = temporal.Scan{
		Handler: cluster.HandlerName, Parts: e.parts, InFlight: cmp.Or(e.inFlight, min(max(4*workers, 8), mostInFlight)),
		Key: e.options.Key, Workers: e.options.Workers, ChunkRows: e.options.ChunkRows, MustSplit: e.options.MustSplit,
	}
	if e.rate > 0 {
		scan.InFlight = min(scan.InFlight, e.rate, cmp.Or(e.parts, mostInFlight))
		e.request.PartRate = e.rate / scan.InFlight
	}
	scan.Params, err = json.Marshal(e.request)
	return scan, err
}

// start starts the workflow, or attaches to it if it is running.
func (e *fleetExport) start(ctx context.Context) (run client.WorkflowRun, attached bool, err error) {
	workers, err := e.server.workers(ctx)
	if err != nil {
		return nil, false, err
	}
	scan, err := e.scanFor(workers)
	if err != nil {
		return nil, false, err
	}
	ctx, cancel := context.WithTimeout(ctx, serverPatience)
	defer cancel()
	id := e.request.WorkflowID()
	run, err = temporal.Start(ctx, e.server.Client, client.StartWorkflowOptions{
		ID: id, TaskQueue: e.server.queue, WorkflowExecutionErrorWhenAlreadyStarted: true, Memo: map[string]any{digestMemo: e.request.Digest()},
	}, scan)
	running, attached := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err)
	if !attached {
		if err == nil {
			e.display.infof("Started workflow %s.", id)
		}
		return run, false, err
	}
	found, err := e.server.DescribeWorkflow(ctx, id, running.RunId)
	if err != nil {
		return nil, false, err
	}
	var digest string
	info := found.RawResponse.GetWorkflowExecutionInfo()
	if converter.GetDefaultDataConverter().FromPayload(info.GetMemo().GetFields()[digestMemo], &digest) != nil || digest != e.request.Digest() {
		return nil, false, advise(withCode(exitLocked, fmt.Errorf("an export of another query, or in another format, is writing to %s", e.out)),
			"choose another --out, or stop it with "+e.cancelCommand())
	}
	e.server.queue = cmp.Or(info.GetTaskQueue(), e.server.queue)
	e.display.infof("Attached to workflow %s, which is in progress.", id)
	return e.server.GetWorkflow(ctx, id, running.RunId), true, nil
}

func (e *fleetExport) cancelCommand() string {
	return fmt.Sprintf("'temporal workflow cancel --workflow-id %s'", e.request.WorkflowID())
}

func (e *fleetExport) alreadyComplete(totals cluster.Totals) {
	e.display.infof("%s is already complete, with %s (%s). To export again, empty the folder.",
		e.out, e.display.count(totals.Rows), humanize.Bytes(uint64(totals.Bytes)))
}

// explain words the reason why waiting for the workflow ended.
func (e *fleetExport) explain(err error) error {
	failure, failed := errors.AsType[*sdk.ApplicationError](err)
	var totals cluster.Totals
	switch {
	case !errors.As(err, new(*sdk.WorkflowExecutionError)):
		return advise(err, "the workflow goes on: the same command attaches to it, and "+e.cancelCommand()+" stops it")
	case sdk.IsCanceledError(err):
		return errors.New("the workflow was cancelled")
	case sdk.IsTerminatedError(err):
		return errors.New("the workflow was terminated")
	case !failed:
		return err
	case failure.Type() == cluster.FailureComplete && failure.Details(&totals) == nil:
		e.alreadyComplete(totals)
		return nil
	case failure.Type() == cluster.FailureOccupied:
		return withCode(exitState, errors.New(failure.Message()))
	case failure.Type() == cluster.FailureNotARead:
		return withCode(exitUsage, errors.New(failure.Message()))
	}
	return errors.New("the workflow failed: " + strings.TrimPrefix(failure.Message(), "splitsql: "))
}
