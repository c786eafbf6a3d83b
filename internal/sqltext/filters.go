package sqltext

// filters adds the AND terms of the range to sel.
func (p *parser) filters(lo, hi int) {
	start, end := lo, hi
	for p.at(start) == "(" && p.next(start) == end && !p.get(start).query {
		start, end = p.inside(start)
	}
	if start >= end {
		p.unknown(start)
		return
	}
	ands, plain := p.conjunctions(start, end)
	switch {
	case !plain:
		p.sel.Filters = append(p.sel.Filters, Filter{Span: p.span(lo, hi)})
	case len(ands) == 0:
		f := p.comparison(start, end)
		f.Span = p.span(start, end)
		p.sel.Filters = append(p.sel.Filters, f)
	default:
		for _, and := range append(ands, end) {
			p.filters(start, and)
			start = and + 1
		}
	}
}

// conjunctions returns the ANDs that join the terms of the range. plain is false if something
// binds more loosely than they do, or might.
func (p *parser) conjunctions(lo, hi int) (ands []int, plain bool) {
	cases, betweens := 0, 0
	for i := lo; i < hi; i = p.next(i) {
		if cases += p.caseStep(i, cases); cases > 0 {
			continue
		}
		switch w := p.at(i); {
		case w == "or", w == ",", p.is(MySQL) && (w == "xor" || w == "||"):
			return nil, false
		case w == "between":
			betweens++
		case w == "and" && betweens > 0:
			betweens--
		case w == "and", w == "&&" && p.is(MySQL):
			ands = append(ands, i)
		}
	}
	return ands, cases == 0 && betweens == 0
}

// mirrored gives each comparison as it reads with its sides swapped.
var mirrored = map[string]string{"=": "=", "==": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

// comparison returns the term as "column Op constants", or the zero Filter if it is not certainly that.
func (p *parser) comparison(lo, hi int) Filter {
	if i := p.nameEnd(lo); i < hi && p.isIdent(lo) {
		if op, values := p.predicate(i, hi); op != "" {
			return Filter{Column: p.name(lo, i), Op: op, Values: values}
		}
	}
	for i := lo; i < hi; i = p.next(i) {
		if op := p.comparisonAt(i); op != "" {
			if column := p.column(i+1, hi); column != nil && p.isConstant(lo, i) {
				return Filter{Column: column, Op: mirrored[op], Values: []Span{p.span(lo, i)}}
			}
			break
		}
	}
	return Filter{}
}

func (p *parser) comparisonAt(i int) string {
	if p.at(i) == "==" && !p.is(SQLite) {
		return ""
	}
	return mirrored[mirrored[p.at(i)]]
}

// predicate reads what follows a column, from i. It returns no op unless that compares with constants.
func (p *parser) predicate(i, hi int) (op string, values []Span) {
	ok := true
	take := func(lo, hi int) {
		if ok = ok && p.isConstant(lo, hi); ok {
			values = append(values, p.span(lo, hi))
		}
	}
	isList := func(n int) bool { return p.at(n) == "(" && p.next(n) == hi && !p.get(n).query }
	switch w := p.at(i); {
	case p.past(i, "is", "null") == hi:
		op = "IS NULL"
	case p.past(i, "is", "not", "null") == hi:
		op = "IS NOT NULL"
	case p.is(Postgres) && p.reads(i, "=", "any") && isList(i+2):
		op = "ANY"
		take(p.inside(i + 2))
	case w == "in" && isList(i+1) && i+3 < hi:
		op, values = "IN", make([]Span, 0, (hi-i)/2)
		for lo, end := range p.entries(p.inside(i + 1)) {
			take(lo, end)
		}
	case w == "between":
		op = "BETWEEN"
		and := p.find(i, hi, "and")
		take(i+1, and)
		take(and+1, hi)
	case w == "like":
		op = "LIKE"
		take(i+1, hi)
	case p.comparisonAt(i) != "":
		op = p.comparisonAt(i)
		take(i+1, hi)
	}
	if !ok {
		return "", nil
	}
	return op, values
}

// isConstant reports whether the range certainly has no column, subquery or COLLATE, and outside
// brackets no operator that binds as loosely as a comparison.
func (p *parser) isConstant(lo, hi int) bool {
	if k := p.kind(lo); hi == lo+1 && (k == kindNumber || k == kindParam) {
		return true // as each of a long list is
	}
	depth := 0
	for i := lo; i < hi; i++ {
		switch w := p.at(i); {
		case p.get(i).query, p.kind(i) == kindVariable:
			return false
		case w == "(", w == "[":
			depth++
		case w == ")", w == "]":
			depth--
		case w == "::", w == "as" && depth > 0:
			i = p.typeEnd(i+1) - 1
		case p.kind(i) == kindSymbol:
			if depth == 0 && !arithmetic[w] && (w != "||" || p.is(MySQL)) {
				return false
			}
		case p.isTypedLiteral(i):
			i = p.typeEnd(i) - 1
		case p.isName(i) && !p.isConstantWord(i):
			return false
		}
	}
	return lo < hi && p.endsOperand(hi-1)
}

func (p *parser) isConstantWord(i int) bool {
	switch w := p.at(i); {
	case w == "null", p.role(i) == roleClock:
		return true
	case w == "true", w == "false":
		return p.is(Postgres) || p.is(MySQL) // Elsewhere a column can have that name.
	case w == "array", w == "interval":
		return p.role(i) == roleSyntax || p.at(i+1) == "["
	case timeUnits[w] && p.endsOperand(i-1):
		return true
	default:
		return p.at(i+1) == "(" && p.isIdent(i) && !quantifiers[w]
	}
}

// isTypedLiteral reports whether a type or a character set at i introduces a string, as in DATE '2024-01-31'.
func (t *tokens) isTypedLiteral(i int) bool {
	w := t.at(i)
	return (literalTypes[w] || t.is(MySQL) && w != "" && w[0] == '_') && t.kind(t.typeEnd(i)) == kindString
}

// typeEnd returns the end of the name of the type at i, short of any length in parentheses.
func (t *tokens) typeEnd(i int) int {
	i = t.nameEnd(i)
	i = t.past(t.past(i, "precision"), "varying")
	return t.past(t.past(i, "with", "time", "zone"), "without", "time", "zone")
}
