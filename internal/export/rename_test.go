package export

import (
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestRenameOutwaitsAnOpenFileOnWindows(t *testing.T) {
	for _, c := range []struct {
		system          string
		failures, tries int
		says            string
	}{
		{"windows", 3, 4, ""},
		{"windows", 99, 20, "close any program"},
		{"linux", 3, 1, "rename a b"},
	} {
		tries := 0
		err := renameWhenFree(func() error {
			if tries++; tries > c.failures {
				return nil
			}
			return &os.LinkError{Op: "rename", Old: "a", New: "b", Err: syscall.Errno(32)}
		}, c.system, 0)
		if tries != c.tries || (err == nil) != (c.says == "") || err != nil && !strings.Contains(err.Error(), c.says) {
			t.Errorf("%+v: %d tries, %v", c, tries, err)
		}
	}
}
