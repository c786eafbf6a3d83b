package engine

import (
	"database/sql/driver"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/rowbuf"
)

// model plays workers and consumers at random against a ledger of the keys 1 to n.
type model struct {
	ledger
	random  *rand.Rand
	handled map[int64]bool
}

func boundOf(t checkpoint.Tuple) int64 {
	if len(t) == 0 {
		return 0
	}
	return t[0].(int64)
}

func (m *model) firstKey(b *Batch) int64 {
	v, _ := b.rows.Value(0, 0)
	return v.(int64)
}

// work moves a chunk on by one event.
func (m *model) work(c *chunk) {
	from, end := boundOf(c.reached), boundOf(c.Through)
	if m.keyOf == nil {
		from += c.sent.Rows
	}
	switch {
	case c.phase == read:
	case c.phase == pending && c.whole:
		c.phase = reading
	case c.phase == pending:
		m.begin(c, checkpoint.Tuple{min(end, from+1+m.random.Int64N(12))})
	case m.random.IntN(5) == 0:
		if m.keyOf == nil && !c.Begun {
			m.retract(c)
		}
		m.giveBack(c)
	case from == end:
		m.finish(c)
	default:
		b := &Batch{rows: rowbuf.NewBatch(4096), size: int(min(end-from, 1+m.random.Int64N(4)))}
		for i := range int64(b.size) {
			b.rows.AddValues([]driver.Value{from + 1 + i})
		}
		b.last = checkpoint.Tuple{from + int64(b.size)}
		m.publish(c, b)
	}
}

// consume takes a batch, or handles one more row of one that is taken.
func (m *model) consume(c *chunk, ordered bool) {
	if b := m.deliverable(ordered, m.keyOf == nil); b != nil && m.random.IntN(2) == 0 {
		b.taken, b.chunk.Begun = true, true
	} else if len(c.batches) > 0 {
		switch b := c.batches[m.random.IntN(len(c.batches))]; {
		case !b.taken:
		case b.handled == b.size:
			m.release(b)
		default:
			m.handled[m.firstKey(b)+int64(b.handled)] = true
			b.handled++
		}
	}
}

func TestHandledAndRemainingAreEverything(t *testing.T) {
	const n = 60
	for seed := range uint64(100) {
		m := &model{random: rand.New(rand.NewPCG(seed, 0)), handled: map[int64]bool{}}
		m.chunks = []*chunk{newChunk(checkpoint.Span{Through: checkpoint.Tuple{int64(n)}})}
		unique := seed%2 == 0
		if unique {
			m.keyOf = func(rows *rowbuf.Batch, row int) ([]any, error) {
				v, err := rows.Value(row, 0)
				return []any{v}, err
			}
		}
		for step := 0; len(m.chunks) > 0; step++ {
			if c := m.chunks[m.random.IntN(len(m.chunks))]; m.random.IntN(2) == 0 {
				m.work(c)
			} else {
				m.consume(c, seed%4 < 2)
			}
			spans, err := m.remaining()
			times := make([]int, n)
			for key := range m.handled {
				times[key-1]++
			}
			for _, s := range checkpoint.ExactlyOnce.ToResume(spans, unique) {
				for key := boundOf(s.After) + s.Rows; key < boundOf(s.Through); key++ {
					times[key]++
				}
			}
			if err != nil || slices.Min(times) != 1 || slices.Max(times) != 1 {
				t.Fatalf("seed %d, step %d: rows are covered %v times by %+v; %v", seed, step, times, spans, err)
			}
		}
	}
}
