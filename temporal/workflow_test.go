package temporal

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"strings"
	"testing"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/scan"
)

var silent = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

// If this fails, a change would break the scans that are running when workers are upgraded.
func TestRecordedHistoryReplays(t *testing.T) {
	replayer := worker.NewWorkflowReplayer()
	replayer.RegisterWorkflowWithOptions(scanWorkflow, workflow.RegisterOptions{Name: WorkflowName})
	for _, sample := range []string{"history-v1.json", "continued-v1.json", "failed-v1.json"} {
		if err := replayer.ReplayWorkflowHistoryFromJSONFile(silent, "testdata/"+sample); err != nil {
			t.Errorf("%s: %v", sample, err)
		}
	}
}

// A history holds no heartbeats, and the server keeps them through an upgrade of the workers too.
func TestHeartbeatOfVersion1(t *testing.T) {
	var beat heartbeat
	data, err := os.ReadFile("testdata/heartbeat-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	var state struct{ Sum int }
	if err = json.Unmarshal(data, &beat); err == nil {
		err = (&Part{from: beat.position}).Restore(&state)
	}
	if err != nil || beat.Checkpoint == (splitsql.Checkpoint{}) || beat.Rows != 7 || beat.Farthest != 9 || beat.Attempt != 2 || state.Sum != 28 {
		t.Errorf("got %+v with %+v: %v", beat, state, err)
	}
}

// Each run is like the last, so one from the middle shows that any number of parts fits.
func TestOneRunOf100000PartsFitsTheLimits(t *testing.T) {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(silent)
	env, accepted := suite.NewTestWorkflowEnvironment(), make(chan []Result, pageParts)
	state := json.RawMessage(`"` + strings.Repeat("x", 5000) + `"`) // 2.5 MB for the page
	env.RegisterWorkflowWithOptions(scanWorkflow, workflow.RegisterOptions{Name: WorkflowName})
	env.RegisterActivityWithOptions(func(_ context.Context, _ Job, rest *scan.Rest) (page, error) {
		return page{Parts: make([]splitsql.Checkpoint, pageParts), Rest: &scan.Rest{Parts: rest.Parts - pageParts}}, nil
	}, activity.RegisterOptions{Name: partitionActivity})
	env.RegisterActivityWithOptions(func(_ context.Context, _ Job, n int, _ splitsql.Checkpoint) (Result, error) {
		return Result{Part: n, Rows: 1, State: state}, nil
	}, activity.RegisterOptions{Name: readActivity})
	env.RegisterActivityWithOptions(func(_ context.Context, _ Job, batch []Result) error {
		accepted <- batch
		return nil
	}, activity.RegisterOptions{Name: acceptActivity})
	mostRunning := 0
	env.SetOnActivityStartedListener(func(*activity.Info, context.Context, converter.EncodedValues) {
		var p Progress
		if answer, err := env.QueryWorkflow(progressQuery); err == nil && answer.Get(&p) == nil {
			mostRunning = max(mostRunning, p.Running)
		}
	})
	env.ExecuteWorkflow(WorkflowName, Scan{Handler: "h", InFlight: 5, earlier: &ledger{
		Hooks: hooks{Accept: true}, Progress: Progress{Done: 50_000}, Next: 50_000, Rest: &scan.Rest{Parts: 50_000},
	}})

	var next Scan
	again, ok := errors.AsType[*workflow.ContinueAsNewError](env.GetWorkflowError())
	if !ok || converter.GetDefaultDataConverter().FromPayloads(again.Input, &next) != nil {
		t.Fatalf("the run ended with %v", env.GetWorkflowError())
	}
	if p := next.earlier.Progress; p.Parts != 100_000 || p.Done != 50_000+pageParts || mostRunning != 5 || again.Input.Size() > 1000 {
		t.Errorf("%+v is carried in %d bytes, and %d parts ran at once", p, again.Input.Size(), mostRunning)
	}
	close(accepted)
	parts, results := map[int]bool{}, 0
	for batch := range accepted {
		if data, _ := json.Marshal(batch); len(data) > 2*batchBytes {
			t.Errorf("a batch takes %d bytes", len(data))
		}
		for _, result := range batch {
			parts[result.Part], results = true, results+1
		}
	}
	if len(parts) != pageParts || results != pageParts {
		t.Errorf("%d results of %d parts were accepted", results, len(parts))
	}
}
