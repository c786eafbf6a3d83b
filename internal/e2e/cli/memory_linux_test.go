package cli

import (
	endian "encoding/binary"
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/splitsql/splitsql/internal/testdb"
)

var highWater = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peak waits for p to succeed, and returns its greatest resident size in MiB. It asks /proc, since
// the figure from wait also covers the time before exec, when the process was a copy of the test.
func peak(tb testing.TB, p *process) (mib float64) {
	p.until(func() bool {
		status, _ := os.ReadFile("/proc/" + strconv.Itoa(p.cmd.Process.Pid) + "/status")
		if m := highWater.FindSubmatch(status); m != nil {
			kib, _ := strconv.Atoi(string(m[1]))
			mib = float64(kib) / 1024
		}
		return false
	})
	p.succeeds(tb)
	return mib
}

func TestMemoryIsBounded(t *testing.T) {
	long(t)
	db := testdb.New(t, testdb.Postgres)
	db.Numbered(t, "items", 100_000)
	// 400 MB of rows.
	p := start(t, "export", "--db", db.URL(), "--query", "SELECT id, repeat('x', 4000) FROM items", "--must-split", "--out", os.DevNull)
	if mib := peak(t, p); mib == 0 || mib > 256 {
		t.Errorf("the peak was %.0f MiB", mib)
	}
}

func TestLongValuesInParquet(t *testing.T) {
	long(t)
	db := testdb.New(t, testdb.Postgres)
	db.Numbered(t, "items", 200)
	out := t.TempDir() + "/a.parquet"
	mib := peak(t, start(t, "export", "--db", db.URL(), "--query", "SELECT id, repeat(md5(note), 32768) FROM items", "--out", out))
	data := readFile(t, out)
	footer := endian.LittleEndian.Uint32([]byte(data[len(data)-8:]))
	if mib == 0 || mib > 256 || footer > 64<<10 {
		t.Errorf("the peak was %.0f MiB, and the footer has %d bytes", mib, footer)
	}
}
