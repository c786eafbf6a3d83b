package sqltext

import "strings"

// clause numbers the parts of a SELECT, in the order in which they must come.
type clause int

const (
	clauseList clause = iota // whatever stands before the first keyword
	clauseFrom
	clauseWhere
	clauseGroup
	clauseHaving
	clauseWindow
	clauseOrder
	clauseLimit // LIMIT, OFFSET and FETCH together
	clauseFor
	clauseOption
	clauseCount
)

// part is the tokens [lo, hi) of a clause, and the index of the keyword before them.
type part struct{ keyword, lo, hi int }

type clauses [clauseCount]part

func (c *clauses) has(k clause) bool { return c[k].lo > 0 }

// clauses cuts the range at its keywords.
func (p *parser) clauses(lo, hi int) (c clauses) {
	current := clauseList
	c[current].lo = lo
	for i := lo; i < hi; i = p.next(i) {
		k, words := p.clauseAt(i)
		switch {
		case words == 0, k == clauseLimit && current == clauseLimit:
		case k <= current || i+words >= hi:
			p.unknown(i)
		default:
			c[current].hi = i
			current = k
			c[k] = part{keyword: i, lo: i + words}
			i += words - 1
		}
	}
	c[current].hi = hi
	for _, part := range c[clauseFrom:] {
		if part.lo > 0 && part.lo == part.hi {
			p.unknown(part.keyword)
		}
	}
	return c
}

// clauseAt returns the clause that starts at i and the length of its keyword, which is 0 if none does.
func (p *parser) clauseAt(i int) (k clause, words int) {
	var starts bool
	switch w := p.at(i); w {
	case "from":
		k, starts = clauseFrom, !p.reads(i-2, "is", "distinct") && !p.reads(i-3, "is", "not", "distinct")
	case "where":
		k, starts = clauseWhere, true
	case "group", "order":
		if p.at(i+1) != "by" || p.at(i-1) == "for" { // An index hint can be FOR ORDER BY.
			return 0, 0
		}
		if w == "group" {
			return clauseGroup, 2
		}
		return clauseOrder, 2
	case "having":
		k, starts = clauseHaving, true
	case "window":
		k, starts = clauseWindow, p.isName(i+1) && p.at(i+2) == "as"
	case "limit", "fetch":
		k, starts = clauseLimit, p.role(i) == roleSyntax
	case "offset":
		k, starts = clauseLimit, p.is(Postgres) || !p.is(SQLite) && p.isOffset(i)
	case "for":
		k, starts = clauseFor, !p.is(MySQL) || p.at(i-1) != "index" && p.at(i-1) != "key"
	case "option":
		k, starts = clauseOption, p.is(SQLServer)
	}
	if !starts {
		return 0, 0
	}
	return k, 1
}

// isOffset tells the keyword OFFSET from a column or an alias of that name.
func (p *parser) isOffset(i int) bool {
	k := p.kind(i + 1)
	return p.endsOperand(i-1) &&
		(k == kindNumber || k == kindParam || p.isIdent(i+1) || p.at(i+1) == "(" || p.at(i+1) == "+")
}

// checkClauses refuses the clauses that cannot be split where s stands.
func (p *parser) checkClauses(c *clauses, s *scope) {
	if c.has(clauseLimit) && s.place == placeTop {
		p.limit(c[clauseLimit], s)
	} else if c.has(clauseLimit) {
		p.picksRows(strings.ToUpper(p.at(c[clauseLimit].keyword)), wholeResult, s)
	}
	if c.has(clauseFor) {
		p.checkFor(c[clauseFor], s)
	}
	for _, k := range [...]clause{clauseFor, clauseOption} {
		for i := c[k].lo; i < c[k].hi && s.place == placeTop; i++ {
			p.list[i].notCall = true
		}
	}
	if o := c[clauseOption]; c.has(clauseOption) && (p.at(o.lo) != "(" || p.next(o.lo) != o.hi) {
		p.unknown(o.keyword)
	}
	p.namedWindows(c[clauseWindow], s)
	if s.place == placeTop && c.has(clauseHaving) && !s.grouped {
		p.refuse("HAVING without GROUP BY treats all rows as one group; use WHERE, or group by the key")
	}
}

func (p *parser) checkFor(c part, s *scope) {
	switch w := p.at(c.lo); {
	case w == "system_time":
		p.refuse("FOR SYSTEM_TIME reads versions of rows, in which a key repeats; query the current rows or the history table")
	case w != "xml" && w != "json":
		p.unknown(c.keyword)
	case s.place == placeTop:
		p.refuse("FOR " + strings.ToUpper(w) + " makes one document of all rows; drop it and encode the rows as you read")
	default:
		for i := c.lo; i < c.hi; i = p.next(i) {
			p.list[i].notCall = true
		}
	}
}
