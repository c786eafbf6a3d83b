package splitsql

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/splitsql/splitsql/internal/checkpoint"
)

func TestZeroCheckpointIsNull(t *testing.T) {
	data, _ := json.Marshal(Checkpoint{})
	value, _ := Checkpoint{}.Value()
	fromJSON, fromSQL := Checkpoint{&checkpoint.State{}}, Checkpoint{&checkpoint.State{}}
	err := errors.Join(fromJSON.UnmarshalJSON(data), fromSQL.Scan(value))
	if string(data) != "null" || value != nil || err != nil || fromJSON != (Checkpoint{}) || fromSQL != (Checkpoint{}) || fromSQL.Done() {
		t.Errorf("%s, %v, %v", data, value, err)
	}
}
