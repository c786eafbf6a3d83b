package incremental

import (
	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/checkpoint"
)

// withAnyColumns returns a checkpoint whose window can be finished after an ALTER TABLE, as long as
// its tables and key are the same. Each part has its own columns, and the run reports a change.
func withAnyColumns(from splitsql.Checkpoint) (loose splitsql.Checkpoint, err error) {
	data, err := from.MarshalJSON()
	if err != nil {
		return loose, err
	}
	state, err := checkpoint.Decode(data)
	if err != nil || state == nil {
		return loose, err
	}
	state.Basis = state.Basis.OfKey("")
	if data, err = state.Encode(); err == nil {
		err = loose.UnmarshalJSON(data)
	}
	return loose, err
}
