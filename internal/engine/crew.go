package engine

import (
	"time"

	"github.com/splitsql/splitsql/internal/backoff"
)

// crew says how many workers read, and measures what that gives. The engine's lock guards it.
type crew struct {
	// learner is nil if all workers read from the start.
	learner *learner
	began   time.Time
	// seated counts the helpers that take part.
	seated int
	// reading counts the chunks that are being read, and hunger the calls of Take that wait.
	reading, hunger integral
	// fed is when the consumer last finished a batch.
	fed time.Time
}

// integral sums a count over time.
type integral struct {
	count int
	since time.Time
	sum   time.Duration
}

func (i *integral) at(now time.Time) time.Duration {
	return i.sum + time.Duration(i.count)*now.Sub(i.since)
}

func (i *integral) add(now time.Time, n int) { i.sum, i.since, i.count = i.at(now), now, i.count+n }

// moment is the crew's measures at one time.
type moment struct {
	at              time.Time
	reading, hunger time.Duration
}

func (c *crew) now() moment {
	now := time.Now()
	return moment{now, c.reading.at(now), c.hunger.at(now)}
}

// readers returns how many workers should read. The caller holds mu.
func (e *Engine) readers() int {
	if e.crew.learner == nil {
		return e.workers
	}
	return e.crew.learner.readers
}

// endHeadStart lets helpers join the first reader.
func (e *Engine) endHeadStart() error {
	if backoff.Sleep(e.work, headStart) == nil {
		e.mu.Lock()
		defer e.mu.Unlock()
		cut, unread := e.job.Gauge.Progress()
		e.crew.learner.start(time.Since(e.crew.began), cut, unread)
		e.changed.Broadcast()
	}
	return nil
}

// learn takes a chunk of so many units that was read to its end. The caller holds mu.
func (e *Engine) learn(from moment, units int64) {
	if e.crew.learner == nil {
		return
	}
	to := e.crew.now()
	took := to.at.Sub(from.at)
	_, unread := e.job.Gauge.Progress()
	e.crew.learner.observe(to.at.Sub(e.crew.began), sample{
		units: float64(units), took: took,
		readers: float64(to.reading-from.reading) / float64(took), hungry: float64(to.hunger-from.hunger) / float64(took),
	}, unread)
}

// nextQuota opens a quota of the length that suits the consumer, the readers and a throttle. The caller holds mu.
func (e *Engine) nextQuota() Quota {
	// loneChunk is the slots in a chunk of a reader that has no others to share the work with.
	const loneChunk = 4
	bytes, aim := e.buffers.slot(), Aim{Readers: e.workers}
	if l := e.crew.learner; l != nil && l.settled() {
		aim.Readers = l.readers
	} else if l != nil {
		aim.Longest = l.longest()
	}
	switch {
	case !e.flowing():
		bytes /= 2 // room to spare
	case aim.Readers == 1 && e.buffers.grown():
		bytes *= loneChunk
	}
	if e.limits.Throttle != nil {
		bytes, aim.Longest, aim.Strict = min(bytes, throttledBytes), throttledTime, true
	}
	if e.job.Gauge != nil {
		e.job.Gauge.Aim(aim)
	}
	return e.job.Cutter.Next(bytes)
}

// flowing reports whether the consumer takes rows as fast as they are read, and a chunk could stop
// at any row if that changed. It is false where a stop loses the chunk's rest. The caller holds mu.
func (e *Engine) flowing() bool {
	return e.ledger.keyOf != nil && !e.ordered && !e.limits.Guarantee.ClaimsAhead() && e.buffers.held < e.buffers.slot()/2
}

// mayRead reports whether the worker has a seat, or one is free. A helper gives up a seat that is
// no longer wanted. The caller holds the engine's lock.
func (w *worker) mayRead() bool {
	if w.seated && w.crew.seated >= w.readers() {
		w.seat(false)
	}
	return w.anchor || w.seated || w.crew.seated < w.readers()-1
}

// seat takes or gives up a helper's seat. The caller holds the engine's lock.
func (w *worker) seat(taken bool) {
	switch {
	case w.anchor || w.seated == taken:
		return
	case taken:
		w.crew.seated++
	default:
		w.crew.seated--
	}
	w.seated = taken
}
