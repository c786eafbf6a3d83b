package sqltext

// Limit is the LIMIT, OFFSET or FETCH of a query.
type Limit struct {
	// Span includes the keywords.
	Span Span
	// Count and Skip are each a number or a placeholder, or absent.
	Count, Skip Span
}

// limit reads the clause into sel.
func (p *parser) limit(c part, s *scope) {
	if !s.ordered {
		p.refuse("LIMIT or OFFSET without ORDER BY takes whichever rows come first; order by the key")
	}
	l := Limit{Span: p.span(c.keyword, c.hi)}
	value := func(i int, into *Span) int {
		if k := p.kind(i); i >= c.hi || k != kindParam && k != kindNumber {
			return c.hi + 1
		}
		*into = p.span(i, i+1)
		if p.at(i+1) == "::" && integerTypes[p.at(i+2)] {
			i += 2
		}
		return p.past(p.past(i+1, "rows"), "row")
	}
	i := c.keyword
	for i < c.hi {
		switch w := p.at(i); {
		case w == "limit" && p.at(i+2) == ",":
			i = value(value(i+1, &l.Skip)+1, &l.Count)
		case w == "limit" && p.pastNoLimit(i+1) > i+1:
			i = p.pastNoLimit(i + 1)
		case w == "limit":
			i = value(i+1, &l.Count)
		case w == "offset":
			i = value(i+1, &l.Skip)
		case w == "fetch":
			i = p.past(value(i+2, &l.Count), "only")
		default:
			i = c.hi + 1
		}
	}
	if i > c.hi {
		p.refuse("LIMIT, OFFSET or FETCH has more than a number or an argument; write LIMIT n OFFSET m")
	}
	p.sel.Limit = l
}

var integerTypes = set(`int integer bigint int4 int8`)

// pastNoLimit skips the count that stands for all rows, which ORMs write before an OFFSET.
func (p *parser) pastNoLimit(i int) int {
	switch {
	case p.is(Postgres):
		return p.past(i, "all")
	case p.is(SQLite) && p.at(i) == "-" && p.kind(i+1) == kindNumber && p.written(i+1) == "1":
		return i + 2
	case p.is(MySQL) && p.kind(i) == kindNumber && p.written(i) == "18446744073709551615":
		return i + 1
	}
	return i
}
