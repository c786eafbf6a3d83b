package scan

import (
	"github.com/splitsql/splitsql/internal/engine"
	"github.com/splitsql/splitsql/internal/planner"
)

// Rehearsed reports whether the driver is a Tap, which stands in for a database in a test.
func (c *Call) Rehearsed() bool { return c.tap != nil }

// StartWhole starts to read the query as one chunk, without planning it.
func (c *Call) StartWhole(within engine.Scope, plan planner.Summary) (*Running, error) {
	return c.readAhead(within, &planner.Plan{Summary: plan})
}
