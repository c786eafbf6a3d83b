package splitsql

import (
	"math"
	"slices"
)

const (
	// largestChunk is the bytes at which a chunk's round trips hardly matter. Its slot is twice that.
	largestChunk = 4 << 20
	// largestBatch is the bytes at which handing over a batch no longer matters.
	largestBatch = 128 << 10
	// firstChunk is the bytes of the first chunk, which is small so that rows come at once.
	firstChunk = 256 << 10
	// mostUnits ends a chunk in which a filter passes next to nothing.
	mostUnits = 1 << 20
)

// sizer says how long the next chunk should be, in units: rows of the driving table, or pages. It
// goes by bytes, since a slow consumer spoils timings. The engine's lock guards it.
type sizer struct {
	// fixed is the caller's length, or 0.
	fixed int64
	// slot is the bytes that a worker sets aside for a chunk.
	slot    int64
	workers int

	// yield is the result's rows for each unit, and width the bytes in one of those.
	// Until a chunk has been measured, a unit passes for a row.
	yield, width float64
	measured     bool
	// reach limits the length: it starts at first, and triples with each cut.
	reach, first float64
	// ceiling is set below the length of a chunk that was cut off, and lifts slowly.
	ceiling float64
	// uncut is the units that are thought to lie beyond the open quotas. It falls below 0 if the
	// planner's estimate was too low.
	uncut float64
	open  []*quota
}

// quota is the intended length of a chunk, how its end was found, and what has been read of it.
type quota struct {
	units       int64
	cut         cut
	rows, bytes int64
}

func newSizer(memory int64, workers int) sizer {
	slot := max(1, min(memory/int64(workers+2), 2*largestChunk))
	return sizer{slot: slot, workers: workers, yield: 1, width: 1, reach: 1, ceiling: math.Inf(1)}
}

// expect takes the planner's estimates.
func (s *sizer) expect(units float64, width int, fixed int64) {
	const mostAtFirst = 2048
	s.uncut, s.fixed, s.width = units, fixed, float64(max(width, 1))
	s.first = min(firstChunk/s.width, mostAtFirst)
	s.reach = s.first
}

// assign gives q the length of the next chunk, and counts it as open until drop. If flowing, rows
// leave as fast as they come, so the chunk needs no room to spare.
func (s *sizer) assign(q *quota, flowing bool) {
	bytes := float64(s.slot)
	if !flowing {
		bytes /= 2
	}
	q.units = s.next(bytes)
	s.uncut, s.open = s.uncut-float64(q.units), append(s.open, q)
}

func (s *sizer) drop(q *quota) {
	s.open = slices.DeleteFunc(s.open, func(other *quota) bool { return other == q })
}

func (s *sizer) next(bytes float64) int64 {
	if s.fixed > 0 {
		return max(1, wholeNumber(min(float64(s.fixed), s.ceiling)))
	}
	units := min(bytes/(s.yield*s.width), mostUnits)
	// A chunk is at most a worker's share of all that is unread, so that the workers finish
	// together. Past the estimated end, chunks grow again with the error of the estimate.
	if s.workers > 1 {
		units = min(units, max(math.Abs(s.unread())/float64(s.workers), units/8))
	}
	units = max(1, min(units, s.reach, s.ceiling))
	s.reach = max(s.reach, 3*units)
	return int64(units)
}

func (s *sizer) unread() float64 {
	units := s.uncut
	for _, q := range s.open {
		units += max(0, float64(q.units)-s.unitsIn(q.rows))
	}
	return units
}

func (s *sizer) unitsIn(rows int64) float64 { return float64(rows) / max(s.yield, 1e-6) }

// space returns the bytes to set aside for the next chunk.
func (s *sizer) space() int64 {
	return max(s.slot, wholeNumber(1.25*min(float64(s.fixed), s.ceiling)*s.yield*s.width))
}

// finished learns from a chunk that was read to its end.
func (s *sizer) finished(q *quota) {
	units, rows := float64(q.units), float64(q.rows)
	if q.cut.judge != nil {
		walks := q.cut.judge(rows > 0 && rows >= s.yield*units/3)
		if s.yield > 0 {
			s.uncut += units - rows/s.yield
		}
		if s.yield > 0 && walks {
			s.reach = max(s.first, units/9) // the others wait while the index is walked
		}
	}
	if q.cut.measured {
		s.yield, s.measured = rows/units, true
	}
	if rows > 0 && s.measured {
		s.width = float64(q.bytes) / rows
	}
	s.ceiling *= 1.5
}

// cutOff learns from a chunk that ran out of space, or lost its connection.
func (s *sizer) cutOff(q *quota) {
	if q.cut.judge != nil {
		q.cut.judge(false)
	}
	if q.rows > 0 && q.units > 0 {
		s.uncut += float64(q.units) - s.unitsIn(q.rows)
		s.ceiling = max(1, min(float64(q.units), s.unitsIn(q.rows))/2)
	}
}
