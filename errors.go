package splitsql

import "github.com/splitsql/splitsql/internal/fault"

// These errors come wrapped with their cause; test for them with errors.Is. A driver's own error
// is always reachable with errors.As.
var (
	// ErrUnsplittable says that a query had to be split, and cannot be.
	ErrUnsplittable = fault.ErrUnsplittable
	// ErrNoSnapshot says that the rows had to come from one snapshot, and cannot.
	ErrNoSnapshot = fault.ErrNoSnapshot
	// ErrCheckpointMismatch says that a checkpoint is of another query, arguments, key or guarantee,
	// or that its table has been replaced or altered.
	ErrCheckpointMismatch = fault.ErrCheckpointMismatch
	// ErrCheckpointInvalid says that a checkpoint is damaged, too large, or of a newer version.
	ErrCheckpointInvalid = fault.ErrCheckpointInvalid
	// ErrResultChanged says that a table was replaced or altered during the scan, or that the rows to be
	// skipped under ExactlyOnce are no longer those that were handled. In the second case the checkpoint
	// can still be resumed under either other guarantee.
	ErrResultChanged = fault.ErrResultChanged
)
