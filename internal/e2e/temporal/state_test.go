//go:build unix

package temporal

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
	"github.com/splitsql/splitsql/temporal"
)

// The states of these parts add up to 9 MiB. In heartbeats, they would have the server terminate the workflow.
func TestLargeStatesOfManyParts(t *testing.T) {
	t.Parallel()
	const parts, rowsEach, stateBytes = 18, 10, 511 << 10
	s, db := newServer(t), testdb.New(t, testdb.SQLite)
	db.Numbered(t, "items", parts*rowsEach)
	var accepted atomic.Int64
	release := make(chan struct{})
	handler := temporal.Handler{
		Read: func(ctx context.Context, part *temporal.Part, rows *splitsql.Cursor) error {
			for rows.Next() {
			}
			if err := part.Save(rows.Checkpoint(), strings.Repeat("x", stateBytes)); err != nil {
				return err
			}
			select {
			case <-release:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		},
		Accept: func(_ context.Context, _ temporal.Job, results []temporal.Result) error {
			for _, result := range results {
				if len(result.State) > stateBytes {
					accepted.Add(1)
				}
			}
			return nil
		},
	}
	w := worker.New(s.Client, "q", worker.Options{MaxHeartbeatThrottleInterval: time.Second})
	temporal.Register(w, db.Pool, splitsql.Options{}, map[string]temporal.Handler{"h": handler})
	check(t, w.Start())
	defer w.Stop()

	scan := temporal.Scan{Query: "SELECT id FROM items", Handler: "h", Parts: parts, InFlight: parts}
	run := must(temporal.Start(t.Context(), s.Client, client.StartWorkflowOptions{TaskQueue: "q"}, scan))
	eventually(t, "each part has sent a heartbeat since it saved", func() bool {
		now := must(s.DescribeWorkflow(t.Context(), run.GetID(), "")).RawResponse
		if status := now.GetWorkflowExecutionInfo().GetStatus(); status != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
			t.Fatalf("the workflow is %v", status)
		}
		saved := 0
		for _, part := range now.GetPendingActivities() {
			if strings.Contains(part.GetHeartbeatDetails().String(), "farthest") {
				saved++
			}
		}
		return saved == parts
	})
	close(release)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var p temporal.Progress
	check(t, run.Get(ctx, &p))
	if p.Rows != parts*rowsEach || accepted.Load() < parts {
		t.Errorf("%+v, with %d whole states", p, accepted.Load())
	}
}
