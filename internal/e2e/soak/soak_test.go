package soak

import (
	"context"
	"flag"
	"math/rand/v2"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/splitsql/splitsql/internal/backoff"
	"github.com/splitsql/splitsql/internal/source"
	"github.com/splitsql/splitsql/internal/testdb"
)

var (
	duration = flag.Duration("duration", 0, "how long to soak, shared among the servers (default: a few seconds on PostgreSQL)")
	seed     = flag.Uint64("seed", 1, "seed of the options, stops and faults; 0 draws one")
)

const (
	poolSize = 6
	// longestWait is the two seconds for which a snapshot may hold off writers, and time to do the write.
	longestWait = 4 * time.Second
	// heapSlack is what the heap at rest may gain, in caches and in the list of the job's runs.
	heapSlack = 8 << 20
)

func TestSoak(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a server")
	}
	if *seed == 0 {
		*seed = rand.Uint64()
	}
	t.Logf("seed %d", *seed)
	kinds, each, storm := []testdb.Kind{testdb.Postgres}, time.Duration(0), 2*time.Second
	if *duration > 0 {
		kinds = []testdb.Kind{testdb.Postgres, testdb.MariaDB, testdb.MySQL}
		each = *duration / time.Duration(len(kinds))
		storm = min(each/4, 15*time.Second)
	}
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) {
			w := newWorld(t, kind)
			var first usage
			for round, began := 1, time.Now(); !t.Failed() && (round <= 2 || time.Since(began) < each); round++ {
				w.round(storm, round%2 == 1)
				now := w.atRest(first)
				if round == 1 {
					first = now
				}
				t.Logf("round %d: %+v; %s; longest write %v", round, now, w.tally(), w.longest.Round(time.Millisecond))
			}
			if w.longest > longestWait {
				t.Errorf("a writer waited %v", w.longest)
			}
		})
	}
}

// world is one server, and all that uses it. Writers reach it directly, and readers through the proxy.
type world struct {
	t      *testing.T
	server *testdb.Server
	db     *testdb.DB
	proxy  *testdb.Proxy
	pool   *source.DB
	random *rand.Rand
	actors []*actor

	// mu guards what follows.
	mu sync.Mutex
	// restarts is odd while the server restarts.
	restarts int
	longest  time.Duration
}

func newWorld(t *testing.T, kind testdb.Kind) *world {
	w := &world{t: t, server: testdb.StartServer(t, kind), random: rand.New(rand.NewPCG(*seed, 0))}
	w.db = w.server.New(t)
	w.createTables()
	behind, proxy := w.db.Proxy(t, testdb.Link{})
	pool, err := source.Open(t.Context(), behind.URL())
	w.must(err)
	t.Cleanup(func() { _ = pool.Close() })
	pool.SetMaxOpenConns(poolSize)
	w.proxy, w.pool = proxy, pool
	w.actors = []*actor{w.actor("scans", w.scans()), w.actor("snapshots", w.snapshot), w.actor("exports", w.exports()), w.actor("job runs", w.job())}
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) fork() *rand.Rand { return rand.New(rand.NewPCG(w.random.Uint64(), 0)) }

// round is a storm of faults, and then a calm in which each actor must finish its work at the first try.
func (w *world) round(length time.Duration, restart bool) {
	ctx := w.t.Context()
	writing, stopWriters := context.WithCancel(ctx)
	storm, calm := context.WithCancel(ctx)
	var writers, readers sync.WaitGroup
	defer func() { calm(); stopWriters(); readers.Wait(); writers.Wait() }()
	for _, write := range []func(*rand.Rand) error{w.transfer, w.transfer, w.addEvent} {
		random := w.fork()
		writers.Go(func() { w.keepWriting(writing, random, write) })
	}
	for _, a := range w.actors {
		readers.Go(func() { a.weather(storm) })
	}
	for left := length; left > 0; {
		pause := time.Duration(w.random.Int64N(int64(length/4))) + 50*time.Millisecond
		w.must(backoff.Sleep(ctx, pause))
		if left -= pause; restart && left < length/2 {
			w.restart()
			restart = false
		} else {
			w.proxy.CutAll()
		}
	}
	calm()
	readers.Wait()
	for _, a := range w.actors {
		readers.Go(a.finish)
	}
	readers.Wait()
}

func (w *world) restart() {
	count := func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.restarts++
	}
	count()
	w.server.Restart(w.t)
	count()
}

// usage is what the process holds while nothing runs.
type usage struct {
	Goroutines, Connections int
	HeapKiB                 int64
}

// atRest empties the pools, and checks that nothing more is held than after the first round.
func (w *world) atRest(first usage) (now usage) {
	if busy := w.pool.Stats().InUse; busy > 0 {
		w.t.Errorf("%d connections are in use at rest", busy)
	}
	w.pool.SetMaxIdleConns(0)
	w.db.Pool.SetMaxIdleConns(0)
	defer w.pool.SetMaxIdleConns(poolSize)
	defer w.db.Pool.SetMaxIdleConns(poolSize)
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		var memory runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties sync.Pools
		runtime.ReadMemStats(&memory)
		now = usage{runtime.NumGoroutine(), int(w.proxy.Traffic().Open), int64(memory.HeapAlloc >> 10)}
		flat := first == usage{} || now.Goroutines <= first.Goroutines && now.HeapKiB <= first.HeapKiB+heapSlack>>10
		if flat && now.Connections == 0 {
			return now
		} else if time.Now().After(deadline) {
			w.t.Errorf("at rest: %+v, and after the first round: %+v\n%s", now, first, stacks())
			return now
		}
	}
}

func stacks() string {
	var b strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&b, 1)
	return b.String()
}
