package session

import (
	"context"
	"time"
)

// inquiryLimit is how long the server may take to say what it is working on.
const inquiryLimit = 3 * time.Second

// CanInquire reports whether Working may ever know.
func (g *Group) CanInquire() bool {
	return g.config.Spec != nil && g.config.Spec.Working != nil && !g.config.Mock
}

// Working returns the ages of the statements that the server is working on for this account, as
// dialect.Spec does. It asks on an idle session, or else through the pool if that has room.
func (g *Group) Working(ctx context.Context, idle *Session) (ages []time.Duration, known bool) {
	ctx, cancel := context.WithTimeout(ctx, inquiryLimit)
	defer cancel()
	var err error
	if idle != nil {
		err = (&Lead{group: g, session: idle}).Attempt(ctx, func() (err error) {
			ages, err = g.config.Spec.Working(ctx, idle)
			return err
		})
	} else if stats := g.config.Pool.Stats(); stats.MaxOpenConnections == 0 || stats.InUse < stats.MaxOpenConnections {
		ages, err = g.config.Spec.Working(ctx, g.config.Pool)
	}
	// A server that does not show the question itself may hide other statements too.
	return ages, err == nil && len(ages) > 0
}

// Sever interrupts the statement of a session whose connection is dead, where the end of its context
// would not. Any goroutine may call it.
func (s *Session) Sever() {
	if s.lease != nil {
		s.lease.sever()
	}
}
