package sqltext

// AnalyzePartial is Analyze for a statement whose aggregates, groups and order are meant for each
// chunk on its own, since a last statement will merge the results. Any key will do for it, unless
// it puts groups in order: a chunk can rank only groups that it has whole.
func AnalyzePartial(text string, syn Syntax) *Statement {
	p := parser{partial: true}
	return p.analyze(text, syn, false)
}

// perChunk makes GROUP BY and ORDER BY text that ends each chunk.
func (p *parser) perChunk(c *clauses) {
	sel := p.sel
	if order := c[clauseOrder]; c.has(clauseOrder) {
		first := order.keyword
		if c.has(clauseGroup) {
			first = c[clauseGroup].keyword
		}
		sel.Grouping = p.span(first, order.hi)
	} else {
		sel.GroupBy = nil
	}
	sel.Partial, sel.OrderBy, sel.Order = true, nil, Span{}
}
