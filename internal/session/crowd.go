package session

import (
	"sync"
	"time"

	"github.com/splitsql/splitsql/internal/dialect"
)

// crowdedFor is how long helpers stay away after a server has refused a scan its first connection.
const crowdedFor = 3 * time.Second

// refusals has the time of the latest such refusal for each *dialect.Spec. The limit is on an account,
// which any pool of the process may use, and a pool does not tell whose it is.
var refusals sync.Map

// noteRefusal has the helpers of all scans give way, if err says that there are too many connections.
func noteRefusal(spec *dialect.Spec, err error) {
	if spec != nil && spec.Crowded != nil && spec.Crowded(err) {
		refusals.Store(spec, time.Now())
	}
}

func (g *Group) crowded() bool {
	stored, _ := refusals.Load(g.config.Spec)
	at, ok := stored.(time.Time)
	return ok && time.Since(at) < crowdedFor
}

// allowance is how many workers the account's limit on connections leaves room for, with one to spare.
func (g *Group) allowance() int {
	if limit := g.baseline.Connections(); limit > 0 {
		return max(1, min(g.config.Workers, limit-1))
	}
	return g.config.Workers
}

// scarce reports whether a helper's connection would be in the way even while it is idle in the pool.
func (g *Group) scarce() bool {
	limit := g.baseline.Connections()
	return g.crowded() || limit > 0 && limit <= 2*g.config.Workers
}

// Wanted reports whether someone may be waiting for the session's connection.
func (s *Session) Wanted() bool {
	if s.lease != nil {
		return s.group.config.Loan.moment.awaited(s.lease.seat)
	}
	stats := s.group.config.Pool.Stats()
	return s.group.crowded() || stats.WaitCount > s.waits && stats.InUse >= stats.MaxOpenConnections
}
