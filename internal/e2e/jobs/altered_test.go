package jobs_test

import (
	"syscall"
	"testing"
)

func TestAStoppedRunIsFinishedAfterAlterTable(t *testing.T) {
	t.Parallel()
	u, db := newExport(t, 20000)
	stop(t, u.startSlowly(), syscall.SIGTERM)
	db.Exec(t, "ALTER TABLE items ADD COLUMN extra int")
	u.job("run", "j", "--quiet")
	runs := u.history()
	equal(t, "rows of both runs", runs[0].Rows+runs[1].Rows, int64(20000))
}
