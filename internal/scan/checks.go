package scan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/drift"
	"github.com/splitsql/splitsql/internal/engine"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/planner"
	"github.com/splitsql/splitsql/internal/rowbuf"
)

// precedent is what the plans of a call must agree with: its checkpoint, and then its latest plan.
type precedent struct {
	basis *checkpoint.Basis
	// baseline is nil until there has been a plan.
	baseline *drift.Baseline
}

// Basis returns what the call's latest plan, or else its checkpoint, takes for granted. It may be nil.
func (c *Call) Basis() *checkpoint.Basis { return c.past.Load().basis }

// establish gives a split plan its basis, which must agree with the call's earlier work.
func (p *Prepared) establish(ctx context.Context) (*precedent, error) {
	plan, lead, past := p.Plan, p.sessions.Lead(), p.call.past.Load()
	// The planner has done this, unless it read no bound.
	if err := lead.Survey(ctx, plan.Needs.Tables, []string{p.call.Request.Text}); err != nil {
		return nil, err
	}
	baseline := p.sessions.Baseline()
	var key []string
	for _, k := range append([]*checkpoint.Key{plan.Work.Key}, plan.Work.Arms...) {
		for i := 0; k != nil && i < len(k.Columns); i++ {
			key = append(key, k.Columns[i].Name)
		}
	}
	if plan.Window != nil {
		key = append(key, plan.Window.Stamp.Name)
	}
	plan.Work.Basis = baseline.Complete(columnNames(plan.Columns), key)
	err := baseline.Continues(ctx, lead, past.basis)
	if change := drift.Change(""); past.baseline == nil && errors.As(err, &change) {
		return nil, fault.Mismatch("%s; start again", string(change))
	}
	return &precedent{basis: plan.Work.Basis, baseline: baseline}, err
}

func columnNames(columns []rowbuf.Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

// checked holds each chunk to the names and types of the plan's columns.
type checked struct {
	engine.Chunker
	// named and typed say for which columns that is possible. The database may name an expression
	// after its text, which a chunk respells, and may take its type from the plan that it chooses.
	named, typed []bool
}

func check(chunker engine.Chunker, plan *planner.Plan, baseline *drift.Baseline) checked {
	c := checked{Chunker: chunker}
	for i, column := range plan.Columns {
		c.named = append(c.named, baseline.HasColumn(column.Name))
		c.typed = append(c.typed, plan.Query.KeepsType(i))
	}
	return c
}

func (c checked) Check(cursor, result []rowbuf.Column) error {
	if err := c.Chunker.Check(cursor, result); err != nil {
		return err
	}
	for i, want := range cursor {
		got := result[i]
		if c.named[i] && got.Name != want.Name {
			return drift.Change(fmt.Sprintf("a table was altered during the scan, and column %d is now %s in place of %s", i+1, got.Name, want.Name))
		}
		if types := []string{want.DatabaseType, got.DatabaseType}; c.typed[i] && types[0] != types[1] && !slices.Contains(types, "") {
			return drift.Change(fmt.Sprintf("a table was altered during the scan, and the column %s now has the type %s in place of %s", want.Name, types[1], types[0]))
		}
	}
	return nil
}
