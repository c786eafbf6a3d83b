package temporal

import (
	"context"
	"sync"
	"time"

	"go.temporal.io/sdk/worker"
)

const (
	eagerSlots = 3
	slotDelay  = 3 * time.Second
)

// slots lets a worker take eagerSlots parts at once, and one more for each slotDelay in which it has
// finished none. So short parts go to whoever is free, and long ones do not keep a dead worker's
// part waiting.
type slots struct {
	worker.WorkerTuner
	most  int
	freed chan struct{}

	mu    sync.Mutex
	taken int
}

func (s *slots) GetActivityTaskSlotSupplier() worker.SlotSupplier { return s }

func (s *slots) ReserveSlot(ctx context.Context, _ worker.SlotReservationInfo) (*worker.SlotPermit, error) {
	for limit := eagerSlots; !s.take(limit); {
		select {
		case <-s.freed:
		case <-time.After(slotDelay):
			limit = s.most
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return &worker.SlotPermit{}, nil
}

func (s *slots) take(limit int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken >= min(limit, s.most) {
		return false
	}
	s.taken++
	return true
}

func (s *slots) ReleaseSlot(worker.SlotReleaseInfo) {
	s.mu.Lock()
	s.taken--
	s.mu.Unlock()
	select {
	case s.freed <- struct{}{}:
	default:
	}
}

func (*slots) TryReserveSlot(worker.SlotReservationInfo) *worker.SlotPermit { return nil }
func (*slots) MarkSlotUsed(worker.SlotMarkUsedInfo)                         {}
func (s *slots) MaxSlots() int                                              { return s.most }
