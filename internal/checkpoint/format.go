package checkpoint

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"

	"github.com/splitsql/splitsql/internal/fault"
)

// The stored format is described in docs/checkpoints.md. A change to State, or to what it holds, needs
// a new version, and every older one must still open.
const (
	formatVersion = 2
	largestFormat = 16 << 20
)

// envelope keeps the state out of the reach of stores that reorder JSON or round its numbers.
type envelope struct {
	Version int `json:"version"`
	// Data is the state as JSON and then its CRC-32, in base64.
	Data string `json:"data"`
}

var base64Text = base64.RawURLEncoding.Strict()

// version is the oldest that can hold the state, so that an older release reads what it can.
func (s *State) version() int {
	if reflect.ValueOf(s.Since2).IsZero() && !s.Key.needsVersion2() {
		return 1
	}
	return formatVersion
}

// Encode returns the stored form, which is JSON.
func (s *State) Encode() ([]byte, error) {
	if s == nil {
		return []byte("null"), nil
	}
	body, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	body = binary.BigEndian.AppendUint32(body, crc32.ChecksumIEEE(body))
	data, err := json.Marshal(envelope{Version: s.version(), Data: base64Text.EncodeToString(body)})
	if len(data) > largestFormat {
		return nil, fmt.Errorf("%w: its keys take more than 16 MiB", fault.ErrCheckpointInvalid)
	}
	return data, err
}

// Decode is the inverse of Encode. Its error is fault.ErrCheckpointInvalid.
func Decode(data []byte) (*State, error) {
	s, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", fault.ErrCheckpointInvalid, err)
	}
	return s, nil
}

func decode(data []byte) (*State, error) {
	if len(data) > largestFormat {
		return nil, errors.New("it is larger than 16 MiB")
	}
	if string(bytes.TrimSpace(data)) == "null" {
		return nil, nil
	}
	var outer struct {
		Version int
		Data    json.RawMessage
	}
	var encoded string
	switch err := json.Unmarshal(data, &outer); {
	case err != nil || outer.Version < 1:
		return nil, errors.New("it is not a checkpoint, or was cut short")
	case outer.Version > formatVersion:
		return nil, fmt.Errorf("it has version %d, and this release reads up to version %d; upgrade splitsql", outer.Version, formatVersion)
	case json.Unmarshal(outer.Data, &encoded) != nil:
		return nil, errors.New("it has no data")
	}
	body, err := base64Text.DecodeString(encoded)
	n := len(body) - crc32.Size
	if err != nil || n < 0 || binary.BigEndian.Uint32(body[n:]) != crc32.ChecksumIEEE(body[:n]) {
		return nil, errors.New("it is damaged")
	}
	s := &State{}
	if err := json.Unmarshal(body[:n], s); err != nil || !s.consistent() {
		return nil, errors.New("its parts do not fit together")
	}
	return s, nil
}

// consistent checks all that the engine takes for granted.
func (s *State) consistent() bool {
	if !s.Guarantee.Valid() || s.Strategy < Single || s.Strategy > BySplits || s.Next < 0 || s.Most < 0 ||
		s.Strategy == Single && len(s.Spans) > 1 || s.Strategy == ByPage && s.Pages == nil ||
		s.Key.isBroken() || slices.ContainsFunc(s.Arms, (*Key).isBroken) || s.Arms != nil && (s.Strategy != ByKey || s.Key != nil || s.Follow != nil) ||
		s.Strategy == ByKey && s.Key == nil && len(s.Arms) == 0 && (s.Follow == nil || len(s.Spans) > 0) {
		return false
	}
	if f := s.Follow; f != nil && (s.Strategy != ByKey || len(f.Low) > 1 || len(f.High) > 1 || !f.Low.isKey() || !f.High.isKey()) {
		return false
	}
	for _, span := range s.Spans {
		if span.ID < 0 || span.Rows < 0 || span.Set < 0 || span.Arm < 0 || span.Arm >= max(len(s.Arms), 1) ||
			!span.After.isKey() || !span.Through.isKey() || !s.fits(span) {
			return false
		}
	}
	return true
}

// needsVersion2 is true of a key whose bounds or order a reader of version 1 would misread.
func (k *Key) needsVersion2() bool {
	return k != nil && (k.Numbered || k.AllTies || k.Traced || slices.ContainsFunc(k.Columns, func(c Column) bool { return c.Collate != "" || c.OtherNulls }))
}

func (k *Key) isBroken() bool { return k != nil && (k.Source < 0 || len(k.Columns) == 0) }

func (s *State) fits(span Span) bool {
	switch s.Strategy {
	case ByKey:
		if key := s.KeyOf(span); key != nil {
			return len(span.Through) > 0 && max(len(span.After), len(span.Through)) <= len(key.Columns)
		}
	case ByPage:
		if len(span.After) != 1 || len(span.Through) != 1 {
			return false
		}
		after, through := span.Pages()
		return -1 <= after && after < through && through < 1<<32
	case BySplits:
		return span.After == nil && span.Through == nil && span.ID < s.Next
	}
	return span.After == nil && span.Through == nil
}
