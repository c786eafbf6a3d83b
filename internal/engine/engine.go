package engine

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/session"
)

// closeGrace is how long a statement may run on after its cursor has ended. Cancelling it sooner
// would cost most drivers their connection.
const closeGrace = 200 * time.Millisecond

// Engine reads one job. Its workers cut chunks from the ledger and read them into batches, and
// the cursor takes those.
//
// One worker, the anchor, can finish alone: it keeps its connection, and waits in mid-statement
// when the buffers are full. The others, the helpers, never hold a connection for long while they
// wait on the consumer, whose loop body may need the pool. They give back a chunk that does not fit.
type Engine struct {
	job      Job
	limits   Limits
	meter    *Meter
	workers  int
	sessions *session.Group
	retrier  session.Retrier
	// team is the workers, the anchor first.
	team []*worker
	// kept is set by the anchor as it ends, and anchorLeft is then closed.
	kept       *session.Session
	anchorLeft chan struct{}

	group *errgroup.Group
	// ctx ends with the first error, or the cursor. work also ends when all chunks are read, and io
	// a little after that.
	ctx, work, io      context.Context
	stopWork, cancelIO context.CancelFunc

	// mu guards what follows, and changed is broadcast with every change to it.
	mu        sync.Mutex
	changed   sync.Cond
	ledger    ledger
	buffers   buffers
	allowance allowance
	crew      crew
	// header is the checkpoint, less the ledger's part of it.
	header checkpoint.State
	// columns is nil until the first of the caller's own statements has run.
	columns []rowbuf.Column
	// sampled is the columns as of the first row, or nil until there is one.
	sampled []rowbuf.Column
	// ordered is true while batches must be delivered in the ledger's order.
	ordered bool
	// confirmed is true once nothing is left to check after the last chunk.
	confirmed bool
}

func newEngine(within Scope, job Job, limits Limits, sessions *session.Group) *Engine {
	e := &Engine{
		job: job, limits: limits, meter: within.Meter, sessions: sessions, retrier: sessions.Retrier(&within.Meter.Retries),
		header: job.Work, columns: job.Columns, ordered: job.Ordered, ledger: ledger{next: job.Work.Next, keyOf: job.KeyOf, markOf: job.MarkOf},
	}
	e.changed.L, e.anchorLeft = &e.mu, make(chan struct{})
	e.header.Guarantee = limits.Guarantee
	e.workers, _ = sessions.Workers()
	e.buffers = newBuffers(limits.Memory, e.workers, e.digests())
	if job.Gathered {
		e.buffers.window = e.buffers.limit
	}
	for _, s := range limits.Guarantee.ToResume(job.Work.Spans, job.KeyOf != nil) {
		if !s.IsEmpty() {
			e.ledger.chunks = append(e.ledger.chunks, newChunk(s))
		}
	}
	e.group, e.ctx = errgroup.WithContext(within.Ctx)
	e.work, e.stopWork = context.WithCancel(e.ctx)
	e.io, e.cancelIO = context.WithCancel(within.Caller)
	return e
}

// Start runs a worker for each session that the group allows. They take over its open sessions.
func Start(within Scope, job Job, limits Limits, sessions *session.Group) *Engine {
	e := newEngine(within, job, limits, sessions)
	if job.Feed != nil {
		e.group.Go(e.feed)
	}
	var tasks []func() error
	for i := range e.workers {
		w := &worker{Engine: e, anchor: i == 0, session: sessions.Initial(i)}
		e.team, tasks = append(e.team, w), append(tasks, w.run)
	}
	if job.Gauge != nil && !limits.AllWorkers && e.workers > 1 {
		e.crew.learner, e.crew.began = newLearner(e.workers), time.Now()
		tasks = append(tasks, e.endHeadStart)
	}
	// A query that is read whole waits as it would under db.Query.
	if (job.Cutter != nil || job.Feed != nil) && sessions.CanInquire() {
		tasks = append(tasks, e.watch)
	}
	e.supervise(tasks...)
	return e
}

