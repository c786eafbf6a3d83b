package lookup

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"
)

// batch is the input of one Apply, with its distinct keys and rows.
type batch struct {
	steps []step
	keys  []*key
	// ids is empty unless the join is materialized.
	ids []rowID

	keysByID map[string]*key
	slots    map[rowID]int
	scratch  []byte
}

// step is a change on its way through the join.
type step struct {
	Change
	// key is nil if there is nothing to look up.
	key *key
	// slot is the place of the row in batch.ids.
	slot int
}

func (s step) found() matches {
	if s.key == nil {
		return ""
	}
	return s.key.found
}

// key is values to look up. Keys that differ in Go are looked up apart, even if the database
// takes them for equal.
type key struct {
	id     string
	values []any
	found  matches
	// asked is when the query that gave found was sent.
	asked time.Time
}

func (j *Join) prepare(changes []Change) (*batch, error) {
	b := &batch{steps: make([]step, len(changes)), keysByID: make(map[string]*key, len(changes))}
	if j.Materialized() {
		b.ids, b.slots = make([]rowID, 0, len(changes)), make(map[rowID]int, len(changes))
	}
	for i, c := range changes {
		var err error
		if b.steps[i], err = j.stepOf(b, c); err != nil {
			return nil, fmt.Errorf("change %d: %w", i, err)
		}
	}
	return b, nil
}

func (j *Join) stepOf(b *batch, c Change) (s step, err error) {
	switch last := slices.Max(j.opts.From); {
	case !c.Kind.valid():
		return s, fmt.Errorf("unknown %v; use Insert, UpdateBefore, UpdateAfter or Delete", c.Kind)
	case j.opts.InsertOnly && c.Kind != Insert:
		return s, fmt.Errorf("%v in a stream that Options.InsertOnly declares insert-only", c.Kind)
	case len(c.Row) <= last:
		return s, fmt.Errorf("the row has %d values, too few for place %d in Options.From", len(c.Row), last)
	}
	s.Change = c
	if j.Materialized() {
		if s.slot, err = b.addRow(c.Row); err != nil || c.Kind.retracts() {
			return s, err
		}
	}
	s.key, err = j.keyOf(b, c.Row)
	return s, err
}

func (b *batch) addRow(row []any) (slot int, err error) {
	b.scratch = b.scratch[:0]
	for i, v := range row {
		if b.scratch, err = appendIdentity(b.scratch, v, 0); err != nil {
			return 0, fmt.Errorf("value %d: %w", i, err)
		}
	}
	id := rowID(sha256.Sum256(b.scratch))
	slot, seen := b.slots[id]
	if !seen {
		slot = len(b.ids)
		b.slots[id], b.ids = slot, append(b.ids, id)
	}
	return slot, nil
}

// keyOf returns nil if no row can match.
func (j *Join) keyOf(b *batch, row []any) (_ *key, err error) {
	values := make([]any, len(j.opts.From))
	b.scratch = b.scratch[:0]
	for i, place := range j.opts.From {
		if b.scratch, err = appendIdentity(b.scratch, row[place], 0); err != nil {
			return nil, fmt.Errorf("value %d: %w", place, err)
		}
		if values[i] = j.table.bindable(i, row[place]); values[i] == nil {
			return nil, nil
		}
	}
	k := b.keysByID[string(b.scratch)]
	if k == nil {
		k = &key{id: string(b.scratch), values: values}
		b.keysByID[k.id], b.keys = k, append(b.keys, k)
	}
	return k, nil
}
