package scan

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/chunker"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/rewrite"
	"github.com/splitsql/splitsql/internal/session"
)

// Page says how much of a partition to cut now. The whole list may be too large to pass on, and is
// then cut a page at a time, in different processes. The zero Page is all of it.
type Page struct {
	// A page ends with the checkpoint that reaches either limit.
	MostParts, MostBytes int
	// FewestRows, if above 0, makes fewer parts than were asked for rather than smaller ones.
	FewestRows int64
	// From is what the page before has left, or nil.
	From *Rest
}

// Rest is the work that has yet to be cut. Workflow histories store it.
type Rest struct {
	Checkpoint json.RawMessage `json:"checkpoint"`
	Rows       int64           `json:"rows"`
	Parts      int             `json:"parts"`
}

func (p Page) full(parts, bytes int) bool {
	return p.MostParts > 0 && parts >= p.MostParts || p.MostBytes > 0 && bytes >= p.MostBytes
}

// Partition cuts the query by key into at most n checkpoints of like size, and returns one page of
// them. The Rest is nil after the last page.
func (c *Call) Partition(ctx context.Context, n int, page Page) (parts []*checkpoint.State, rest *Rest, err error) {
	r := &c.Request
	switch {
	case n < 1:
		return nil, nil, fault.Misuse("Partition was asked for %d parts; ask for 1 or more", n)
	case r.Snapshot == session.Required:
		return nil, nil, fmt.Errorf("%w: the parts of Partition are read separately; drop SnapshotRequired", fault.ErrNoSnapshot)
	}
	r.Snapshot, r.Keyed, r.Divided, r.ChunkRows = session.Off, true, true, 1
	if page.From != nil {
		from, err := checkpoint.Decode(page.From.Checkpoint)
		if err == nil {
			err = c.Resume(from)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	p, err := c.Prepare(ctx)
	if err != nil {
		return nil, nil, err
	}
	p.Close()

	work := p.Plan.Work
	work.Identity, work.Guarantee = r.Identity(), r.Guarantee
	switch {
	case p.Plan.Statement.Writes:
		return nil, nil, fault.ErrResumedWrite
	case p.Plan.Strategy != checkpoint.ByKey:
		return []*checkpoint.State{{Identity: work.Identity, Guarantee: work.Guarantee, Spans: []checkpoint.Span{{}}}}, nil, nil
	case len(work.Spans) == 0:
		return []*checkpoint.State{&work}, nil, nil
	}
	err = c.OnConnection(ctx, nil, func(conn dialect.Conn) (err error) {
		parts, rest, err = divide(ctx, conn, p.Plan.Scan, work, n, page)
		return err
	})
	return parts, rest, err
}

// divide cuts the one span of work.
func divide(ctx context.Context, c dialect.Conn, scan *rewrite.Scan, work checkpoint.State, n int, page Page) ([]*checkpoint.State, *Rest, error) {
	only := func(s checkpoint.Span) *checkpoint.State {
		part := work
		part.Spans = []checkpoint.Span{s}
		return &part
	}
	var rows int64
	if page.From != nil {
		rows, n = page.From.Rows, page.From.Parts
	} else if err := dialect.ScanRow(ctx, c, scan.Count(0), &rows); err != nil {
		return nil, nil, err
	} else if page.FewestRows > 0 {
		n = int(min(int64(n), max(1, rows/page.FewestRows)))
	}
	var parts []*checkpoint.State
	for rest, bytes := work.Spans[0], 0; !rest.IsEmpty(); {
		// The rest takes about as many bytes as the part that is cut from it.
		encoded, err := only(rest).Encode()
		if err != nil {
			return nil, nil, err
		} else if page.full(len(parts), bytes) {
			return parts, &Rest{Checkpoint: encoded, Rows: rows, Parts: n - len(parts)}, nil
		}
		part := rest
		if left := int64(n - len(parts)); left > 1 {
			size := max(1, (rows+left-1)/left)
			if part.Through, err = chunker.Walk(ctx, c, scan, rest, size); err != nil {
				return nil, nil, err
			}
			rows -= size
		}
		parts, rest.After, bytes = append(parts, only(part)), part.Through, bytes+len(encoded)
	}
	return parts, nil, nil
}
