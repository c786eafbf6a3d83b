package splitsql

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/splitsql/splitsql/internal/rowbuf"
)

// closeGrace is how long a statement may run on after its cursor has ended. Cancelling it sooner
// would cost most drivers their connection.
const closeGrace = 200 * time.Millisecond

// engine reads one plan. Its workers cut chunks from the ledger and read them into batches, and
// the cursor takes those.
//
// One worker, the anchor, can finish alone: it keeps its connection, and waits in mid-statement
// when the buffers are full. The others, the helpers, never hold a connection for long while they
// wait on the consumer, whose loop body may need the pool. They give back a chunk that does not fit.
type engine struct {
	*request
	meter    *meter
	plan     Plan
	strategy strategy
	sessions *sessions
	retrier  retrier
	// oneTable is true if the statements have no join, subquery or view.
	oneTable bool
	// header is the part of a checkpoint that does not change.
	header state

	group *errgroup.Group
	// ctx ends with the first error, or the cursor. work also ends when all chunks are read, and io
	// a little after that.
	ctx, work, io      context.Context
	stopWork, cancelIO context.CancelFunc

	// mu guards what follows, and changed is broadcast with every change to it.
	mu      sync.Mutex
	changed sync.Cond
	ledger  ledger
	buffers buffers
	sizer   sizer
	// columns is nil until the first of the caller's own statements has run.
	columns []rowbuf.Column
	// sampled is the columns as of the first row, or nil until there is one.
	sampled []rowbuf.Column
	// ordered is true while batches must be delivered in the ledger's order.
	ordered bool
	// growing is true while an enumerator may add to the ledger.
	growing bool
	// idle counts the workers that have a connection and nothing to do.
	idle int
}

func newEngine(within scope, r *request, plan Plan, by strategy, s *sessions, work state) *engine {
	e := &engine{
		request: r, meter: within.meter, plan: plan, strategy: by, sessions: s, retrier: r.retrier(within.meter),
		header: work, ordered: plan.Ordered, ledger: ledger{next: work.Next}, sizer: newSizer(r.Memory, plan.Workers),
	}
	e.changed.L = &e.mu
	e.header.Guarantee = r.Guarantee
	if key, ok := by.(*byKey); ok && plan.Unique {
		e.ledger.keyOf = key.scan.KeyOf
	}
	e.buffers = newBuffers(r.Memory, plan.Workers, e.digests())
	for _, s := range r.Guarantee.toResume(work.Spans, plan.Unique) {
		if !s.isEmpty() {
			e.ledger.chunks = append(e.ledger.chunks, newChunk(s))
		}
	}
	e.group, e.ctx = errgroup.WithContext(within.ctx)
	e.work, e.stopWork = context.WithCancel(e.ctx)
	e.io, e.cancelIO = context.WithCancel(within.caller)
	return e
}

// digests reports whether rows are hashed, so that they can be skipped later.
func (e *engine) digests() bool { return e.ledger.keyOf == nil && e.Guarantee.verifiesOffsets() }

// start runs the workers. The anchor's session may be nil.
func (e *engine) start(anchor *session) {
	workers := []func() error{(&worker{engine: e, anchor: true, session: anchor}).run}
	for i := range e.plan.Workers - 1 {
		helper := &worker{engine: e}
		if i < len(e.sessions.pinned) {
			helper.session = e.sessions.pinned[i]
		}
		workers = append(workers, helper.run)
	}
	e.supervise(workers...)
}

// supervise runs tasks under the errgroup. It wakes them when the work ends, and interrupts their
// statements if they do not stop soon after.
func (e *engine) supervise(tasks ...func() error) {
	var running sync.WaitGroup
	running.Add(len(tasks))
	for _, task := range tasks {
		e.group.Go(func() error {
			defer running.Done()
			return task()
		})
	}
	e.group.Go(func() error {
		<-e.work.Done()
		e.wake()
		// A connection with private tables is worth waiting for.
		if !e.sessions.alone {
			defer time.AfterFunc(closeGrace, e.cancelIO).Stop()
		}
		running.Wait()
		e.cancelIO()
		return nil
	})
}

func (e *engine) wake() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.changed.Broadcast()
}

