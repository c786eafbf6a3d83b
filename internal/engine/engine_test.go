package engine

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"log/slog"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/splitsql/splitsql/internal/backoff"
	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/session"
)

// table is a chunker over the rows 1 to n, whose key is the row's number, or a third of that. It
// loses its connection at random, also in mid-result, but never twice in a row. If silent, the
// connection does not say so.
type table struct {
	rows, perKey int64
	faults       float64
	silent       bool
	// reads counts the chunks, and admitted the calls of the throttle.
	reads, admitted atomic.Int64

	mu     sync.Mutex
	random *rand.Rand
	failed bool
}

var tableColumns = []rowbuf.Column{{Name: "n", ScanType: reflect.TypeFor[int64]()}}

func (t *table) draw(n int64) int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.random.Int64N(n)
}

func (t *table) fault() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.failed = !t.failed && t.random.Float64() < t.faults; t.failed {
		return io.ErrUnexpectedEOF
	}
	return nil
}

func (t *table) Read(ctx context.Context, _ *session.Session, span checkpoint.Span, limit int64, consume func(rowbuf.Stream) error) error {
	t.reads.Add(1)
	s := &stream{interrupted: ctx.Done(), table: t, next: boundOf(span.After)*t.perKey + 1, last: boundOf(span.Through) * t.perKey}
	if limit > 0 {
		s.last = min(s.last, s.next+limit-1)
	}
	if s.failure = t.fault(); s.failure != nil {
		s.last = s.next - 1 + t.draw(s.last-s.next+2)
	}
	return consume(s)
}

func (*table) Repeatable(checkpoint.Span) bool  { return true }
func (*table) Check(_, _ []rowbuf.Column) error { return nil }
func (*table) Space(usual int64) int64          { return usual }
func (t *table) Next(int64) Quota               { return fakeQuota{t, 1 + t.draw(8), t.draw(2) == 0} }

func (*table) Aim(Aim) {}

// Progress is at random, so that the learner takes and drops helpers.
func (t *table) Progress() (cut, unread float64) { return 1, float64(t.draw(1 << 20)) }

func (t *table) throttle(ctx context.Context) error {
	if t.admitted.Add(1); t.draw(40) == 0 {
		return backoff.Sleep(ctx, 3*throttleGlance)
	}
	return nil
}

// idleServer is working on nothing but the question.
var idleServer = &dialect.Spec{Working: func(context.Context, dialect.Conn) ([]time.Duration, error) { return []time.Duration{0}, nil }}

// fakeQuota now and then cuts far more than its units, as a bad guess does.
type fakeQuota struct {
	table   *table
	units   int64
	guessed bool
}

func (q fakeQuota) Units() int64  { return q.units }
func (q fakeQuota) Guessed() bool { return q.guessed }
func (fakeQuota) Add(_, _ int64)  {}
func (fakeQuota) End(Ending)      {}

func (q fakeQuota) Cut(_ context.Context, _ *session.Session, rest checkpoint.Span, _ bool) (checkpoint.Tuple, error) {
	stretch := int64(1)
	if q.guessed {
		stretch += 4 * q.table.draw(2)
	}
	return checkpoint.Tuple{min(boundOf(rest.Through), boundOf(rest.After)+q.units*stretch)}, q.table.fault()
}

type stream struct {
	table       *table
	next, last  int64
	failure     error
	interrupted <-chan struct{}
}

func (*stream) Columns() []rowbuf.Column { return tableColumns }
func (*stream) Skip() error              { return nil }

func (s *stream) Fill(b *rowbuf.Batch, maxRows int) (bool, error) {
	for ; s.next <= s.last && b.Len() < maxRows && !b.Full(); s.next++ {
		b.AddValues([]driver.Value{s.next})
	}
	if runtime.Gosched(); s.next <= s.last {
		return true, nil
	}
	if s.failure != nil && s.table.silent {
		<-s.interrupted
		return false, context.Canceled
	}
	return false, s.failure
}

// nowhere gives connections on which nothing can be run.
type nowhere struct{ driver.Conn }

func (n nowhere) Connect(context.Context) (driver.Conn, error) { return n, nil }
func (nowhere) Driver() driver.Driver                          { return nil }
func (nowhere) Close() error                                   { return nil }

