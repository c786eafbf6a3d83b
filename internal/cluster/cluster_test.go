package cluster

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/splitsql/splitsql/internal/export"
	"github.com/splitsql/splitsql/internal/tabular"
	"github.com/splitsql/splitsql/temporal"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestManifestVersions(t *testing.T) {
	sample := os.DirFS("testdata/version1")
	m, err := ReadManifest(sample)
	same := Content{Table: "items", Encoding: tabular.Encoding{Format: tabular.CSV}}
	if err != nil || m.Rows != 2 || !m.Intact(sample) || m.Export != same.Digest() {
		t.Errorf("%+v, %v; want the export %s", m, err, same.Digest())
	}
	if _, err := ReadManifest(fstest.MapFS{ManifestName: {Data: []byte(`{"version":2}`)}}); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Errorf("a newer manifest gives %v", err)
	}
}

// The sample is the input of an activity. Workers that are upgraded during an export must finish it.
func TestExportBegunByVersion1(t *testing.T) {
	var sample struct {
		Job     temporal.Job
		Results []temporal.Result
	}
	data, err := os.ReadFile("testdata/accept-v1.json")
	check(t, err)
	check(t, json.Unmarshal(data, &sample))
	var r Request
	check(t, json.Unmarshal(sample.Job.Scan.Params, &r))
	if sample.Job.Scan.Handler != HandlerName || r.Out != "/mnt/exports/orders" || r.Database != "shop" || r.PartRate != 80000 {
		t.Errorf("got %+v for the handler %s", r, sample.Job.Scan.Handler)
	}

	r.Out = t.TempDir()
	sample.Job.Scan.Params, _ = json.Marshal(r)
	staging := filepath.Join(r.Out, ".splitsql-01798210622000786238-9b6f35f06c0a")
	check(t, os.MkdirAll(filepath.Join(staging, "columns"), 0o777))
	check(t, os.WriteFile(filepath.Join(staging, "columns", "columns.json"), []byte(`[{"name":"id","type":"int64"}]`), 0o666))
	check(t, os.WriteFile(filepath.Join(staging, ".0-YBHAGTWIUJ-00001.csv.gz.tmp"), make([]byte, 9382), 0o666))
	f, err := openFolder("", sample.Job, false)
	check(t, err)
	defer func() { _ = f.Close() }()
	check(t, f.accept(sample.Results))
	_, err = f.publish(temporal.Progress{Done: 1, Rows: 3302})
	check(t, err)
	if m, err := ReadManifest(f.FS()); err != nil || m.Export != "f43765f5dae57ec9fb183eef84a64002" || m.Files[0].Name != "part-00001.csv.gz" {
		t.Errorf("got %+v, %v", m, err)
	}
}

// stage claims out for a job, and has one file of one row accepted.
func stage(t *testing.T, out, id string, started int64) (*folder, []temporal.Result) {
	t.Helper()
	params, _ := json.Marshal(Request{Out: out, Content: Content{Table: id, Encoding: tabular.Encoding{Format: tabular.CSV}}})
	f, err := openFolder("", temporal.Job{ID: id, Started: time.Unix(started, 0), Scan: temporal.Scan{Params: params}}, true)
	check(t, err)
	t.Cleanup(func() { _ = f.Close() })
	check(t, f.claim())
	_, err = f.agreeOn([]tabular.Column{{Name: "id"}})
	check(t, err)
	file := export.Part{Name: "0-accepted-00001.csv", Rows: 1, Bytes: int64(len(id))}
	check(t, f.WriteFile(f.hidden(file), []byte(id), 0o666))
	check(t, f.WriteFile(f.hidden(export.Part{Name: "0-replaced-00001.csv"}), []byte("stray"), 0o666))
	state, _ := json.Marshal(written{Files: []export.Part{file}})
	results := []temporal.Result{{Rows: 1, State: state}}
	check(t, f.accept(results))
	return f, results
}

func TestLateStepsChangeNothing(t *testing.T) {
	out, final := t.TempDir(), temporal.Progress{Done: 1, Rows: 1}
	older, olderResults := stage(t, out, "older", 1)
	newer, newerResults := stage(t, out, "newer", 2)
	olderIsRefused := func() {
		t.Helper()
		if _, err := older.publish(final); err == nil || older.accept(olderResults) == nil || older.claim() == nil {
			t.Fatal("a job that was replaced went on")
		}
	}
	olderIsRefused()
	for range 2 {
		_, err := newer.publish(final)
		check(t, err)
	}
	olderIsRefused()
	if newer.claim() == nil || newer.accept(newerResults) == nil {
		t.Error("a job went on after its end")
	}
	entries, _ := os.ReadDir(out)
	if data, _ := os.ReadFile(filepath.Join(out, "part-00001.csv")); string(data) != "newer" || len(entries) != 2 {
		t.Errorf("the folder holds %v, and its part %q", entries, data)
	}
}
