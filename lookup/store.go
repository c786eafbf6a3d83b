package lookup

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
)

// ErrStateFull says that a batch would take the state in memory past Options.Memory. Nothing was
// changed or forgotten, and retractions still pass.
var ErrStateFull = errors.New("the state is full")

// store holds the entries of a materialized join. Its methods must not run beside each other.
type store interface {
	// update saves all of u or nothing. It may call the functions of u again, and then the last
	// calls count.
	update(ctx context.Context, u update) error
	// rows returns the number of input rows held.
	rows() int64
}

// update is one batch's visit to the store.
type update struct {
	ids []rowID
	// play is given the entries of ids.
	play func([]entry) (edit, error)
	// along adds the caller's own writes to the transaction, after play. It is nil except in ApplyTx.
	along func(*sql.Tx) error
}

type memoryStore struct {
	entries            map[rowID]entry
	held, bytes, limit int64
	// peak is the most entries that the map has had.
	peak int
}

func newMemoryStore(limit int64) *memoryStore {
	return &memoryStore{entries: map[rowID]entry{}, limit: limit}
}

func (m *memoryStore) rows() int64 { return m.held }

func (m *memoryStore) update(_ context.Context, u update) error {
	before := make([]entry, len(u.ids))
	for i, id := range u.ids {
		before[i] = m.entries[id]
	}
	e, err := u.play(before)
	if err != nil {
		return err
	}
	bytes := m.bytes + footprint(e.entries) - footprint(before)
	if bytes > m.limit {
		return fmt.Errorf("%w: it would take %d bytes, and Options.Memory allows %d; raise that, or set Options.State", ErrStateFull, bytes, m.limit)
	}
	for i, id := range u.ids {
		if e.entries[i] == "" {
			delete(m.entries, id)
		} else {
			m.entries[id] = e.entries[i]
		}
	}
	m.bytes, m.held = bytes, m.held+e.added
	m.shrink()
	return nil
}

// shrink moves to a new map once most entries are gone, because a map never gives memory back.
func (m *memoryStore) shrink() {
	if m.peak = max(m.peak, len(m.entries)); len(m.entries) < m.peak/4 {
		m.entries, m.peak = maps.Collect(maps.All(m.entries)), len(m.entries)
	}
}

func footprint(entries []entry) (bytes int64) {
	const slot = 112 // an id and a string header, in a map that has just doubled
	for _, e := range entries {
		if e != "" {
			bytes += slot + int64(len(e))
		}
	}
	return bytes
}