// Adopt puts into batches the rest of a result that is already open, and is all of the job's one
// span. The span's tally counts the rows that are over. end is called after the last row.
func Adopt(within Scope, job Job, limits Limits, rest rowbuf.Stream, end func() error) *Engine {
	spans := job.Work.Spans
	job.Work.Spans = nil
	e := newEngine(within, job, limits, session.NewGroup(session.Config{Workers: 1}))
	e.confirmed = true
	if len(spans) == 0 {
		e.supervise()
		return e
	}
	c := newChunk(spans[0])
	c.phase, e.columns, e.ledger.chunks = reading, rest.Columns(), []*chunk{c}
	r := &reader{worker: &worker{Engine: e, anchor: true}, chunk: c, eager: true}
	e.supervise(func() error {
		err := r.pump(rest)
		if err == nil {
			err = end()
		}
		if err == nil {
			r.book(nil)
		}
		return fault.NotEOF(err)
	})
	return e
}

// digests reports whether rows are hashed, so that they can be skipped later.
func (e *Engine) digests() bool { return e.ledger.keyOf == nil && e.limits.Guarantee.VerifiesOffsets() }

// supervise runs tasks under the errgroup. It wakes them when the work ends, and interrupts their
// statements if they do not stop soon after.
func (e *Engine) supervise(tasks ...func() error) {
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
		if !e.sessions.Private() {
			defer time.AfterFunc(closeGrace, e.cancelIO).Stop()
		}
		running.Wait()
		e.cancelIO()
		return nil
	})
}

// feed adds spans to the ledger whenever it has room.
func (e *Engine) feed() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	for e.header.Growing && e.work.Err() == nil {
		if len(e.ledger.chunks) >= e.mostChunks() {
			e.changed.Wait()
			continue
		}
		n := e.ledger.next
		e.mu.Unlock()
		span, err := e.job.Feed.Span(e.work, n)
		e.mu.Lock()
		switch {
		case fault.IsEnd(err):
			e.header.Growing = false
		case e.work.Err() != nil:
		case err != nil:
			return err
		default:
			e.ledger.chunks = append(e.ledger.chunks, newChunk(span))
			e.ledger.next, e.header.Latest = n+1, span.Split
			e.job.Feed.Retain(e.ledger.ids())
		}
		e.note(false)
	}
	return nil
}

func (e *Engine) wake() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.changed.Broadcast()
}

// waitUntil waits for a change, but not past a deadline that is not zero. The caller holds mu.
func (e *Engine) waitUntil(ctx context.Context, deadline time.Time) {
	if !deadline.IsZero() {
		defer time.AfterFunc(time.Until(deadline), e.wake).Stop()
	}
	defer context.AfterFunc(ctx, e.wake)()
	e.changed.Wait()
}

// note records a step of the ledger, which may have ended a chunk. The caller holds mu.
func (e *Engine) note(ended bool) {
	if ended {
		e.meter.Chunks.Add(1)
		e.meter.Steps.Add(1)
	}
	if e.allRead() {
		e.stopWork()
	}
	e.changed.Broadcast()
}

// allRead reports whether no chunk is left to read. The caller holds mu.
func (e *Engine) allRead() bool {
	return !e.header.Growing && e.ledger.count(func(c *chunk) bool { return c.phase != read }) == 0
}

// adoptColumns makes columns the cursor's, if it has none yet, and returns the cursor's.
func (e *Engine) adoptColumns(columns []rowbuf.Column) []rowbuf.Column {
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
func (e *Engine) starved(c *chunk) bool {
	if e.ordered {
		return c == e.ledger.chunks[0] && len(c.batches) == 0
	}
	return e.ledger.count(func(c *chunk) bool { return len(c.batches) > 0 }) == 0
}
