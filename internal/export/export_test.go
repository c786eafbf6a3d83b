package export

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/source"
	"github.com/splitsql/splitsql/internal/tabular"
	"github.com/splitsql/splitsql/internal/testdb"
)

const (
	testRows  = 300
	testQuery = "SELECT id FROM items"
)

var (
	update   = flag.Bool("update", false, "write a sample of the current state format, if testdata has none")
	integers = tabular.Driver{Column: tabular.TypeNames{tabular.Int64: {"INT", "INTEGER", "BIGINT"}}.Column}
	asCSV    = Options{Driver: integers, Encoding: tabular.Encoding{Format: tabular.CSV}}
	testJob  = NewJob("shop", testQuery, nil, asCSV.Encoding)
	errCrash = errors.New("crash")
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// items returns a function that opens a cursor on a new table of the ids 1 to testRows.
func items(t *testing.T) func(from State) *splitsql.Cursor {
	file := testdb.New(t, testdb.SQLite)
	file.Numbered(t, "items", testRows)
	pool, err := source.Open(t.Context(), file.URL())
	check(t, err)
	t.Cleanup(func() { pool.Close() })
	db := splitsql.Wrap(pool.DB, splitsql.Options{Guarantee: splitsql.ExactlyOnce, ChunkRows: 50})
	return func(from State) *splitsql.Cursor {
		cur, err := db.Resume(t.Context(), from.Checkpoint, testQuery)
		check(t, err)
		return cur
	}
}

// paced makes a run last for that many seconds, so that it has checkpoints on the way.
func paced(seconds int) Options {
	opts := asCSV
	opts.Rate = testRows / seconds
	return opts
}

func eachOnce(t *testing.T, pattern string) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	check(t, err)
	var ids []int
	for _, path := range paths {
		data, err := os.ReadFile(path)
		check(t, err)
		for _, line := range strings.Fields(strings.TrimPrefix(string(data), "id\n")) {
			id, err := strconv.Atoi(line)
			check(t, err)
			ids = append(ids, id)
		}
	}
	if slices.Sort(ids); len(ids) != testRows || ids[0] != 1 || ids[testRows-1] != testRows || len(slices.Compact(ids)) != testRows {
		t.Fatalf("%q hold the ids %v", paths, ids)
	}
}

// The second save fails after its part is on disk, as when a process dies at that moment.
func TestWritePartsResumesFromTheStoredState(t *testing.T) {
	for _, hidden := range []bool{false, true} {
		t.Run(strconv.FormatBool(hidden), func(t *testing.T) {
			t.Parallel()
			open, dir := items(t), t.TempDir()
			var stored []byte
			last, err := WriteParts(t.Context(), open(State{}), Parts{Dir: dir, Prefix: "run-a", Hidden: hidden, Save: func(s State) (err error) {
				if stored != nil {
					return errCrash
				}
				stored, err = json.Marshal(s)
				return err
			}}, paced(6))
			var from State
			check(t, json.Unmarshal(stored, &from))
			visible, _ := filepath.Glob(filepath.Join(dir, "run-*"))
			if !errors.Is(err, errCrash) || !slices.Equal(last.Parts, from.Parts) || len(from.Parts) != 1 || len(visible) == 0 != hidden {
				t.Fatalf("got %v, the parts %v, and the files %q", err, last.Parts, visible)
			}

			last, err = WriteParts(t.Context(), open(from), Parts{Dir: dir, Prefix: "run-b", From: from, Hidden: hidden}, asCSV)
			check(t, errors.Join(err, Reveal(dir, last.Parts), Reveal(dir, last.Parts)))
			eachOnce(t, filepath.Join(dir, "[^.]*"))
			if visible, _ = filepath.Glob(filepath.Join(dir, "[^.]*")); last.Rows() != testRows || !last.Checkpoint.Done() || len(visible) != len(last.Parts) {
				t.Errorf("the state has %d rows in %v, and the folder shows %v", last.Rows(), last.Parts, visible)
			}
		})
	}
}

