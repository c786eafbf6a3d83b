package splitsql

import (
	"database/sql/driver"
	"fmt"

	"github.com/splitsql/splitsql/internal/checkpoint"
)

// Checkpoint is the work that remains of a cursor. Its zero value, like SQL NULL and JSON null, is
// the start. It is opaque and immutable, and encodes deterministically, as JSON text.
//
// It holds a fingerprint of the query and its arguments, and values of the key. It holds no SQL and
// no credentials. Its size follows the number of workers, not the size of the table.
type Checkpoint struct {
	state *checkpoint.State
}

// Done reports whether nothing remains. For Follow, that is of the last window.
func (c Checkpoint) Done() bool { return c.state.Done() }

// Offsets returns the rows handled of each split that was begun and not finished, by its id. For
// QuerySplits that is Split.ID; a chunk has its number, and a query that is not split has "0".
func (c Checkpoint) Offsets() map[string]int64 { return c.state.Offsets() }

// Watermark returns the value up to which Follow has delivered everything, or nil. It has the type
// that the driver gives the column, with a time in UTC and text as a string.
func (c Checkpoint) Watermark() any { return c.state.Watermark() }

// MarshalJSON implements json.Marshaler.
func (c Checkpoint) MarshalJSON() ([]byte, error) { return c.state.Encode() }

// UnmarshalJSON implements json.Unmarshaler. If it gives ErrCheckpointInvalid, c is unchanged.
func (c *Checkpoint) UnmarshalJSON(data []byte) error {
	state, err := checkpoint.Decode(data)
	if err == nil {
		c.state = state
	}
	return err
}

// Value implements driver.Valuer. It gives the JSON as a string, and NULL for the zero Checkpoint.
func (c Checkpoint) Value() (driver.Value, error) {
	if c.state == nil {
		return nil, nil
	}
	data, err := c.state.Encode()
	return string(data), err
}

// Scan implements sql.Scanner, for a text, binary or JSON column.
func (c *Checkpoint) Scan(src any) error {
	switch src := src.(type) {
	case nil:
		c.state = nil
		return nil
	case string:
		return c.UnmarshalJSON([]byte(src))
	case []byte:
		return c.UnmarshalJSON(src)
	}
	return fmt.Errorf("%w: it is stored as text, not as %T", ErrCheckpointInvalid, src)
}
