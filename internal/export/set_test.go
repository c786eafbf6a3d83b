package export

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/tabular"
	"github.com/splitsql/splitsql/sqltest"
)

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestManifestKeepsItsFormat(t *testing.T) {
	const sample = "testdata/manifest-v1.json"
	m, err := readManifest(sample)
	noError(t, err)
	again := filepath.Join(t.TempDir(), manifestName)
	noError(t, m.write(again))
	want, _ := os.ReadFile(sample)
	if got, _ := os.ReadFile(again); !bytes.Equal(got, want) {
		t.Errorf("the sample is written as:\n%s", got)
	}
}

// A crash may come between any two of the renames that publish into a folder which exists.
func TestPublishingASetGoesOnAfterACrash(t *testing.T) {
	db, err := sqltest.Open(sqltest.Table{Name: "t", Columns: []string{"id"}, Rows: [][]any{{1}, {2}}}, splitsql.Options{})
	noError(t, err)
	defer db.Close()
	opts := Options{Driver: tabular.Driver{Column: tabular.TypeNames{}.Column}, Encoding: tabular.Encoding{Format: tabular.CSV}}
	job, moves := NewJob("db", "tables", nil, opts.Encoding), []string{"a", "b", manifestName}
	for moved := range len(moves) + 1 {
		out := t.TempDir() + "/"
		open := func() (*Target, *Set) {
			target, err := Acquire(out)
			noError(t, err)
			set, err := target.OpenSet(job)
			noError(t, err)
			return target, set
		}
		target, set := open()
		members, err := set.Members([]Table{{"a", "a"}, {"b", "b"}, {"dropped", "dropped"}})
		noError(t, err)
		noError(t, set.Begin())
		for _, m := range members {
			noError(t, m.Load(job))
			cur, err := db.ParallelQuery(t.Context(), "SELECT id FROM t")
			noError(t, err)
			noError(t, m.Write(t.Context(), cur, opts))
		}
		noError(t, set.Complete(members[:2], false))
		for _, name := range moves[:moved] {
			noError(t, os.Rename(filepath.Join(target.parts, name), out+name))
		}
		target.Release()

		target, set = open()
		manifest, err := set.Publish(opts.Encoding)
		noError(t, err)
		target.Release()
		all, _ := os.ReadDir(out)
		parts, _ := filepath.Glob(out + "*/part-00001.csv")
		if rows, _ := manifest.Totals(); !set.Written || rows != 4 || len(parts) != 2 || len(all) != len(moves) {
			t.Errorf("after %d moves: %d rows, and the folder holds %v with %v", moved, rows, all, parts)
		}
	}
}
