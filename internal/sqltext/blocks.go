package sqltext

import (
	"slices"
	"sort"
)

// A statement is a tree of SELECT blocks. Analyze describes the root, and notes where its children
// lie. Block describes one of those when it is asked for, which keeps the first reading linear.

// Block is a query within a statement, read as if it stood alone. One of its fields is set.
type Block struct {
	Select *Select
	// Arms are the SELECTs of a UNION ALL.
	Arms []Span
	// Refusal says why no column can partition its rows.
	Refusal string
}

// Inner is the query behind a derived table or a CTE.
type Inner struct {
	Span Span
	// Names renames its first columns.
	Names []Ident
	// Shared is true for a CTE that the statement reads in more than this one place.
	Shared bool
}

// cte is one entry of a WITH clause.
type cte struct {
	Ident
	// body is the parenthesis round its query, and columns that round its names, or 0.
	body, columns int
	uses          int
}

// Block describes the query in a span that the statement's description has named.
func (s *Statement) Block(span Span) Block {
	p := parser{lexer: lexer{tokens: s.reading.tokens}, stmt: &Statement{}, sel: &Select{}, cteAt: s.reading.cteAt, again: true}
	from := func(offset int) int {
		return sort.Search(len(p.list), func(i int) bool { return int(p.list[i].start) >= offset })
	}
	lo, hi := from(span.Start), from(span.End)
	for p.get(lo).query && p.next(lo) == hi {
		lo, hi = p.inside(lo)
	}
	switch p.query(lo, hi, placeTop); {
	case p.problem != "":
		return Block{Refusal: p.problem}
	case p.sel.Arms != nil:
		return Block{Arms: p.sel.Arms}
	}
	p.resolveCTEs()
	return Block{Select: p.sel}
}

// reading is what Block needs of the first reading.
type reading struct {
	tokens tokens
	// cteAt has the CTE that a name in FROM means, by the name's place.
	cteAt map[int]*cte
}

// innerAt returns the query in the parenthesis at i.
func (p *parser) innerAt(i int) *Inner { return &Inner{Span: p.span(p.inside(i))} }

// namesAt reads the list of columns in the parenthesis at i.
func (p *parser) namesAt(i int) (names []Ident) {
	for lo := range p.entries(p.inside(i)) {
		names = append(names, p.ident(lo))
	}
	return names
}

// resolveCTEs completes the sources that are CTEs, once all their uses have been counted.
func (p *parser) resolveCTEs() {
	for source, entry := range p.cteSources {
		inner := p.sel.Sources[source].Inner
		inner.Span, inner.Shared = p.innerAt(entry.body).Span, entry.uses > 1
		if entry.columns > 0 {
			own := p.namesAt(entry.columns)
			inner.Names = slices.Concat(inner.Names, own[min(len(inner.Names), len(own)):])
		}
	}
}

// unionAll notes the arms of a set operation at the top, or refuses it.
func (p *parser) unionAll(arms []run) {
	for _, arm := range arms[:len(arms)-1] {
		if !p.reads(arm.hi, "union", "all") {
			p.refuse(map[bool]string{
				true:  "UNION compares the rows of all its SELECTs; write UNION ALL if none can repeat",
				false: "INTERSECT and EXCEPT compare whole results; write them with EXISTS or NOT EXISTS",
			}[p.at(arm.hi) == "union"])
		}
	}
	last := arms[len(arms)-1]
	if c := p.clauses(p.next(last.lo), last.hi); c.has(clauseOrder) || c.has(clauseLimit) {
		p.refuse("ORDER BY and LIMIT apply to all the SELECTs of a UNION ALL together; drop them")
	} else if c.has(clauseFor) || c.has(clauseOption) {
		p.refuse("FOR and OPTION apply to all the SELECTs of a UNION ALL together; drop them")
	}
	for _, arm := range arms {
		p.sel.Arms = append(p.sel.Arms, p.span(arm.lo, arm.hi))
	}
}
