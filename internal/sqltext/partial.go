package sqltext

// AnalyzePartial is Analyze for a statement whose aggregates, groups and order are meant for each
// chunk on its own, since a last statement will merge the results. Any key will do for it.
func AnalyzePartial(text string, syn Syntax) *Statement {
	p := parser{partial: true}
	return p.analyze(text, syn, false)
}

// perChunk makes GROUP BY and ORDER BY mere text that ends each chunk, with no say in the key.
func (p *parser) perChunk(c *clauses) {
	sel := p.sel
	if order := c[clauseOrder]; c.has(clauseOrder) {
		first := order.keyword
		if c.has(clauseGroup) {
			first = c[clauseGroup].keyword
		}
		sel.Grouping = p.span(first, order.hi)
	}
	sel.Partial, sel.GroupBy, sel.OrderBy, sel.Order = true, nil, nil, Span{}
}
