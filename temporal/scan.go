package temporal

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
)

// Scan is a query, and what to do with its rows. It is the input of the workflow.
type Scan struct {
	Query string `json:"query"`
	// Args may be whatever database/sql itself converts, uint64, slices of those, and sql.NamedArg.
	// They reach the workers with no loss: an integer as int64, a driver.Valuer as its value.
	Args []any `json:"-"`

	// Handler is the name under which the workers have registered the handler.
	Handler string `json:"handler"`
	// Params is for the handler's own use.
	Params json.RawMessage `json:"params,omitempty"`

	// Parts is the most parts. 0 is 64, fewer for a small result, and one for each million rows of a large one.
	Parts int `json:"parts,omitempty"`
	// InFlight is the most parts that run or wait for a worker at once. 0 is 8, and the most is 500.
	InFlight int `json:"inFlight,omitempty"`

	// Key, Workers, ChunkRows and MustSplit, if set, replace those of the workers' splitsql.Options.
	// Workers counts the connections of one part.
	Key       []string `json:"key,omitempty"`
	Workers   int      `json:"workers,omitempty"`
	ChunkRows int      `json:"chunkRows,omitempty"`
	MustSplit bool     `json:"mustSplit,omitempty"`

	// earlier is set in a run that continues another.
	earlier *ledger
}

// formatVersion covers every payload of a scan, since each activity's input holds the Scan.
const formatVersion = 1

// scanFields is Scan without its methods.
type scanFields Scan

type storedScan struct {
	Version int `json:"version"`
	scanFields
	Args    []argument `json:"args,omitempty"`
	Earlier *ledger    `json:"earlier,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (s Scan) MarshalJSON() ([]byte, error) {
	if !utf8.ValidString(s.Query) {
		return nil, errors.New("Scan.Query is not valid UTF-8; pass binary values as arguments")
	}
	stored := storedScan{Version: formatVersion, scanFields: scanFields(s), Earlier: s.earlier}
	for i, v := range s.Args {
		a, err := encodeArgument(v)
		if err != nil {
			return nil, fmt.Errorf("Scan.Args[%d]: %w", i, err)
		}
		stored.Args = append(stored.Args, a)
	}
	return json.Marshal(stored)
}

// UnmarshalJSON implements json.Unmarshaler. It refuses a scan from a newer release.
func (s *Scan) UnmarshalJSON(data []byte) error {
	var stored storedScan
	err := json.Unmarshal(data, &stored)
	if stored.Version > formatVersion {
		return fmt.Errorf("the scan has version %d, and this release reads up to version %d; upgrade the workers", stored.Version, formatVersion)
	} else if err != nil {
		return err
	}
	scan := Scan(stored.scanFields)
	scan.earlier = stored.Earlier
	for _, a := range stored.Args {
		scan.Args = append(scan.Args, a.decode())
	}
	*s = scan
	return nil
}

// inFlight returns the most parts that run at once, for a scan of the size that check gives.
func (s Scan) inFlight(size int) int { return min(cmp.Or(s.InFlight, usualInFlight), inputBytes/size) }

// heartbeatBytes returns the most that the position in one part's heartbeat may take.
func (s Scan) heartbeatBytes() (int, error) {
	size, err := s.check()
	if err != nil {
		return 0, err
	}
	return pendingBytes/min(s.inFlight(size), cmp.Or(s.Parts, pageParts)) - activityBytes, nil
}

// check returns the size of a sound scan as a payload.
func (s Scan) check() (size int, err error) {
	data, err := s.MarshalJSON()
	switch {
	case err != nil:
	case s.Handler == "":
		err = errors.New("Scan.Handler is empty; name a handler that the workers have registered")
	case min(s.Parts, s.InFlight, s.Workers, s.ChunkRows) < 0:
		err = errors.New("Scan.Parts, InFlight, Workers and ChunkRows must not be negative")
	case s.InFlight > pageParts:
		err = fmt.Errorf("Scan.InFlight is %d, and the most is %d", s.InFlight, pageParts)
	case len(data) > largestScan:
		err = fmt.Errorf("the query and its arguments take %d bytes, and the most is %d", len(data), largestScan)
	}
	return len(data), err
}