// waitUntil waits for a change, but not past a deadline that is not zero. The caller holds mu.
func (e *engine) waitUntil(ctx context.Context, deadline time.Time) {
	if !deadline.IsZero() {
		defer time.AfterFunc(time.Until(deadline), e.wake).Stop()
	}
	defer context.AfterFunc(ctx, e.wake)()
	e.changed.Wait()
}

// note records a step of the ledger, which may have ended a chunk. The caller holds mu.
func (e *engine) note(ended bool) {
	if ended {
		e.meter.chunks.Add(1)
		e.meter.steps.Add(1)
	}
	if !e.growing && e.ledger.count(func(c *chunk) bool { return c.phase != read }) == 0 {
		e.stopWork()
	}
	e.changed.Broadcast()
}

// adoptColumns makes columns the cursor's, if it has none yet, and returns the cursor's.
func (e *engine) adoptColumns(columns []rowbuf.Column) []rowbuf.Column {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.columns == nil {
		e.columns = append([]rowbuf.Column{}, columns...)
		e.changed.Broadcast()
	}
	return e.columns
}

// starved reports whether the consumer can do nothing until c gives more rows. Then its reader
// gets space whatever else is buffered. The caller holds mu.
func (e *engine) starved(c *chunk) bool {
	if e.ordered {
		return c == e.ledger.chunks[0] && len(c.batches) == 0
	}
	return e.ledger.count(func(c *chunk) bool { return len(c.batches) > 0 }) == 0
}

// take implements source.
func (e *engine) take(pause *pause) (*batch, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for e.ctx.Err() == nil {
		if b := e.peek(); b != nil {
			b.taken, b.opens, b.chunk.Begun = true, !b.chunk.Begun, true
			return b, nil
		}
		idle := len(e.ledger.chunks) == 0
		if idle && !e.growing {
			return nil, io.EOF
		} else if pause.wanted(idle) {
			return nil, errPause
		}
		e.waitUntil(e.ctx, pause.deadline())
	}
	return nil, causeOf(e.ctx)
}

// peek returns the batch that take would, or nil. The caller holds mu.
func (e *engine) peek() *batch {
	b := e.ledger.deliverable(e.ordered, e.digests())
	if b != nil && e.sampled == nil {
		e.sampled = slices.Clone(e.columns)
		for i, column := range e.sampled {
			if lacksType(column) {
				e.sampled[i] = b.described[i]
			}
		}
	}
	return b
}

// lacksType is true under modernc's SQLite driver, which goes by the current row, if there was none.
func lacksType(c rowbuf.Column) bool { return c.ScanType == nil }

// record notes that the first n rows of b were handled.
func (b *batch) record(n int) {
	b.engine.mu.Lock()
	defer b.engine.mu.Unlock()
	b.handled = n
}

// release notes that all rows of b were handled, and frees its space.
func (b *batch) release() {
	e := b.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	e.meter.steps.Add(1)
	e.buffers.recycle(b)
	e.note(e.ledger.release(b))
}

// position implements source.
func (e *engine) position() (*state, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.header
	s.identity, s.Next, s.Growing = e.identity(), e.ledger.next, e.growing
	var err error
	s.Spans, err = e.ledger.remaining()
	return &s, err
}

// shape implements source.
func (e *engine) shape(types bool) ([]rowbuf.Column, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for e.peek(); e.sampled == nil && e.work.Err() == nil && (e.columns == nil || types && slices.ContainsFunc(e.columns, lacksType)); e.peek() {
		e.waitUntil(e.work, time.Time{})
	}
	if e.sampled != nil {
		return e.sampled, nil
	}
	if e.columns == nil && e.ctx.Err() != nil {
		return nil, causeOf(e.ctx)
	}
	return e.columns, nil
}

// currentPlan implements source.
func (e *engine) currentPlan() Plan {
	plan := e.plan
	plan.Key = slices.Clone(plan.Key)
	plan.Snapshot = plan.Snapshot && !e.sessions.lost.Load()
	return plan
}

// giveUpOrder implements source.
func (e *engine) giveUpOrder() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ordered = false
	e.changed.Broadcast()
}

// close implements source. It keeps what a checkpoint needs, and lets go of the other rows.
func (e *engine) close() {
	e.stopWork()
	_ = e.group.Wait() // take reports the error
	e.mu.Lock()
	defer e.mu.Unlock()
	e.buffers.free = nil
	for _, c := range e.ledger.chunks {
		for _, b := range c.batches {
			if !b.taken {
				b.rows = nil
			}
		}
	}
}
