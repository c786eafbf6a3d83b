package temporal

import (
	"encoding/json"
	"fmt"

	"github.com/splitsql/splitsql"
)

// Part is one attempt to read one part of a scan.
type Part struct {
	Job Job
	// Number counts the parts from 0, in the order of the key.
	Number int

	attempt *attempt
	rows    *splitsql.Cursor
	// from is where this attempt began.
	from position
}

// Restore decodes into state what was saved with the checkpoint that this attempt continues. If there
// is none, it leaves state as it is. Heartbeats are sent at intervals, so this may be older than the
// last call of Save: whatever any saved state names must stay valid until the scan ends.
func (p *Part) Restore(state any) error {
	if p.from.State == nil {
		return nil
	}
	return json.Unmarshal(p.from.State, state)
}

// Save records that all rows before a checkpoint of the part's cursor have had their lasting effect,
// and that state, which must encode as at most 512 KiB of JSON, describes just those rows. Call it
// from the function of OnCheckpoint, or with the result of Ack. It gives an error once the attempt
// is known to be cancelled or replaced.
//
// The heartbeats of the parts in flight share 5 MiB. A state that outgrows its share still reaches
// Handler.Accept, but a retry continues from the last one that did not.
func (p *Part) Save(at splitsql.Checkpoint, state any) error {
	return p.save(at, p.rows.Progress().Rows, state)
}

// save is Save, after this attempt has handled that many rows.
func (p *Part) save(at splitsql.Checkpoint, handled int64, state any) (err error) {
	reached := position{Checkpoint: at, Rows: p.from.Rows + handled}
	if state != nil {
		if reached.State, err = json.Marshal(state); err != nil {
			return permanent(fmt.Errorf("saving the state of part %d: %w", p.Number, err))
		}
	}
	if len(reached.State) > largestState {
		return permanent(fmt.Errorf("the state of part %d takes %d bytes, and the most is %d; use more parts", p.Number, len(reached.State), largestState))
	}
	return p.attempt.advance(reached)
}
