package sqltext

import "strings"

// place is where a query stands, which decides what it may do.
type place uint8

const (
	placeTop        place = iota
	placeDerived          // a derived table, CTE or view
	placeExpression       // a subquery that gives a value or a set of values
	placeExists           // a subquery under EXISTS
)

// scope is one SELECT.
type scope struct {
	place            place
	grouped, ordered bool
	hasFrom          bool
	// The rest is kept for subqueries alone.
	aliases map[string]bool
	tables  []Name
}

// query reads [WITH ...] and one or more SELECTs joined by set operations.
func (p *parser) query(lo, hi int, where place) {
	if where != placeTop && p.sel != nil {
		p.sel.Nested = true
	}
	i, ctes := p.with(lo, hi)
	if where == placeTop {
		p.sel.With, p.sel.Whole = p.span(lo, i), p.span(lo, hi)
	}
	for {
		end := i
		for end < hi && !p.isSetOperation(end) {
			end = p.next(end)
		}
		if end < hi && where == placeTop {
			p.refuse(strings.ToUpper(p.at(end)) + " combines whole results; run each side as a query of its own")
		}
		p.arm(i, end, where)
		if end >= hi {
			break
		}
		p.stmt.Compound = true
		i = p.past(p.past(end+1, "all"), "distinct")
	}
	for _, id := range ctes {
		stack := p.ctes[p.key(id)]
		p.ctes[p.key(id)] = stack[:len(stack)-1]
	}
}

func (p *parser) isSetOperation(i int) bool {
	switch p.at(i) {
	case "union", "intersect", "except":
		return true
	case "minus":
		return p.is(MySQL) && (p.at(i+1) == "select" || p.at(i+1) == "all" || p.get(i+1).query)
	}
	return false
}

// with reads a WITH clause if there is one, and returns its end and the CTEs that it put in scope.
func (p *parser) with(lo, hi int) (end int, names []Ident) {
	if p.at(lo) != "with" {
		return lo, nil
	}
	i := p.past(lo+1, "recursive")
	recursive := i > lo+1 || p.is(SQLite) || p.is(SQLServer)
	var bodies []int
	for more := true; more; i = p.past(i, ",") {
		as := i + 1
		if p.at(as) == "(" {
			as = p.next(as)
		}
		body := p.past(p.past(as+1, "not"), "materialized")
		if body >= hi || !p.isName(i) || p.at(as) != "as" || p.at(body) != "(" {
			p.unknown(i)
			break
		}
		p.list[i].notCall = true
		names, bodies = append(names, p.ident(i)), append(bodies, body)
		i = p.searchAndCycle(p.next(body), hi)
		more = p.at(i) == ","
	}
	// Where a CTE cannot see later ones, their names still mean tables in its body.
	seesAll := p.is(SQLite) || recursive && p.is(Postgres)
	if seesAll {
		p.declare(names...)
	}
	for n, body := range bodies {
		if recursive && !seesAll {
			p.declare(names[n])
		}
		p.subquery(body, placeDerived)
		if !recursive {
			p.declare(names[n])
		}
	}
	return min(i, hi), names
}

// searchAndCycle skips the SEARCH and CYCLE clauses of a recursive CTE.
func (p *parser) searchAndCycle(i, hi int) int {
	if p.at(i) == "search" {
		i = p.find(i, hi, "set") + 2
	}
	if p.at(i) == "cycle" && p.is(MySQL) {
		i = p.find(i, hi, "restrict") + 1
	} else if p.at(i) == "cycle" {
		i = p.find(i, hi, "using") + 2
	}
	return min(i, hi)
}

func (p *parser) declare(ctes ...Ident) {
	if p.ctes == nil {
		p.ctes = map[string][]Ident{}
	}
	for _, id := range ctes {
		p.ctes[p.key(id)] = append(p.ctes[p.key(id)], id)
	}
}

// subquery reads the query in the parenthesis at i.
func (p *parser) subquery(i int, where place) {
	lo, hi := p.inside(i)
	p.query(lo, hi, where)
}

// arm reads one side of a set operation, or a whole query that has none.
func (p *parser) arm(lo, hi int, where place) {
	first := p.at(lo)
	if lo >= hi || first != "select" && first != "values" && first != "table" && !p.get(lo).query {
		p.unknown(lo)
		return
	}
	if first != "select" && where == placeTop {
		p.refuse(reasonNotSelect)
		where = placeDerived
	}
	c := p.clauses(p.next(lo), hi)
	s := &scope{place: where, grouped: c.has(clauseGroup), ordered: c.has(clauseOrder)}
	list := c[clauseList]
	switch first {
	case "select":
		list.lo = p.head(lo, list.hi, s)
	case "values":
		p.stmt.Compound = true // each row is an arm
	case "table":
		p.from(list.lo, list.hi, s)
		list.lo = list.hi
	case "(":
		p.subquery(lo, where)
	}
	p.checkClauses(&c, s)
	if c.has(clauseFrom) {
		p.from(c[clauseFrom].lo, c[clauseFrom].hi, s)
	}
	if where == placeTop {
		p.describe(lo, list, &c, s)
		p.inList = true
	}
	p.expressions(list.lo, list.hi, s)
	p.inList = p.inList && where != placeTop
	for k := clauseWhere; k <= clauseLimit; k++ {
		p.expressions(c[k].lo, c[k].hi, s)
	}
}

// head reads the hints and modifiers after the SELECT at lo, and returns where the list starts.
func (p *parser) head(lo, hi int, s *scope) int {
	for i := lo + 1; i < hi; i++ {
		switch w := p.at(i); {
		case p.kind(i) == kindHint:
			if strings.Contains(p.folded(i), "set_var") {
				p.refuse("a SET_VAR hint can change the result of each chunk; set the variable in the DSN instead")
			}
		case w == "all", p.is(MySQL) && selectModifiers[w]:
		case w == "distinct" && p.reads(i+1, "on", "("):
			p.picksRows("DISTINCT ON", "compares rows of different chunks; use GROUP BY with the key, or drop rows after reading", s)
			p.expressions(i+2, p.next(i+2), s)
			return p.next(i + 2)
		case w == "distinct", w == "distinctrow" && p.is(MySQL):
			if s.place == placeTop {
				p.sel.Distinct = true
			}
		case w == "sql_calc_found_rows" && p.is(MySQL):
			p.refuse("SQL_CALC_FOUND_ROWS counts on one connection; drop it and count the rows as you read")
		case w == "top" && p.is(SQLServer) && i+1 < hi:
			p.picksRows("TOP", wholeResult, s)
			p.expressions(i+1, p.next(i+1), s)
			return p.past(p.past(p.next(i+1), "percent"), "with", "ties")
		default:
			return i
		}
	}
	return hi
}

const wholeResult = "applies to the whole result; drop it and stop reading instead"

// picksRows judges a construct that keeps some rows and drops others by their order. atTop
// completes the refusal for the top level.
func (p *parser) picksRows(what, atTop string, s *scope) {
	switch {
	case s.place == placeTop:
		p.refuse(what + " " + atTop)
	case s.place == placeDerived:
		p.refuse(what + " in a derived table, CTE or view could give each chunk other rows; store that result in a table first")
	case s.place == placeExpression && !s.ordered:
		p.refuse(what + " in a subquery without ORDER BY could give each chunk other rows; order the subquery by a unique key")
	}
}
