package cli

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/splitsql/splitsql/internal/testdb"
)

func TestAFullPipeDoesNotHoldOffASignal(t *testing.T) {
	long(t)
	db := testdb.New(t, testdb.SQLite)
	for _, stderrToo := range []bool{false, true} {
		r, w, err := os.Pipe()
		check(t, err)
		defer r.Close()
		cmd := exec.CommandContext(t.Context(), binary(t), "export", "--db", db.URL(), "--query", "SELECT zeroblob(1000000) AS v", "--out", "-")
		if cmd.Stdout = w; stderrToo {
			cmd.Stderr = w
		}
		check(t, cmd.Start())
		check(t, w.Close())
		// The header comes by itself. A byte after it is part of a write that no pipe has room for.
		for range len("v\n\\") {
			_, err = r.Read(make([]byte, 1))
			check(t, err)
		}
		check(t, cmd.Process.Signal(syscall.SIGTERM))
		hung := time.AfterFunc(30*time.Second, func() { _ = cmd.Process.Kill() })
		err = cmd.Wait()
		if hung.Stop(); cmd.ProcessState.ExitCode() != 143 {
			t.Errorf("it ended with %v", err)
		}
	}
}
