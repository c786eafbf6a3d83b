package planner

import (
	"fmt"

	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/session"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// fitsSnapshot refuses a statement that cannot run in the transaction which SnapshotRequired would
// put round it. That is rolled back in the end, and not every server stops a write in it.
func (r *Request) fitsSnapshot(statement *sqltext.Statement) error {
	switch {
	case r.Snapshot != session.Required || r.Spec == nil || !r.Spec.Snapshots.UnstableReads:
	case statement.Writes:
		return fmt.Errorf("%w: the statement may write or lock, and a snapshot's transaction is rolled back; drop SnapshotRequired", fault.ErrNoSnapshot)
	case statement.Isolation != "":
		return fmt.Errorf("%w: the table hint %s reads outside it; drop the hint, or SnapshotRequired", fault.ErrNoSnapshot, statement.Isolation)
	}
	return nil
}

// admitHints looks at the isolation hints of the query, or of a view that it reads.
func (p *planner) admitHints(statement *sqltext.Statement) error {
	if statement.Isolation == "READPAST" && p.req.Window != nil {
		return fault.Misuse("READPAST skips locked rows, which no later window would read; drop the hint")
	}
	p.plan.Unversioned = p.plan.Unversioned || statement.Isolation != ""
	return p.req.fitsSnapshot(statement)
}
