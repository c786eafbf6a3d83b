package sqltest

import (
	"cmp"
	"context"
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/chunker"
	"github.com/splitsql/splitsql/internal/cursor"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/engine"
	"github.com/splitsql/splitsql/internal/memdb"
	"github.com/splitsql/splitsql/internal/planner"
	"github.com/splitsql/splitsql/internal/scan"
)

// rehearsal is the driver of a Table. As a scan.Tap it has the engine do to a small table what it
// may do in production.
type rehearsal struct {
	*memdb.Driver
	// chunkRows is the default of that option.
	chunkRows int
	// shuffle reorders the n chunks of an unordered query. It and fault may be nil.
	shuffle func(n int, swap func(i, j int))
	fault   *countdown
}

var _ scan.Tap = (*rehearsal)(nil)

type connector struct{ script *rehearsal }

func (c connector) Connect(context.Context) (driver.Conn, error) { return c.script.Open("") }
func (c connector) Driver() driver.Driver                        { return c.script }

// TapCall makes a table of any size split with either kind of placeholder, and a disturbed run the
// same every time.
func (r *rehearsal) TapCall(call *scan.Call) {
	request := &call.Request
	if !strings.Contains(request.Text, "$1") {
		request.Spec = request.Spec.QuestionMarks
	}
	request.Keyed, request.ChunkRows = true, cmp.Or(request.ChunkRows, r.chunkRows)
	if r.shuffle != nil || r.fault != nil {
		call.Workers = 1
	}
	if r.fault != nil {
		call.Memory = 1 // each batch is then one row
	}
}

// TapPlan cuts all the chunks of an unordered scan now, and shuffles them.
func (r *rehearsal) TapPlan(ctx context.Context, call *scan.Call, plan *planner.Plan, c dialect.Conn) error {
	if r.shuffle == nil || plan.Strategy != checkpoint.ByKey || plan.Ordered {
		return nil
	}
	var begun, chunks []checkpoint.Span
	for _, rest := range plan.Work.Spans {
		if rest.Begun {
			begun = append(begun, rest)
			continue
		}
		for !rest.IsEmpty() {
			end, err := chunker.Walk(ctx, c, plan.Scan, rest, int64(call.Request.ChunkRows))
			if err != nil {
				return err
			}
			chunks, rest.After = append(chunks, rest.Between(rest.After, end)), end
		}
	}
	r.shuffle(len(chunks), func(i, j int) { chunks[i], chunks[j] = chunks[j], chunks[i] })
	plan.Work.Spans = slices.Concat(begun, chunks)
	return nil
}

// TapSource makes the source fail at an exact row. A failure of the driver would not do: that also
// takes with it the rows that happen to be buffered.
func (r *rehearsal) TapSource(source cursor.Source) cursor.Source {
	if r.fault == nil {
		return source
	}
	return faultyRows{source, r.fault}
}

type faultyRows struct {
	cursor.Source
	fault *countdown
}

func (f faultyRows) Next(pause *engine.Pause) error {
	// The row before is handled, and may be saved, whatever happens next.
	if f.Handle(); pause.Wanted(false) {
		return engine.ErrPause
	} else if err := f.fault.due(); err != nil {
		return err
	}
	err := f.Source.Next(pause)
	if err == nil {
		f.fault.count(1)
	}
	return err
}

func (f faultyRows) Batches() (cursor.Batches, error) {
	batches, err := f.Source.Batches()
	return faultyBatches{batches, f.fault}, err
}

type faultyBatches struct {
	cursor.Batches
	fault *countdown
}

func (f faultyBatches) Take(pause *engine.Pause) (*engine.Batch, error) {
	if err := f.fault.due(); err != nil {
		return nil, err
	}
	b, err := f.Batches.Take(pause)
	if err == nil {
		f.fault.count(b.Len() - b.Handled())
	}
	return b, err
}
