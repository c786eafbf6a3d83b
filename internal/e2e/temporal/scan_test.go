//go:build unix

package temporal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
	"github.com/splitsql/splitsql/temporal"
)

var record = flag.String("record", "", "write the histories of small scans to this folder")

func TestOwnHandler(t *testing.T) {
	t.Parallel()
	s, db := newServer(t), testdb.New(t, testdb.SQLite)
	db.Numbered(t, "items", 1020)
	var seen sync.Map
	var stumble sync.Once
	handler := temporal.ForEachRow(func(_ context.Context, row *splitsql.Cursor) (err error) {
		var id int64
		if err = row.Scan(&id); id == 5 {
			stumble.Do(func() { err = errors.New("cannot reach postgres://app:hunter2@db/shop") })
		}
		if err == nil {
			if _, again := seen.LoadOrStore(id, true); again {
				t.Errorf("row %d came twice", id)
			}
		}
		return err
	})
	handler.Accept = func(context.Context, temporal.Job, []temporal.Result) error { return nil }
	handler.End = func(context.Context, temporal.Job, temporal.Progress) (json.RawMessage, error) {
		return json.RawMessage(`"ended"`), nil
	}
	var aborted atomic.Int32
	handler.Abort = func(context.Context, temporal.Job) error { aborted.Add(1); return nil }
	opts := temporal.WorkerOptions(0)
	opts.Identity = "worker"
	w := worker.New(s.Client, "q", opts)
	temporal.Register(w, db.Pool, splitsql.Options{}, map[string]temporal.Handler{"ids": handler})
	check(t, w.Start())
	defer w.Stop()

	onQueue := client.StartWorkflowOptions{TaskQueue: "q"}
	for _, parts := range []int{3, 510} { // the second takes two runs
		seen.Clear()
		scan := temporal.Scan{Query: "SELECT id FROM items WHERE id < ?", Args: []any{math.MaxInt64 - 1}, Handler: "ids", Parts: parts}
		run := must(temporal.Start(t.Context(), s.Client, onQueue, scan))
		first := run.GetRunID()
		var p temporal.Progress
		check(t, run.Get(t.Context(), &p))
		handled := 0
		for range seen.Range {
			handled++
		}
		if p.Rows != 1020 || handled != 1020 || p.Done != parts || p.Parts != parts || string(p.Output) != `"ended"` || (run.GetRunID() != first) != (parts > 500) {
			t.Errorf("%d parts: handled %d rows, and %+v, in runs %s to %s", parts, handled, p, first, run.GetRunID())
		}
		if asked := must(temporal.QueryProgress(t.Context(), s.Client, run.GetID())); asked.Rows != p.Rows {
			t.Errorf("the query gives %+v", asked)
		}

		text := s.history(t, run.GetID(), first)
		if bytes.Contains(text, []byte("hunter2")) || bytes.Contains(text, []byte("app:xxxxx@db")) != (parts == 3) {
			t.Errorf("%d parts: the handler's error is not in the history without its password", parts)
		}
		recordSample(t, map[int]string{3: "whole", 510: "continued"}[parts], s.history(t, run.GetID(), ""))
	}

	failed := must(temporal.Start(t.Context(), s.Client, onQueue, temporal.Scan{Query: "SELECT absent FROM items", Handler: "ids"}))
	if err := failed.Get(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "absent") || aborted.Load() != 1 {
		t.Errorf("bad SQL gives %v, and %d calls of Abort", err, aborted.Load())
	}
	recordSample(t, "failed", s.history(t, failed.GetID(), ""))

	// Workers must be able to go on with a scan whose first 500 parts an earlier release read.
	seen.Clear()
	sample := must(client.HistoryFromJSON(bytes.NewReader(must(os.ReadFile("../../../temporal/testdata/continued-v1.json"))), client.HistoryJSONOptions{}))
	var rest temporal.Scan
	var p temporal.Progress
	check(t, json.Unmarshal(sample.GetEvents()[0].GetWorkflowExecutionStartedEventAttributes().GetInput().GetPayloads()[0].GetData(), &rest))
	check(t, must(temporal.Start(t.Context(), s.Client, onQueue, rest)).Get(t.Context(), &p))
	for id := int64(1); id <= 1020; id++ {
		if _, handled := seen.Load(id); handled != (id > 1000) || p.Rows != 1020 {
			t.Fatalf("the rest of the sample ends with %+v; row %d handled: %t", p, id, handled)
		}
	}
}

// history returns a run of a workflow as JSON, or its last run if runID is empty.
func (s *server) history(t *testing.T, id, runID string) []byte {
	var recorded history.History
	for events := s.GetWorkflowHistory(t.Context(), id, runID, false, 0); events.HasNext(); {
		recorded.Events = append(recorded.Events, must(events.Next()))
	}
	return must(temporalproto.CustomJSONMarshalOptions{Indent: " "}.Marshal(&recorded))
}

func recordSample(t *testing.T, name string, text []byte) {
	if *record != "" {
		text = bytes.ReplaceAll(text, []byte(`"`+must(os.Hostname())+":"), []byte(`"host:`))
		check(t, os.WriteFile(filepath.Join(*record, name+".json"), text, 0o666))
	}
}
