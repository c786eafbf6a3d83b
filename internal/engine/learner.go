package engine

import (
	"maps"
	"math"
	"slices"
	"time"
)

const (
	// headStart is the longest that the first reader reads alone. A scan that is nearly over by then needs no other.
	headStart = 20 * time.Millisecond
	// workForOne is the least time that must remain, for each reader, for a helper to be tried. workForEach
	// is the time that pays for each further one in the same step. A helper costs some 5 ms of CPU to dial.
	workForOne, workForEach = 60 * time.Millisecond, 500 * time.Millisecond
	// leastGain is the factor by which more readers must raise the rate.
	leastGain = 1.1
	// crowded is the share of the best reader's speed below which readers are in each other's way.
	crowded = 0.7
	// fewestSamples are the chunks that make a verdict, and keptSamples those that it goes by.
	fewestSamples, keptSamples = 3, 7
	// firstReview is how long a verdict against more readers stands. Each later one stands twice as long.
	firstReview = 2 * time.Second
	// patience is how long the consumer must have had enough before a helper leaves. On full cores it
	// has enough now and then, and goes hungry again as soon as one does.
	patience = 500 * time.Millisecond
	// trialChunk is the length of a chunk during a trial, as a multiple of the shortest one's time.
	trialChunk = 20
)

// sample is how one chunk went.
type sample struct {
	units float64
	took  time.Duration
	// readers is the mean number of chunks that were being read meanwhile, itself among them.
	readers float64
	// hungry is the share of that time in which the consumer waited for rows.
	hungry float64
}

// learner finds out how many workers should read. It starts with one, adds helpers while that
// raises the rate, and lets them go when it does not. Too few readers cost far more than too many,
// so in doubt it keeps them. It has no clock: times are given, and count from the start of the scan.
type learner struct {
	most, readers int
	// rates has, for each number of readers that was tried, its latest units a second.
	rates map[int][]float64
	// sated counts the chunks in a row during which the consumer had enough.
	sated int
	// satedAt is when that run began, or a helper last left during it.
	satedAt time.Duration
	// shortest is the time of the quickest chunk, or 0. A chunk's round trips take no longer.
	shortest time.Duration
	// review is when more readers get another try, and wait the time from then to the next.
	review, wait time.Duration
	started      bool
}

func newLearner(most int) *learner {
	return &learner{most: most, readers: 1, rates: map[int][]float64{}, review: firstReview, wait: 2 * firstReview}
}

// start ends the head start, in which at most so many units were read. A second call does nothing.
func (l *learner) start(now time.Duration, read, unread float64) {
	if l.started {
		return
	}
	rate := max(read, 1) / now.Seconds()
	if alone := l.rates[1]; len(alone) > 0 {
		// The first chunks are short, and so understate what one reader can do.
		rate = slices.Max(alone)
		l.rates[1] = slices.Repeat([]float64{rate}, fewestSamples)
	}
	if l.started = true; l.sated == 0 {
		l.readers = l.more(unread / rate)
	}
}

// more returns the next number of readers to try, if the scan has so many seconds to go.
func (l *learner) more(seconds float64) int {
	// The more readers there are, the less of that time another can save.
	now := float64(l.readers)
	step := min(max(now, seconds/workForEach.Seconds()), seconds/workForOne.Seconds()/now)
	return int(min(float64(l.most), now+step))
}

// observe takes a chunk that has ended now.
func (l *learner) observe(now time.Duration, s sample, unread float64) {
	const enough = 0.02
	if s.took <= 0 {
		return
	}
	if l.shortest == 0 || s.took < l.shortest {
		l.shortest = s.took
	}
	if s.hungry < enough {
		// The consumer sets the pace, and the chunk says nothing of what the readers could do.
		if l.sated++; l.sated == 1 {
			l.satedAt = now
		} else if l.sated >= fewestSamples*l.readers && now-l.satedAt >= patience {
			l.readers, l.satedAt = max(1, l.readers-1), now
			clear(l.rates)
		}
		return
	}
	l.sated = 0
	speed := s.units / s.took.Seconds()
	if s.readers > float64(l.readers)+0.5 || s.readers < 0.7*float64(l.readers) {
		// Helpers were coming or going, or the pool has no more. It still shows what one reader does.
		if s.readers < 1.5 && len(l.rates[1]) == 0 {
			l.rates[1] = []float64{speed}
		}
		return
	}
	kept := l.rates[l.readers]
	kept = append(kept, speed*s.readers)
	l.rates[l.readers] = kept[max(0, len(kept)-max(keptSamples, l.readers)):]
	switch {
	case l.started && !l.trying():
		l.decide(now, unread)
	case !l.started && len(kept) > 1 && unread/slices.Max(kept) > 2*workForOne.Seconds():
		// Even if chunks this short understate the rate by half, a helper will pay.
		l.start(now, 0, unread)
	}
}

// trying reports whether the present number of readers has yet to be judged.
func (l *learner) trying() bool { return len(l.rates[l.readers]) < max(fewestSamples, l.readers/2) }

func (l *learner) rate(readers int) float64 {
	rates := slices.Sorted(slices.Values(l.rates[readers]))
	return rates[len(rates)/2]
}

func (l *learner) decide(now time.Duration, unread float64) {
	if now >= l.review {
		maps.DeleteFunc(l.rates, func(n int, _ []float64) bool { return n > l.readers })
		l.review, l.wait = now+l.wait, 2*l.wait
	}
	tried := slices.Sorted(maps.Keys(l.rates))
	var best, bestSpeed float64
	for _, n := range tried {
		best, bestSpeed = max(best, l.rate(n)), max(bestSpeed, l.rate(n)/float64(n))
	}
	rate := l.rate(l.readers)
	// needed is how many readers would give this rate if they were not in each other's way.
	needed := int(math.Ceil(rate / bestSpeed))
	hindered := rate/float64(l.readers) < crowded*bestSpeed
	switch fewest := tried[slices.IndexFunc(tried, func(n int) bool { return leastGain*l.rate(n) >= best })]; {
	case fewest != l.readers:
		// What is known of that number may be old, so it is judged again.
		l.readers = fewest
		l.rates[fewest] = []float64{l.rate(fewest)}
	case hindered && needed < l.readers && l.rates[needed] == nil:
		l.readers = needed
	case l.readers == tried[len(tried)-1]:
		// The latest chunk shows first that the work has become harder.
		own := l.rates[l.readers]
		// Where the readers slow each other down, another adds too little to repay its start in a short scan.
		if seconds := unread / min(rate, own[len(own)-1]); !hindered || seconds >= workForEach.Seconds() {
			l.readers = l.more(seconds)
		}
	}
}

// settled reports whether the number of readers is likely to stay for a while.
// A lone reader that has tried no helper only believes that little work remains.
func (l *learner) settled() bool {
	tried := l.readers > 1 || len(l.rates) > 1 || l.most == 1
	return l.started && (tried && !l.trying() || l.sated >= fewestSamples)
}

// longest returns the time that a chunk should take at most until then. Verdicts need short chunks.
func (l *learner) longest() time.Duration { return max(headStart, trialChunk*l.shortest) }
