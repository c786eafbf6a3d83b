package dialects

import (
	"context"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
)

// postgresPlan is a step of EXPLAIN.
type postgresPlan struct {
	Type     string         `json:"Node Type"`
	Provider string         `json:"Custom Plan Provider"`
	Seek     string         `json:"Index Cond"`
	Recheck  string         `json:"Recheck Cond"`
	Filter   string         `json:"Filter"`
	Name     string         `json:"Subplan Name"`
	Rows     float64        `json:"Plan Rows"`
	Width    int            `json:"Plan Width"`
	Cost     float64        `json:"Total Cost"`
	Startup  float64        `json:"Startup Cost"`
	Role     string         `json:"Parent Relationship"`
	Workers  float64        `json:"Workers Planned"`
	Children []postgresPlan `json:"Plans"`
}

// read returns the most rows that pass through a step on the way to the result.
func (p *postgresPlan) read() float64 {
	rows := p.Rows
	for i := range p.Children {
		if child := &p.Children[i]; child.Role == "Outer" || child.Role == "Subquery" {
			rows = max(rows, child.read()*max(p.Workers, 1))
		}
	}
	return rows
}

// work returns the cost of the plan with two changes, so that a chunk and the whole can be compared.
// A range of an index costs what its rows would in sequence, where the planner says from twice to
// forty times that. And a merge join pays for all of its inputs, as it would in a late chunk.
func (p *postgresPlan) work() float64 {
	// A filter reads columns that the width leaves out.
	const rowCost, rowHeader, pageBytes, filterCost = 0.01, 28, 8192, 2
	perRow := rowCost + float64(rowHeader+p.Width)/pageBytes
	subqueries := slices.ContainsFunc(p.Children, func(child postgresPlan) bool { return child.Role != "Outer" })
	switch {
	case p.Seek == "" && p.Recheck == "", subqueries:
	case p.Filter == "":
		return min(p.Cost, p.Rows*perRow)
	case len(p.Children) == 1: // Rows counts only those that pass, and the bitmap's count all
		return min(p.Cost/2, p.Children[0].Rows*perRow*filterCost)
	default:
		return p.Cost / 2
	}
	own, inputs := p.Cost, 0.0
	for i := range p.Children {
		// What runs again for each row is counted in the step's own cost.
		if child := &p.Children[i]; child.Role != "SubPlan" && (child.Role != "Inner" || p.Type != "Nested Loop") {
			own, inputs = own-child.Cost, inputs+child.work()
		}
	}
	return max(own, 0) + inputs
}

// storesLargeCTE looks for what the cost may not show: a stored CTE has no statistics, so a join of
// it can seem to dwarf its making.
func (p *postgresPlan) storesLargeCTE() bool {
	const large = 50_000
	return strings.HasPrefix(p.Name, "CTE ") && p.read() > large ||
		slices.ContainsFunc(p.Children, func(child postgresPlan) bool { return child.storesLargeCTE() })
}

func (postgresCatalog) Estimate(ctx context.Context, c dialect.Conn, query dialect.Statement) (dialect.Estimate, error) {
	query.Text = "EXPLAIN (FORMAT JSON) " + query.Text
	var plans [1]struct{ Plan postgresPlan }
	if err := scanJSON(ctx, c, query, &plans); err != nil {
		return dialect.Estimate{}, err
	}
	plan := &plans[0].Plan
	return dialect.Estimate{
		Known: true, Rows: plan.Rows, Read: plan.read(), Width: max(plan.Width, 1),
		Work: plan.work(), Startup: plan.Startup, Rebuilds: plan.storesLargeCTE(), Variant: plan.variant(),
	}, nil
}
