package splitsql

import (
	"context"
	"fmt"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/paging"
)

// Partition cuts a query by key into at most n checkpoints of like size, which together cover it
// once. Each can be given to Resume in another process. A query that cannot be split by key gives
// one. The parts share no snapshot.
//
// To find even bounds it passes over the key's index twice.
func (db *DB) Partition(ctx context.Context, n int, query string, args ...any) ([]Checkpoint, error) {
	r, err := db.newRequest(ctx, query, args)
	switch {
	case err != nil:
		return nil, err
	case n < 1:
		return nil, misuse("Partition was asked for %d parts; ask for 1 or more", n)
	case r.Snapshot == SnapshotRequired:
		return nil, fmt.Errorf("%w: the parts of Partition are read separately; drop SnapshotRequired", ErrNoSnapshot)
	}
	r.Snapshot, r.keyed, r.ChunkRows = SnapshotOff, true, 1
	pager := paging.From(ctx)
	if err := r.continuePaging(pager.Rest); err != nil {
		return nil, err
	}
	p, err := r.makePlan(ctx)
	if err != nil {
		return nil, err
	}
	p.sessions.closeAll()

	p.work.identity, p.work.Guarantee = r.identity(), r.Guarantee
	by, keyed := p.strategy.(*byKey)
	switch {
	case p.statement.Writes:
		return nil, errResumedWrite
	case !keyed || p.plan.Strategy != ByKey:
		return []Checkpoint{{&state{identity: r.identity(), Guarantee: r.Guarantee, Spans: []span{{}}}}}, nil
	case len(p.work.Spans) == 0:
		return []Checkpoint{{&p.work}}, nil
	}
	var parts []Checkpoint
	err = r.retrier(nil).do(ctx, func() (err error) {
		parts, err = p.divide(ctx, by, n, pager)
		return err
	})
	return parts, err
}

// continuePaging narrows the request to what earlier pages have left, if there were any.
func (r *request) continuePaging(rest *paging.Rest) error {
	if rest == nil {
		return nil
	}
	var from Checkpoint
	if err := from.UnmarshalJSON(rest.Checkpoint); err != nil {
		return err
	}
	return r.resume(from)
}

func (p *planner) divide(ctx context.Context, by *byKey, n int, pager *paging.Pager) ([]Checkpoint, error) {
	opened, err := p.sessions.open(ctx)
	if err != nil {
		return nil, err
	}
	defer p.sessions.closeAll()
	var rows int64
	if pager.Rest != nil {
		rows, n = pager.Rest.Rows, pager.Rest.Parts
	} else if err := dialect.ScanRow(ctx, opened, by.scan.Count(0), &rows); err != nil {
		return nil, err
	} else if pager.FewestRows > 0 {
		n = int(min(int64(n), max(1, rows/pager.FewestRows)))
	}
	var parts []Checkpoint
	for rest, bytes := p.work.Spans[0], 0; !rest.isEmpty(); {
		// The rest takes about as many bytes as the part that is cut from it.
		encoded, err := p.only(rest).MarshalJSON()
		if err != nil {
			return nil, err
		} else if pager.Full(len(parts), bytes) {
			pager.Rest = &paging.Rest{Checkpoint: encoded, Rows: rows, Parts: n - len(parts)}
			return parts, nil
		}
		part := rest
		if left := int64(n - len(parts)); left > 1 {
			size := max(1, (rows+left-1)/left)
			end, err := by.cut(ctx, opened, rest, size)
			if err != nil {
				return nil, err
			}
			part.Through, rows = end.through, rows-size
		}
		parts, rest.After, bytes = append(parts, p.only(part)), part.Through, bytes+len(encoded)
	}
	pager.Rest = nil
	return parts, nil
}

// only returns a checkpoint of the planned work in which nothing remains but s.
func (p *planner) only(s span) Checkpoint {
	work := p.work
	work.Spans = []span{s}
	return Checkpoint{&work}
}
