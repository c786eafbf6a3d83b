package sqltext

// Link is an AND term of WHERE or ON that sets two columns equal.
type Link struct {
	Span        Span
	Left, Right Name
	// Outer is true if it is a condition of an outer join, and so need not hold of a row of the result.
	// Joined is then the source that a left join adds, or -1.
	Outer  bool
	Joined int
}

// Using is a column by which an inner join's USING ties a source to those before it.
type Using struct {
	Source int
	Column Ident
}

// links adds to sel the links among the AND terms of a range.
func (p *parser) links(lo, hi int, outer bool, joined int) {
	for p.at(lo) == "(" && p.next(lo) == hi && !p.get(lo).query {
		lo, hi = p.inside(lo)
	}
	switch ands, plain := p.conjunctions(lo, hi); {
	case !plain:
	case len(ands) > 0:
		for _, and := range append(ands, hi) {
			p.links(lo, and, outer, joined)
			lo = and + 1
		}
	default:
		equals := p.nameEnd(lo)
		if left, right := p.column(lo, equals), p.column(equals+1, hi); left != nil && right != nil && p.comparisonAt(equals) == "=" {
			p.sel.Links = append(p.sel.Links, Link{Span: p.span(lo, hi), Left: left, Right: right, Outer: outer, Joined: joined})
		}
	}
}

// existences adds to sel the subqueries that EXISTS tests in a range.
func (p *parser) existences(lo, hi int) {
	for i := lo; i < hi; i++ {
		if p.get(i).query {
			if p.at(i-1) == "exists" {
				p.sel.Exists = append(p.sel.Exists, p.span(p.inside(i)))
			}
			i = p.next(i) - 1
		}
	}
}

// using notes the USING whose parenthesis is at i.
func (p *parser) using(i int, inner bool) {
	if p.sel.Merges = true; !inner {
		return
	}
	for _, column := range p.namesAt(i) {
		p.sel.Using = append(p.sel.Using, Using{Source: len(p.sel.Sources) - 1, Column: column})
	}
}
