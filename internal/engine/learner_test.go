package engine

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// world is a machine, a link and a consumer, on which a scan is simulated.
type world struct {
	rows float64
	// rate returns the rows a second of so many readers together, so far into the scan.
	rate func(readers int, now time.Duration) float64
	// appetite is the most rows a second that the consumer takes, or 0. trip is lost on every chunk.
	appetite float64
	trip     time.Duration
	// noise is the most that a chunk is slower or faster by chance, as a share.
	noise float64
}

// cores has readers of a million rows a second, of which so many fit side by side. More get in each other's way.
func cores(fit float64) func(int, time.Duration) float64 {
	return func(readers int, _ time.Duration) float64 {
		return 1e6 * min(float64(readers), fit) * math.Pow(0.99, max(0, float64(readers)-fit))
	}
}

func capped(readers int, _ time.Duration) float64 { return 1e5 * float64(readers) }

// scan reads the world's rows in chunks that grow as a sizer's do. If it does not learn, all read
// from the start. It returns the time taken, and the mean number of readers allowed.
func (w world) scan(most int, learns bool, seed uint64) (took time.Duration, mean float64) {
	const tick, first, largest = 250 * time.Microsecond, 2048, 100_000
	type run struct {
		units, left, luck, readers float64
		began                      time.Duration
	}
	random, l := rand.New(rand.NewPCG(seed, 0)), newLearner(most)
	if !learns {
		l.readers = most
	}
	runs, uncut, reach, speed := make([]*run, most), w.rows, float64(first), 0.0
	for unread := w.rows; unread > 0.5; took += tick {
		if learns && took == headStart {
			l.start(took, w.rows-uncut, unread)
		}
		active := 0
		for i := range runs {
			if runs[i] == nil && i < l.readers && uncut > 0 {
				units := min(uncut, reach, largest, max(unread/float64(most), largest/8))
				if learns && !l.settled() && speed > 0 {
					units = min(units, speed*l.longest().Seconds())
				}
				runs[i] = &run{units: units, left: units, began: took, luck: 1 + w.noise*(2*random.Float64()-1)}
				uncut, reach = uncut-units, max(reach, 3*units)
			}
			if runs[i] != nil {
				active++
			}
		}
		rate, hungry := w.rate(active, took), 0.5
		if w.appetite > 0 && rate > w.appetite {
			rate, hungry = w.appetite, 0
		}
		mean += float64(l.readers) * tick.Seconds()
		for i, r := range runs {
			if r == nil {
				continue
			}
			if r.readers += float64(active) * tick.Seconds(); took-r.began < w.trip {
				continue
			}
			read := min(r.left, r.luck*rate/float64(active)*tick.Seconds())
			if r.left, unread = r.left-read, unread-read; r.left == 0 {
				lasted := took + tick - r.began
				if runs[i], speed = nil, r.units/lasted.Seconds(); learns {
					l.observe(took+tick, sample{r.units, lasted, r.readers / lasted.Seconds(), hungry}, unread)
				}
			}
		}
	}
	return took, mean / took.Seconds()
}

func TestLearner(t *testing.T) {
	freed := func(readers int, now time.Duration) float64 {
		if now < time.Second {
			return cores(1)(readers, now)
		}
		return cores(8)(readers, now)
	}
	late := func(readers int, now time.Duration) float64 {
		if now < 25*time.Millisecond {
			return 4e6
		}
		return capped(readers, now)
	}
	for _, c := range []struct {
		name  string
		world world
		most  int
		// The scan takes at most slowest times as long as with all workers, and has at most so many readers on average.
		slowest, readers float64
	}{
		{"a short scan", world{rows: 60e3, rate: cores(1)}, 4, 1, 1},
		{"full cores", world{rows: 20e6, rate: cores(1)}, 4, 1, 1.3},
		{"full cores, briefly", world{rows: 2e6, rate: cores(1)}, 4, 1, 1.6},
		{"full cores, noisy", world{rows: 20e6, rate: cores(1), noise: 0.2}, 8, 1.02, 3},
		{"two cores", world{rows: 20e6, rate: cores(2)}, 8, 1.03, 3},
		{"two cores, briefly", world{rows: 2e6, rate: cores(2)}, 4, 1.04, 4},
		{"a core and a third, briefly", world{rows: 500e3, rate: cores(1.33)}, 4, 1.04, 2},
		{"two cores, noisy", world{rows: 20e6, rate: cores(2), noise: 0.3}, 8, 1.08, 6},
		{"spare cores", world{rows: 20e6, rate: cores(8)}, 8, 1.02, 8},
		{"spare cores, briefly", world{rows: 200e3, rate: cores(8)}, 2, 1.07, 2},
		{"spare cores, noisy", world{rows: 20e6, rate: cores(8), noise: 0.3}, 8, 1.1, 8},
		{"cores that come free", world{rows: 100e6, rate: freed}, 8, 1.15, 8},
		{"a capped link", world{rows: 2e6, rate: capped}, 8, 1.02, 8},
		{"a capped link, noisy", world{rows: 2e6, rate: capped, noise: 0.2}, 8, 1.1, 8},
		{"a distant link", world{rows: 2e6, rate: capped, trip: 40 * time.Millisecond}, 8, 1.02, 8},
		{"a filter whose rows lie at the end", world{rows: 200e3, rate: late}, 4, 1.8, 4},
		{"a slow consumer", world{rows: 2e6, rate: cores(8), appetite: 2e5}, 8, 1, 1},
		{"a consumer as fast as three readers", world{rows: 40e6, rate: cores(8), appetite: 2.9e6}, 8, 1.1, 6},
	} {
		for seed := range uint64(1 + 30*c.world.noise) {
			all, _ := c.world.scan(c.most, false, seed)
			took, readers := c.world.scan(c.most, true, seed)
			if ratio := float64(took) / float64(all); ratio > c.slowest+0.005 || readers > c.readers+0.005 {
				t.Errorf("%s, seed %d: %.3f times as long with %.2f readers; want at most %v and %v", c.name, seed, ratio, readers, c.slowest, c.readers)
			}
		}
	}
}