// trial is one table under one choice of options.
type trial struct {
	*table
	pool    *sql.DB
	workers int
	limits  Limits
	ordered bool
}

// run handles up to most rows of the work. It returns their numbers and what remains, by way of the stored form.
func (tr *trial) run(t *testing.T, work checkpoint.State, most int64) ([]int64, *checkpoint.State) {
	job := Job{
		Work: work, Identity: func() checkpoint.Identity { return checkpoint.Identity{} },
		Chunker: tr.table, Cutter: tr.table, Gauge: tr.table, Columns: tableColumns, Ordered: tr.ordered,
	}
	if tr.perKey == 1 {
		job.KeyOf = func(rows *rowbuf.Batch, row int) ([]any, error) {
			v, err := rows.Value(row, 0)
			return []any{v}, err
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	sessions := session.NewGroup(session.Config{Pool: tr.pool, Spec: idleServer, Workers: tr.workers, Retries: 100, Logger: tr.limits.Logger})
	e := Start(Scope{Caller: t.Context(), Ctx: ctx, Meter: &Meter{}}, job, tr.limits, sessions)
	var got []int64
	for int64(len(got)) < most {
		b, err := e.Take(nil)
		if fault.IsEnd(err) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		n := int(min(int64(b.Len()), most-int64(len(got))))
		for row := range n {
			v, _ := b.Rows().Value(row, 0)
			got = append(got, v.(int64))
		}
		if b.Record(n); n == b.Len() && tr.draw(4) > 0 || int64(len(got)) < most {
			b.Release()
		}
	}
	// The workers may still be running when the checkpoint is taken, or not.
	stop := sync.OnceFunc(func() { cancel(); _ = e.Close() })
	if tr.draw(2) == 0 {
		stop()
	}
	state, err := e.Position()
	stop()
	data, encodeErr := state.Encode()
	state, decodeErr := checkpoint.Decode(data)
	if err := errors.Join(err, encodeErr, decodeErr); err != nil {
		t.Fatal(err)
	}
	return got, state
}

func TestEachRowComesOnceAcrossFaultsAndStops(t *testing.T) {
	const keys = 40
	for seed := range uint64(150) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			tr := &trial{
				table: &table{perKey: 1 + 2*random.Int64N(2), faults: 0.08 * float64(random.IntN(2)), random: random},
				pool:  sql.OpenDB(nowhere{}), workers: 1 + random.IntN(5), ordered: random.IntN(2) == 0,
				limits: Limits{Guarantee: checkpoint.ExactlyOnce, Memory: 1 << (4 * random.IntN(6)), Logger: slog.New(slog.DiscardHandler)},
			}
			defer tr.pool.Close()
			tr.pool.SetMaxOpenConns(random.IntN(4))
			tr.rows, tr.limits.AllWorkers = keys*tr.perKey, random.IntN(2) == 0
			if random.IntN(3) == 0 {
				tr.limits.Throttle = tr.throttle
			}
			// A stall shows only while the server can be asked, which takes a connection.
			if tr.silent = tr.pool.Stats().MaxOpenConnections == 0 && tr.faults > 0; tr.silent {
				tr.limits.patience = 5 * time.Millisecond
			}

			var got []int64
			state := &checkpoint.State{
				Strategy: checkpoint.ByKey, Key: &checkpoint.Key{Columns: make([]checkpoint.Column, 1)},
				Spans: []checkpoint.Span{{Through: checkpoint.Tuple{int64(keys)}}},
			}
			for !state.Done() {
				var rows []int64
				rows, state = tr.run(t, *state, tr.draw(tr.rows))
				got = append(got, rows...)
			}
			if !tr.ordered {
				slices.Sort(got)
			}
			want := make([]int64, tr.rows)
			for i := range want {
				want[i] = int64(i + 1)
			}
			if tr.limits.Throttle != nil && tr.reads.Load() > tr.admitted.Load() {
				t.Errorf("%d chunks after %d calls of the throttle", tr.reads.Load(), tr.admitted.Load())
			}
			if !slices.Equal(got, want) || tr.pool.Stats().InUse != 0 {
				t.Errorf("%+v gave %v, and left %d connections in use", tr, got, tr.pool.Stats().InUse)
			}
		})
	}
}
