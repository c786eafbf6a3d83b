package chunker

import (
	"slices"
	"testing"

	"github.com/splitsql/splitsql/internal/engine"
)

// simulate has equally fast workers read so many rows of 64 bytes, of which the planner expected
// estimate. It returns the number of chunks, and how many rows' time passed.
func simulate(workers int, rows, estimate int64) (chunks int, took int64) {
	const width, tick = 64, 100
	s := newSizer(Size{Units: float64(estimate), Width: width, Workers: workers}, nil)
	reading, lengths := make([]*quota, workers), make([]int64, workers)
	for ; rows > 0 || slices.ContainsFunc(reading, func(q *quota) bool { return q != nil }); took += tick {
		for i := range reading {
			if reading[i] == nil && rows > 0 {
				reading[i] = s.Next(64 << 20 / int64(workers+2)).(*quota)
				lengths[i] = min(rows, reading[i].units)
				reading[i].cut.measured = lengths[i] < rows
				rows, chunks = rows-lengths[i], chunks+1
			}
			if q := reading[i]; q != nil {
				q.rows = min(q.rows+tick, lengths[i])
				if q.bytes = q.rows * width; q.rows == lengths[i] {
					q.End(engine.Finished)
					reading[i] = nil
				}
			}
		}
	}
	return chunks, took
}

// Each chunk costs a round trip, and a worker that ends early wastes its link.
func TestWorkersFinishTogetherInFewChunks(t *testing.T) {
	const workers, rows = 8, 2_000_000
	for _, c := range []struct {
		name       string
		estimate   int64
		mostChunks int
		mostTime   float64 // of a perfect share
	}{
		{"a right estimate", rows, 32, 1.02},
		{"a tenth too low", rows * 9 / 10, 48, 1.02},
		{"a tenth too high", rows * 11 / 10, 32, 1.15},
		{"half", rows / 2, 56, 1.35},
		{"none", 0, 56, 1.35},
	} {
		chunks, took := simulate(workers, rows, c.estimate)
		if share := float64(took) / (rows / workers); chunks > c.mostChunks || share > c.mostTime {
			t.Errorf("%s: %d chunks in %.2f of a perfect share's time; want at most %d and %.2f", c.name, chunks, share, c.mostChunks, c.mostTime)
		}
	}
}
