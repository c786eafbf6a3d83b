package lookup

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
)

// Join is a lookup join. It is safe for concurrent use, and holds no connection between calls.
type Join struct {
	opts  Options
	table *table
	cache *cache
	// state holds no entries unless the join is materialized.
	state        store
	materialized bool
	// turn is held while state is read and written. Unlike a mutex, the wait for it can be cancelled.
	turn          chan struct{}
	rows, unknown atomic.Int64
}

// Stats counts what the calls of Apply and ApplyTx that succeeded have done. It is zero unless the join is
// materialized.
type Stats struct {
	// Rows is the input rows in the state: those added and not yet retracted, in earlier runs too.
	Rows int64
	// UnknownRetractions is the retractions since New that were dropped because the state did not
	// hold their row.
	UnknownRetractions int64
}

// New checks opts against the catalog of db, and opens the state.
func New(ctx context.Context, db *sql.DB, opts Options) (*Join, error) {
	j, err := open(ctx, db, opts)
	if err != nil {
		return nil, fmt.Errorf("lookup: %w", err)
	}
	return j, nil
}

func open(ctx context.Context, db *sql.DB, opts Options) (*Join, error) {
	if db == nil {
		return nil, errors.New("the *sql.DB is nil")
	}
	if err := opts.validate(); err != nil {
		return nil, err
	}
	opts = opts.withDefaults()
	t, err := openTable(ctx, db, opts)
	if err != nil {
		return nil, err
	}
	j := &Join{opts: opts, table: t, cache: newCache(opts.CacheSize, opts.CacheTTL), turn: make(chan struct{}, 1)}
	j.materialized, j.state = opts.materializes(t.onPrimaryKey()), newMemoryStore(opts.Memory)
	if opts.State != nil {
		// A join that needs no state opens it too, so that it cannot pass over one that holds rows.
		if j.state, err = openSQLStore(ctx, t, opts, j.materialized); err != nil {
			return nil, fmt.Errorf("open the state %q: %w", opts.StateName, err)
		}
	}
	j.rows.Store(j.state.rows())
	return j, nil
}

// Materialized reports whether the join retracts from its state and not from the table.
func (j *Join) Materialized() bool { return j.materialized }

// Stats returns the counts so far.
func (j *Join) Stats() Stats {
	return Stats{Rows: j.rows.Load(), UnknownRetractions: j.unknown.Load()}
}

// Apply joins changes to the table. Each gives one change of the same Kind for every match, in the
// order of the input. A key matches what "WHERE column = ?" would find, so NULL matches nothing.
//
// A materialized join answers a retraction with what it emitted for the oldest equal row that it
// holds. Rows are equal if their values agree in Go type and content. If it holds none it emits
// nothing, and counts that in Stats.
//
// If Apply fails it has changed nothing, and the same changes may be applied again. It keeps no
// reference to its input or output. Concurrent calls take effect one at a time, in any order.
func (j *Join) Apply(ctx context.Context, changes []Change) ([]Change, error) {
	out, err := j.apply(ctx, changes, nil)
	if err != nil {
		return nil, fmt.Errorf("lookup: %w", err)
	}
	return out, nil
}

// ApplyTx is Apply that gives the output to write, inside the transaction on Options.State that
// saves the batch. So the state, the output and a checkpoint of the input are committed together
// or not at all. It calls write even if there are no changes, or the join is not materialized.
//
// write must return any error of tx. It must not end tx, call the Join, or have effects outside tx:
// after a transient fault, also one of its own, it is called again in a new transaction.
//
// If ApplyTx fails it has changed nothing, unless the error says that a commit went unconfirmed.
// After that, as after a crash, call New and then read the checkpoint. In that order, a late commit
// of the old Join is either seen or makes the new one fail, so no batch counts twice.
func (j *Join) ApplyTx(ctx context.Context, changes []Change, write func(tx *sql.Tx, out []Change) error) error {
	switch {
	case j.opts.State == nil:
		return errors.New("lookup: ApplyTx has no database for its transaction; set Options.State and StateName")
	case write == nil:
		return errors.New("lookup: the function given to ApplyTx is nil; use Apply")
	}
	if _, err := j.apply(ctx, changes, write); err != nil {
		return fmt.Errorf("lookup: %w", err)
	}
	return nil
}

// apply takes a nil write for Apply.
func (j *Join) apply(ctx context.Context, changes []Change, write func(*sql.Tx, []Change) error) ([]Change, error) {
	if err := ctx.Err(); err != nil || len(changes) == 0 && write == nil {
		return nil, err
	}
	b, err := j.prepare(changes)
	if err != nil {
		return nil, err
	}
	// The table is read before the state is locked, so that one connection can serve both.
	missing := j.cache.fill(b.keys)
	if err := j.table.fetch(ctx, missing); err != nil {
		return nil, fmt.Errorf("read %s: %w", j.opts.Table, err)
	}
	var out []Change
	if j.materialized || write != nil {
		out, err = j.record(ctx, b, write)
	} else {
		out, err = j.emit(b.steps, lookedUp)
	}
	if err == nil {
		j.cache.add(missing)
	}
	return out, err
}

// lookedUp answers a step of a join that is not materialized.
func lookedUp(s step) (matches, bool) { return s.found(), true }

// record emits the batch and saves its effect on the state, or does neither.
func (j *Join) record(ctx context.Context, b *batch, write func(*sql.Tx, []Change) error) ([]Change, error) {
	select {
	case j.turn <- struct{}{}:
		defer func() { <-j.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	var out []Change
	var l *ledger
	u := update{ids: b.ids, play: func(before []entry) (_ edit, err error) {
		if l, err = newLedger(before); err != nil {
			return edit{}, err
		}
		answer := lookedUp
		if j.materialized {
			answer = l.take
		}
		if out, err = j.emit(b.steps, answer); err != nil {
			return edit{}, err
		}
		return l.edit(), ctx.Err()
	}}
	doing := "update the state"
	if write != nil {
		u.along, doing = func(tx *sql.Tx) error { return write(tx, out) }, "commit the batch"
	}
	if err := j.state.update(ctx, u); err != nil {
		return nil, fmt.Errorf("%s: %w", doing, err)
	}
	j.rows.Store(j.state.rows())
	j.unknown.Add(l.unknown)
	return out, nil
}

// emit builds the output. answer gives the matches of each step in turn, or false to drop it.
func (j *Join) emit(steps []step, answer func(step) (matches, bool)) ([]Change, error) {
	out := make([]Change, 0, len(steps))
	for _, s := range steps {
		found, ok := answer(s)
		if ok && found == "" && j.opts.Left {
			out = append(out, j.widen(s.Change))
		}
		for r := (reader{rest: string(found)}); r.more(); {
			c := j.widen(s.Change)
			if err := r.row(c.Row[len(s.Row):]); err != nil {
				return nil, err
			}
			out = append(out, c)
		}
	}
	return out, nil
}

// widen copies c, with nils for the table's columns. Bytes are copied too, since readers of
// streams reuse their buffers.
func (j *Join) widen(c Change) Change {
	row := make([]any, len(c.Row)+len(j.table.Columns))
	for i, v := range c.Row {
		switch b := v.(type) {
		case []byte:
			v = bytes.Clone(b)
		case sql.RawBytes:
			v = slices.Clone(b)
		}
		row[i] = v
	}
	return Change{Kind: c.Kind, Row: row}
}
