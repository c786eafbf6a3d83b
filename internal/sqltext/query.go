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
	place place
	// start is the offset of its first token.
	start            int
	windows          map[string]int // the parenthesis of each named window
	fickle           bool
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
	var arms []run
	for more := true; more; {
		end := i
		for end < hi && !p.isSetOperation(end) {
			end = p.next(end)
		}
		arms, more = append(arms, run{i, end}), end < hi
		i = p.past(p.past(end+1, "all"), "distinct")
	}
	if len(arms) > 1 {
		if p.stmt.Compound = true; where == placeTop {
			p.unionAll(arms)
			p.sel.Nested, where = true, placeDerived
		}
	}
	for _, arm := range arms {
		p.arm(arm.lo, arm.hi, where)
	}
	for _, entry := range ctes {
		stack := p.ctes[p.key(entry.Ident)]
		p.ctes[p.key(entry.Ident)] = stack[:len(stack)-1]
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
func (p *parser) with(lo, hi int) (end int, names []*cte) {
	if p.at(lo) != "with" {
		return lo, nil
	}
	i := p.past(lo+1, "recursive")
	recursive := i > lo+1 || p.is(SQLite) || p.is(SQLServer)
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
		entry := &cte{Ident: p.ident(i), body: body}
		if as > i+1 {
			entry.columns = i + 1
		}
		names = append(names, entry)
		i = p.searchAndCycle(p.next(body), hi)
		more = p.at(i) == ","
	}
	// Where a CTE cannot see later ones, their names still mean tables in its body.
	seesAll := p.is(SQLite) || recursive && p.is(Postgres)
	if seesAll {
		p.declare(names...)
	}
	for _, entry := range names {
		if recursive && !seesAll {
			p.declare(entry)
		}
		p.subquery(entry.body, placeDerived)
		if !recursive {
			p.declare(entry)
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

func (p *parser) declare(ctes ...*cte) {
	if p.ctes == nil {
		p.ctes = map[string][]*cte{}
	}
	for _, entry := range ctes {
		p.ctes[p.key(entry.Ident)] = append(p.ctes[p.key(entry.Ident)], entry)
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
	s := &scope{place: where, start: p.span(lo, hi).Start, grouped: c.has(clauseGroup), ordered: c.has(clauseOrder)}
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
	} else if first == "select" && p.is(Postgres) {
		p.nameClocks(list)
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
			p.distinctOn(i+2, s)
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

const wholeResult = "applies to the whole result; write ORDER BY the key with OFFSET and FETCH"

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
