package sqltext

import (
	"slices"
	"strings"
)

// CallKind is what a name in a statement was taken for.
type CallKind uint8

// The kinds of call. A field is the f of t.f, which PostgreSQL may read as f(t).
const (
	CallScalar CallKind = iota
	CallAggregate
	CallSet
	CallField
	CallOperator
)

// Call is a name or symbol that was taken for a built-in or a column by its spelling alone. A
// database may have a routine of its own under that name.
type Call struct {
	Name string
	Kind CallKind
}

// Comparison is a column beside constants, at any depth and under any operator such as NOT or OR.
type Comparison struct {
	Column string
	// Equal is true for =, <=> and IN, and false for a range.
	Equal bool
	// Values are single strings, numbers or placeholders. Each may stand in a cast or a call.
	Values []Span
}

// Traits is what the expressions of a statement, or of one item of its select list, are made of.
// Each errs towards true.
type Traits struct {
	// AllColumns is true if there is a * that stands for columns, and Varies if any column is used.
	AllColumns, Varies bool
	// Aggregates is true if there is an aggregate, and SumsQuotients if one has a division that may not end.
	Aggregates, SumsQuotients bool
	// Divides is true if there is such a division anywhere.
	Divides bool
	// Chooses is true if there is an IF or a CASE, and Picks if a function returns one of its arguments.
	Chooses, Picks bool
	// Searches is true if there is MySQL's MATCH ... AGAINST.
	Searches bool
}

// exactDivisors add no more digits than MySQL gives a quotient.
var exactDivisors = set(`10 100 1000 10000 10.0 100.0 1000.0`)

var pickers = set(`coalesce ifnull nullif nvl nvl2 greatest least any_value`)

func (p *parser) traits(lo, hi int) (t Traits) {
	aggregateEnd := 0
	for i := lo; i < hi; i++ {
		switch w, call := p.at(i), p.at(i+1) == "("; {
		case w == "*":
			t.AllColumns = t.AllColumns || p.at(i+1) == "," || p.at(i+1) == "from"
		case w == "/" && !exactDivisors[p.folded(i+1)]:
			t.Divides, t.SumsQuotients = true, t.SumsQuotients || i < aggregateEnd
		case w == "case", w == "if" && call:
			t.Chooses = true
		case pickers[w] && call:
			t.Picks = true
		case w == "against" && call && p.is(MySQL):
			t.Searches = true
		case !p.isName(i):
		case !call:
			t.Varies = t.Varies || p.isColumnUse(i, i+1)
		case classify(p.functionName(i), p.syn.Flavor) == classAggregate:
			t.Aggregates, aggregateEnd = true, max(aggregateEnd, p.next(i+1))
		}
	}
	return t
}

// survey notes what only the catalog can judge: the calls that were assumed, and the comparisons.
func (p *parser) survey(lo, hi int) {
	p.stmt.Traits = p.traits(lo, hi)
	for i := lo; i < hi; i++ {
		switch {
		case p.is(MySQL):
			p.noteComparison(i)
		case !p.is(Postgres):
		case p.kind(i) == kindSymbol && isOperatorPart(p.at(i)[0]):
			p.assume(strings.Replace(p.at(i), "!=", "<>", 1), CallOperator)
		case p.at(i-1) == "." && p.isName(i) && p.at(i+1) != "(":
			p.assume(p.functionName(i), CallField)
		}
	}
}

func (p *parser) assume(name string, kind CallKind) {
	call := Call{name, kind}
	if p.assumed[call] {
		return
	}
	if p.assumed == nil {
		p.assumed = map[Call]bool{}
	}
	p.assumed[call] = true
	p.stmt.Assumed = append(p.stmt.Assumed, call)
}

// noteComparison records the comparison whose operator is at i, if there is one.
func (p *parser) noteComparison(i int) {
	column, c := i-1, Comparison{Equal: true}
	if p.at(column) == "not" {
		column--
	}
	switch p.at(i) {
	case "=", "<=>", "<", "<=", ">", ">=":
		c.Equal = p.at(i) == "=" || p.at(i) == "<=>"
		if c.Values = []Span{p.constantAt(i + 1)}; !p.isName(column) {
			column, c.Values[0] = p.nameEnd(i+1)-1, p.constantAt(i-1)
		}
	case "in":
		c.Values = make([]Span, 0, p.arity(i+1))
		for lo := range p.entries(p.inside(i + 1)) {
			c.Values = append(c.Values, p.constantAt(lo))
		}
	case "between":
		const longest = 16 // tokens of a lower end
		c.Equal, c.Values = false, []Span{p.constantAt(i + 1), p.constantAt(p.find(i, i+longest, "and") + 1)}
	}
	if c.Values = slices.DeleteFunc(c.Values, Span.Empty); len(c.Values) > 0 && p.isName(column) {
		c.Column = p.ident(column).Name
		p.stmt.Comparisons = append(p.stmt.Comparisons, c)
	}
}

// constantAt returns the constant that starts an operand, past any sign, type or name of a function.
func (p *parser) constantAt(i int) Span {
	const deepest = 4
	for end := i + deepest; i < end; i++ {
		switch k := p.kind(i); {
		case k == kindString, k == kindNumber, k == kindParam:
			return p.span(i, i+1)
		case p.at(i) != "(" && p.at(i) != "-" && !p.isIdent(i):
			return Span{}
		}
	}
	return Span{}
}
