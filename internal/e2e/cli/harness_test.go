package cli

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
)

var binaryDir string

func TestMain(m *testing.M) {
	var err error
	if binaryDir, err = os.MkdirTemp("", "splitsql-cli-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaryDir)
	m.Run()
}

var build = sync.OnceValues(func() (string, error) {
	path := filepath.Join(binaryDir, "splitsql")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", path, "../../../cmd/splitsql").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the command: %w\n%s", err, out)
	}
	return path, nil
})

func binary(tb testing.TB) string {
	tb.Helper()
	path, err := build()
	check(tb, err)
	return path
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func long(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("takes seconds")
	}
}

// process is a run of a program. Its output and code may be read once wait has returned.
type process struct {
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
	code           int
	done           chan struct{}
}

func startProgram(tb testing.TB, program string, args ...string) *process {
	tb.Helper()
	return startWith(tb, nil, program, args...)
}

// startWith adds to the environment, whose home folder is not the user's.
func startWith(tb testing.TB, env []string, program string, args ...string) *process {
	tb.Helper()
	p := &process{cmd: exec.CommandContext(tb.Context(), program, args...), done: make(chan struct{})}
	// A zone far from UTC shows any value that depends on the client's.
	p.cmd.Env = slices.Concat(os.Environ(), []string{"SPLITSQL_DB=", "TZ=Asia/Kathmandu", "HOME=" + binaryDir}, env)
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	check(tb, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait()
		p.code = p.cmd.ProcessState.ExitCode()
		close(p.done)
	}()
	tb.Cleanup(func() { p.wait() })
	return p
}

func start(tb testing.TB, args ...string) *process {
	tb.Helper()
	return startProgram(tb, binary(tb), args...)
}

func (p *process) wait() *process {
	<-p.done
	return p
}

// succeeds waits for exit code 0, and returns standard output.
func (p *process) succeeds(tb testing.TB) string {
	tb.Helper()
	if p.wait().code != 0 {
		tb.Fatalf("%q: exit code %d: %s", p.cmd.Args[1:], p.code, &p.stderr)
	}
	return p.stdout.String()
}

// fails waits for an exit code, and a last line that holds text.
func (p *process) fails(tb testing.TB, code int, text string) {
	tb.Helper()
	lines := strings.Split(strings.TrimSpace(p.wait().stderr.String()), "\n")
	if last := lines[len(lines)-1]; p.code != code || !strings.HasPrefix(last, "splitsql: ") || !strings.Contains(last, text) {
		tb.Fatalf("%q: exit code %d: %s\nwant code %d and %q", p.cmd.Args[1:], p.code, &p.stderr, code, text)
	}
}

// until polls until ready, and reports false if the process ends first.
func (p *process) until(ready func() bool) bool {
	for !ready() {
		select {
		case <-p.done:
			return false
		case <-time.After(2 * time.Millisecond):
		}
	}
	return true
}

// workFolder is where a new output is staged.
func workFolder(out string) string {
	out = filepath.Clean(out)
	return filepath.Join(filepath.Dir(out), "."+filepath.Base(out)+".splitsql")
}

// savedRows returns the number of rows in the saved state of out.
func savedRows(out string) (rows int) {
	var state struct{ Parts []struct{ Rows int } }
	data, _ := os.ReadFile(filepath.Join(workFolder(out), "state.json"))
	_ = json.Unmarshal(data, &state)
	for _, p := range state.Parts {
		rows += p.Rows
	}
	return rows
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func readFile(tb testing.TB, path string) string {
	tb.Helper()
	data, err := os.ReadFile(path)
	check(tb, err)
	return string(data)
}

func readAll(tb testing.TB, r io.Reader) string {
	tb.Helper()
	data, err := io.ReadAll(r)
	check(tb, err)
	return string(data)
}

func names(tb testing.TB, dir string) (all []string) {
	tb.Helper()
	entries, err := os.ReadDir(dir)
	check(tb, err)
	for _, e := range entries {
		all = append(all, e.Name())
	}
	return all
}

// readIDs returns the first column, id, of a file or of all files in a folder.
func readIDs(t *testing.T, path string) (ids []int) {
	t.Helper()
	if strings.HasSuffix(path, "/") {
		for _, name := range names(t, path) {
			ids = append(ids, readIDs(t, path+name)...)
		}
		return ids
	}
	file, err := os.Open(path)
	check(t, err)
	defer file.Close()
	var r io.Reader = file
	name := strings.ToLower(filepath.Base(path))
	switch filepath.Ext(name) {
	case ".gz":
		r, err = gzip.NewReader(r)
	case ".zst":
		r, err = zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
	}
	check(t, err)
	type row struct {
		ID int `parquet:"id,optional"`
	}
	switch {
	case strings.HasSuffix(name, ".parquet"):
		rows, err := parquet.ReadFile[row](path)
		check(t, err)
		for _, r := range rows {
			ids = append(ids, r.ID)
		}
	case strings.Contains(name, ".jsonl"):
		for _, line := range strings.FieldsFunc(readAll(t, r), func(c rune) bool { return c == '\n' }) {
			var next row
			check(t, json.Unmarshal([]byte(line), &next))
			ids = append(ids, next.ID)
		}
	default:
		records, err := csv.NewReader(r).ReadAll()
		if err != nil || len(records) == 0 || records[0][0] != "id" {
			t.Fatalf("%s has no header, or %v", path, err)
		}
		for _, record := range records[1:] {
			id, err := strconv.Atoi(record[0])
			check(t, err)
			ids = append(ids, id)
		}
	}
	return ids
}

// inSequence requires the ids 1 to n, in that order.
func inSequence(t *testing.T, ids []int, n int) {
	t.Helper()
	for i, id := range ids {
		if id != i+1 {
			t.Fatalf("row %d of %d has the id %d; want 1 to %d", i+1, len(ids), id, n)
		}
	}
	if len(ids) != n {
		t.Fatalf("got %d rows, want %d", len(ids), n)
	}
}

// eachOnce requires the ids 1 to n, in any order.
func eachOnce(t *testing.T, ids []int, n int) {
	t.Helper()
	inSequence(t, slices.Sorted(slices.Values(ids)), n)
}

func sameText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
