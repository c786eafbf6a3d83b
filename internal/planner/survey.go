package planner

import (
	"context"
	"slices"

	"github.com/splitsql/splitsql/internal/sqltext"
)

// survey has the database record what the plan takes for granted: every table and view that the query
// reads, and all the SQL that it runs. That must come before any bound is read.
func (p *planner) survey(ctx context.Context) error {
	var names []sqltext.Name
	texts, seen := []string{p.req.Text}, map[string]bool{}
	for queue := slices.Clone(p.plan.Statement.Tables); len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		table, quoted := p.table(name), p.req.Spec.QuoteName(name)
		if table == nil || seen[quoted] {
			continue
		}
		seen[quoted], names = true, append(names, name)
		if texts = append(texts, table.Policies...); p.relations[table].Definition != nil {
			texts, queue = append(texts, table.Definition), append(queue, p.relations[table].Definition.Tables...)
		}
	}
	return p.db.Survey(ctx, names, texts)
}