func TestPartsEndAtTheirSize(t *testing.T) {
	t.Parallel()
	out := t.TempDir() + "/parts/"
	target, err := Acquire(out)
	check(t, err)
	defer target.Release()
	opts := paced(2)
	opts.PartSize = 1
	state, err := target.Write(t.Context(), items(t)(State{}), testJob, State{}, opts)
	check(t, err)
	_, err = target.Publish(t.Context(), testJob, state, opts.Encoding)
	check(t, err)
	if eachOnce(t, out+"*"); len(state.Parts) < 2 {
		t.Errorf("the parts are %v", state.Parts)
	}
}

func TestPublishingCanBeRepeated(t *testing.T) {
	for name, pattern := range map[string]string{"a.csv": "", "parts/": "*"} {
		dir := t.TempDir()
		out := dir + "/" + name
		target, err := Acquire(out)
		check(t, err)
		state, err := target.Write(t.Context(), items(t)(State{}), testJob, State{}, asCSV)
		check(t, err)
		_, err = target.Publish(t.Context(), testJob, state, asCSV.Encoding)
		// This is what a crash between the rename and the clean-up leaves.
		check(t, errors.Join(err, target.store(saved{Job: *testJob, State: state, Publishing: true})))
		target.Release()

		target, err = Acquire(out)
		check(t, err)
		state, err = target.Load(testJob)
		check(t, err)
		_, err = target.Publish(t.Context(), testJob, state, asCSV.Encoding)
		check(t, err)
		target.Release()
		eachOnce(t, out+pattern)
		if entries, _ := os.ReadDir(dir); len(entries) != 1 {
			t.Errorf("the folder holds %v", entries)
		}
	}
}

// Each sample's part has a torn row after the bytes that its state names.
func TestEachVersionOfStateResumes(t *testing.T) {
	for version := 1; version <= stateVersion; version++ {
		resumeSample(t, "testdata/version"+strconv.Itoa(version))
	}
}

func TestAnyChangedByteOfStateIsDamage(t *testing.T) {
	sample, err := os.ReadFile("testdata/version2/state.json")
	check(t, err)
	for i := range len(sample) - 1 {
		for _, flip := range []byte{1, 3} { // 3 makes version 2 into version 1
			damaged := slices.Clone(sample)
			damaged[i] ^= flip
			if _, err := decodeState(damaged); err == nil {
				t.Errorf("this opens: %s", damaged)
			}
		}
	}
}

func resumeSample(t *testing.T, sample string) {
	open, out := items(t), filepath.Join(t.TempDir(), "a.csv")
	target, err := Acquire(out)
	check(t, err)
	defer target.Release()
	if *update && !exists(sample) {
		writeSample(t, open(State{}), sample)
	}
	check(t, os.CopyFS(target.work, os.DirFS(sample)))
	state, err := target.Load(testJob)
	if check(t, err); state.Rows() != 120 {
		t.Fatalf("the sample has %d rows", state.Rows())
	}
	state, err = target.Write(t.Context(), open(state), testJob, state, asCSV)
	check(t, err)
	_, err = target.Publish(t.Context(), testJob, state, asCSV.Encoding)
	check(t, err)
	eachOnce(t, out)
}

func writeSample(t *testing.T, cur *splitsql.Cursor, dir string) {
	defer cur.Close()
	text := "id\n"
	for i := 0; i < 120 && cur.Next(); i++ {
		var id string
		check(t, cur.Scan(&id))
		text += id + "\n"
	}
	state := State{Checkpoint: cur.Ack(), Columns: []tabular.Column{{Name: "id", Type: tabular.Int64}}}
	state.Parts = []Part{{Name: "part-00001.csv", Rows: 120, Bytes: int64(len(text))}}
	target := &Target{work: dir}
	check(t, os.MkdirAll(target.in(partsName), folderMode))
	check(t, os.WriteFile(target.in(partsName, state.Parts[0].Name), []byte(text+"12"), fileMode))
	check(t, target.store(saved{Job: *testJob, State: state}))
}
