package sqltext

// expressions reads a range that belongs to s: its subqueries, aggregates and windows.
func (p *parser) expressions(lo, hi int, s *scope) {
	for i := lo; i < hi; i++ {
		w := p.at(i)
		switch {
		case p.get(i).query:
			p.expressionQuery(i, i > lo)
			i = p.next(i) - 1
		case w == "select", w == ";", w == "qualify" && p.endsOperand(i-1), w == "procedure" && p.is(MySQL):
			p.unknown(i)
		case w == "over" && p.isWindow(i) && s.place == placeTop:
			p.window(i, s)
		case w == "in" && p.is(SQLite) && p.isIdent(i+1):
			p.inTable(i + 1)
		case p.at(i+1) == "(" && p.isName(i):
			p.call(i, s)
		case p.inList && p.is(Postgres) && p.at(i-1) == "." && classify(p.functionName(i), Postgres) == classAggregate:
			p.sel.MayAggregate = true
		}
	}
}

func (p *parser) expressionQuery(i int, inner bool) {
	if inner && p.is(SQLServer) && p.endsOperand(i-1) && !p.isName(i-1) {
		p.unknown(i) // It starts the next statement of a batch.
	}
	if p.at(i-1) == "exists" {
		p.subquery(i, placeExists)
	} else {
		p.subquery(i, placeExpression)
	}
}

// inTable reads the table of SQLite's "x IN table".
func (p *parser) inTable(i int) {
	if end := p.nameEnd(i); p.at(end) != "(" {
		p.noteTable(i, end)
	}
	if p.sel != nil {
		p.sel.Nested = true
	}
}

// call judges the call whose name ends at i by the query that it stands in.
func (p *parser) call(i int, s *scope) {
	if w := p.at(i); w == "filter" && p.at(i-1) == ")" || w == "group" {
		return
	}
	name := p.functionName(i)
	end, aggregate := p.callEnd(i)
	if over := p.past(p.past(end, "ignore", "nulls"), "respect", "nulls"); p.at(over) == "over" && p.isWindow(over) {
		if s.place != placeTop && (!orderFreeWindows[name] || p.windowHas(over+1, "rows")) {
			p.dependsOnOrder(over+1, s)
		}
		return
	}
	switch {
	case !aggregate:
		if s.place == placeTop && classify(name, p.syn.Flavor) == classSet {
			p.sel.Expands = true
		}
	case s.place != placeTop:
		p.innerAggregate(i+1, end, s)
	case !s.grouped && !p.partial:
		p.refuse(reasonAggregate)
	}
}

// callEnd returns the end of the call whose name ends at i, with its WITHIN GROUP and FILTER, and
// whether it is known to be an aggregate.
func (p *parser) callEnd(i int) (end int, aggregate bool) {
	name := p.functionName(i)
	aggregate = classify(name, p.syn.Flavor) == classAggregate
	if aggregate && p.is(SQLite) && (name == "min" || name == "max") {
		aggregate = p.arity(i+1) < 2
	}
	end = p.next(i + 1)
	if p.reads(end, "within", "group", "(") {
		end, aggregate = p.next(end+2), true
	}
	if p.reads(end, "filter", "(") {
		end, aggregate = p.next(end+1), true
	}
	return end, aggregate
}

// innerAggregate judges an aggregate of a subquery by its arguments. SQL gives an aggregate to the
// innermost query that one of its columns comes from, so "SELECT (SELECT max(t.id) FROM u) FROM t"
// has one row.
func (p *parser) innerAggregate(lo, hi int, s *scope) {
	if p.sel == nil { // A view may aggregate at any level.
		return
	}
	unqualified, foreign := false, !s.hasFrom
	for i := lo; i < hi; {
		end := max(p.nameEnd(i), i+1)
		switch {
		case p.get(i).query:
			foreign, end = true, p.next(i)
		case p.isName(i) && p.at(end) == "(":
			if after, aggregate := p.callEnd(end - 1); aggregate { // It gets its own turn.
				end = after
			}
		case !p.isColumnUse(i, end):
		case end-i == 1 && !p.reads(end, ".", "*"):
			unqualified = true
		case p.ownsQualifier(i, end, s):
			return
		default:
			foreign = true
		}
		i = end
	}
	if !s.hasFrom || foreign && !unqualified {
		p.refuse(reasonOuter)
	}
	p.sel.MayAggregate = p.sel.MayAggregate || p.inList && unqualified
}

// ownsQualifier reports whether the name is t.c or t.* for a source t of s.
func (p *parser) ownsQualifier(lo, hi int, s *scope) bool {
	if p.reads(hi, ".", "*") {
		hi += 2
	}
	if hi-lo == 3 {
		id := p.ident(lo)
		return s.aliases[id.Name] || !p.is(MySQL) && s.aliases[p.key(id)]
	}
	// A longer name is compared with the first table alone, which keeps the work linear.
	return len(s.tables) > 0 && s.aliases[s.tables[0].Last().Name] && len(s.tables[0])*2+1 == hi-lo &&
		s.tables[0].String() == p.name(lo, hi-2).String()
}

// isColumnUse reports whether the name [lo, hi) of an expression is a column, and no keyword, type or unit.
func (p *parser) isColumnUse(lo, hi int) bool {
	if !p.isIdent(lo) || p.endsOperand(lo-1) || p.isTypedLiteral(lo) {
		return false
	}
	switch p.at(lo - 1) {
	case "as", "::", "collate", "using", ".":
		return false
	case "(":
		if hi-lo == 1 && keywordFirst[p.syn.Flavor][p.at(lo-2)] {
			return false
		}
	case ",": // CONVERT(x, SIGNED)
		if p.is(MySQL) && (p.at(lo) == "signed" || p.at(lo) == "unsigned" || p.at(lo) == "char") {
			return false
		}
	case "is", "not":
		return p.at(lo) != "unknown"
	}
	return true
}
