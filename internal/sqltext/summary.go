package sqltext

import "slices"

// Summary is a query for totals or top rows, taken apart. Totals have aggregates, GROUP BY or
// DISTINCT. Top rows have none of those, but ORDER BY and LIMIT.
type Summary struct {
	Text   string
	Params []Param
	// Clocks are the uses of the clock, to which the chunks and the last statement must give one moment.
	Clocks []Clock
	// Top is true for top rows, which have no Keys, Aggregates, Items, Having or Order.
	Top bool
	// Refusal says why the results of chunks cannot be merged. What follows is then incomplete.
	Refusal string

	// Body runs from the first token to the last before LIMIT. Limit includes its keyword.
	Body, Limit Span
	// Count and Skip are the number or placeholder of LIMIT and of OFFSET.
	Count, Skip Span
	// With includes its keyword, and List, From and Where do not. Modifiers follow SELECT, less DISTINCT.
	With, List, From, Where Span
	Modifiers               []Span
	// Distinct is true if DISTINCT applies to the groups. Without other grouping, it makes Keys instead.
	Distinct bool
	Ordered  bool
	// Divides is true if WITH or FROM computes a quotient.
	Divides bool

	Keys       []Key
	Aggregates []Aggregate
	Items      []Expression
	Having     Expression
	Order      []Ordering
	// Windows is true if an expression has a window function over the groups.
	Windows bool
}

// Operand is an expression over one row of FROM.
type Operand struct {
	Span Span
	// Column is set if it is nothing but a column.
	Column Name
	// Divides is true if it has a quotient or an average that is not rounded.
	Divides bool
	// Collates is true if it has COLLATE, and Chooses if it has a CASE or a call.
	Collates, Chooses bool
}

// Key is a value that all rows of a group share.
type Key struct {
	Operand
	// Implied is true for a column that GROUP BY lacks. The rows share it only if the other keys determine it.
	Implied bool
}

// Aggregate is a call of count, sum, total, avg, min, max, bit_and, bit_or or bit_xor.
type Aggregate struct {
	// Function is in lower case.
	Function string
	// Operands is empty for count(*). Only count(DISTINCT a, b) has several.
	Operands []Operand
	Distinct bool
	// Rest is what follows the name: the parenthesis, and any FILTER clause.
	Rest Span
}

// Expression is an expression over one group, as the pieces that it is written with.
type Expression []Piece

// Piece is some text of an Expression, or stands for the key, aggregate or item at Index.
type Piece struct {
	Kind  PieceKind
	Span  Span
	Index int
	// Compared is true if it may be an operand of a comparison.
	Compared bool
}

// PieceKind says what a Piece is.
type PieceKind uint8

// The kinds of Piece. An item is named by its alias or its place.
const (
	PieceText PieceKind = iota
	PieceKey
	PieceAggregate
	PieceItem
)

// Ordering is a term of ORDER BY. Direction is ASC or DESC, and NULLS FIRST or LAST, if written.
type Ordering struct {
	Expression
	Direction Span
}

// Summarize takes apart a query for totals or top rows, and returns nil for any other text. It
// judges only what the last statement must compute: AnalyzePartial judges the rest. Where an alias
// may hide a column of FROM, it asks isColumn.
func Summarize(text string, syn Syntax, isColumn func(name string) bool) *Summary {
	if len(text) > maxText {
		return nil
	}
	s := summarizer{isColumn: isColumn, out: &Summary{Text: text}}
	s.stmt, s.sel = &Statement{}, &Select{}
	s.lex(text, syn)
	if s.problem != "" || s.pairBrackets() != "" || !s.cut() {
		return nil
	}
	s.read()
	s.out.Params, s.out.Clocks, s.out.Refusal = s.params, s.stmt.Clocks, s.problem
	return s.out
}

// Divides reports whether a text, such as the definition of a view, has a quotient or an average
// that is not rounded. It is true of an empty text, and of one that cannot be read.
func Divides(text string, syn Syntax) bool {
	if text == "" || len(text) > maxText {
		return true
	}
	var l lexer
	l.lex(text, syn)
	return l.problem != "" || l.pairBrackets() != "" || l.divides(0, len(l.list))
}

var roundings = set(`round truncate floor ceil ceiling cast convert`)

func (t *tokens) divides(lo, hi int) bool {
	for i := lo; i < hi; i++ {
		switch w := t.at(i); {
		case w == "/", w == "avg" && t.at(i+1) == "(":
			return true
		case roundings[w] && t.at(i+1) == "(":
			i = t.next(i+1) - 1
		}
	}
	return false
}

// run is the tokens [lo, hi).
type run struct{ lo, hi int }

// summarizer fills a Summary.
type summarizer struct {
	parser
	isColumn func(string) bool
	out      *Summary

	parts clauses
	// items are the expressions of the select list, and aliases their names.
	items   []run
	aliases []Ident
	// keys and calls are the tokens of out.Keys and out.Aggregates.
	keys, calls []run
	// merges is true if a join makes one column of two, so that c and t.c may differ.
	merges bool
}

// mostTerms bounds the lists in which names are looked up, and so the work.
const mostTerms = 250

// cut finds the clauses, and reports whether they are those of totals or top rows.
func (s *summarizer) cut() bool {
	end := len(s.list)
	for s.at(end-1) == ";" {
		end--
	}
	first := 0
	if s.at(0) == "with" {
		first = s.find(0, end, "select")
	}
	for i := first; i < end; i = s.next(i) {
		if s.isSetOperation(i) || s.at(i) == ";" {
			return false
		}
	}
	if s.at(first) != "select" {
		return false
	}
	s.parts = s.clauses(first+1, end)
	c, out := &s.parts, s.out
	s.readModifiers()
	if s.problem != "" || !c.has(clauseFrom) || c.has(clauseFor) || c.has(clauseOption) {
		return false
	}
	out.With, out.Body, out.Ordered = s.span(0, first), s.span(0, end), c.has(clauseOrder)
	out.List = s.span(c[clauseList].lo, c[clauseList].hi)
	out.From, out.Where = s.span(c[clauseFrom].lo, c[clauseFrom].hi), s.span(c[clauseWhere].lo, c[clauseWhere].hi)
	out.Divides = s.divides(0, first) || s.divides(c[clauseFrom].lo, c[clauseFrom].hi)
	if limit := c[clauseLimit]; c.has(clauseLimit) {
		out.Body, out.Limit = s.span(0, limit.keyword), s.span(limit.keyword, limit.hi)
	}
	totals := out.Distinct || c.has(clauseGroup) || s.anyOuter(s.isAggregate)
	out.Top = !totals && out.Ordered && c.has(clauseLimit)
	return totals || out.Top
}

func (s *summarizer) readModifiers() {
	list := &s.parts[clauseList]
	for ; list.lo < list.hi; list.lo++ {
		switch w := s.at(list.lo); {
		case w == "distinct", w == "distinctrow" && s.is(MySQL):
			s.out.Distinct = true
		case w == "all":
		case s.kind(list.lo) == kindHint, s.is(MySQL) && (selectModifiers[w] || w == "sql_calc_found_rows"):
			s.out.Modifiers = append(s.out.Modifiers, s.span(list.lo, list.lo+1))
		default:
			return
		}
	}
}

// anyOuter tests the tokens of the select list, HAVING and ORDER BY, outside subqueries.
func (s *summarizer) anyOuter(test func(i int) bool) bool {
	for _, k := range [...]clause{clauseList, clauseHaving, clauseOrder} {
		for i := s.parts[k].lo; i < s.parts[k].hi; i++ {
			if s.get(i).query {
				i = s.next(i) - 1
			} else if test(i) {
				return true
			}
		}
	}
	return false
}

// isAggregate reports whether the name at i calls an aggregate, and not as a window function.
func (s *summarizer) isAggregate(i int) bool {
	if !s.isName(i) || s.at(i+1) != "(" || s.at(i-1) == "." || s.at(i) == "filter" || s.at(i) == "group" {
		return false
	}
	end, aggregate := s.callEnd(i)
	return aggregate && !s.isOver(end)
}

func (s *summarizer) isOver(i int) bool { return s.at(i) == "over" && s.isWindow(i) }

func (s *summarizer) read() {
	c, out := &s.parts, s.out
	out.Windows = s.anyOuter(s.isOver)
	s.checkCalls(0, len(s.list))
	s.readLimit()
	switch {
	case c.has(clauseWindow):
		s.refuse("a WINDOW clause is not merged; write each window after its OVER")
	case out.Top && out.Windows:
		s.refuse("a window function needs the rows that LIMIT drops; compute it after reading")
	case out.Top && c.has(clauseHaving):
		s.refuse("HAVING without GROUP BY is not merged; use WHERE")
	case !out.Top:
		s.readTotals()
	}
}

func (s *summarizer) readLimit() {
	l := s.parts[clauseLimit]
	value := func(i int) Span {
		if k := s.kind(i); k != kindParam && k != kindNumber {
			s.refuse("LIMIT or OFFSET is an expression; write a number, or pass one as an argument")
		}
		return s.span(i, i+1)
	}
	switch length, word := l.hi-l.lo, s.at(l.lo+1); {
	case !s.parts.has(clauseLimit):
	case s.at(l.keyword) != "limit" || length != 1 && (length != 3 || word != "," && word != "offset"):
		s.refuse("only LIMIT and OFFSET with plain numbers are merged; write LIMIT n OFFSET m")
	case length == 1:
		s.out.Count = value(l.lo)
	case word == ",":
		s.out.Skip, s.out.Count = value(l.lo), value(l.lo+2)
	default:
		s.out.Count, s.out.Skip = value(l.lo), value(l.lo+2)
	}
}

func (s *summarizer) readTotals() {
	c, out := &s.parts, s.out
	for i := c[clauseFrom].lo; i < c[clauseFrom].hi; i++ {
		s.merges = s.merges || s.at(i) == "natural" || s.reads(i, "using", "(")
	}
	s.readItems()
	s.readKeys()
	for _, item := range s.items {
		out.Items = append(out.Items, s.expression(item, clauseList))
	}
	out.Having = s.expression(run{c[clauseHaving].lo, c[clauseHaving].hi}, clauseHaving)
	for lo, hi := range s.entries(c[clauseOrder].lo, c[clauseOrder].hi) {
		if s.problem == "" {
			out.Order = append(out.Order, s.ordering(lo, hi))
		}
	}
	s.checkQuotedAliases()
	if len(out.Keys) > 0 && c.has(clauseLimit) && !out.Ordered {
		s.refuse("LIMIT without ORDER BY takes whichever groups come first; add an ORDER BY")
	}
}

func (s *summarizer) readItems() {
	for lo, hi := range s.entries(s.parts[clauseList].lo, s.parts[clauseList].hi) {
		item := s.item(lo, hi)
		if item.Star {
			s.refuse("* among totals is not merged; name the columns")
		} else if item.Alias.Name != "" {
			if hi--; s.at(hi-1) == "as" {
				hi--
			}
		}
		s.items, s.aliases = append(s.items, run{lo, hi}), append(s.aliases, item.Alias)
	}
	if len(s.items) > mostTerms {
		s.refuse(reasonManyTerms)
	}
}

const reasonManyTerms = "the query has over 250 columns, aggregates or terms in GROUP BY; use fewer"

// readKeys reads GROUP BY, or takes the items of a DISTINCT that has no other grouping.
func (s *summarizer) readKeys() {
	c := &s.parts
	if s.out.Distinct && !c.has(clauseGroup) && !s.anyOuter(s.isAggregate) {
		if s.out.Windows || c.has(clauseHaving) {
			s.refuse("DISTINCT beside a window function or HAVING needs all rows; use GROUP BY")
		}
		for _, item := range s.items {
			if !s.isLiteral(item) {
				s.addKey(item, false)
			}
		}
		if s.out.Distinct = false; len(s.keys) == 0 {
			s.refuse("DISTINCT has only constants; use LIMIT 1")
		}
	}
	for lo, hi := range s.entries(c[clauseGroup].lo, c[clauseGroup].hi) {
		s.checkGroupTerm(lo, hi, &scope{})
		if w := s.at(hi - 1); w == "asc" || w == "desc" {
			s.refuse("ASC or DESC in GROUP BY is not merged; drop it")
		}
		if s.problem != "" {
			return
		}
		term := run{lo, hi}
		if n := s.itemAt(term); n >= 0 {
			term = s.items[n]
		} else if n := s.itemNamed(term); n >= 0 && !s.isColumn(s.ident(lo).Name) {
			term = s.items[n]
		}
		if s.isLiteral(term) {
			s.refuse("GROUP BY has a constant; drop it")
		}
		s.addKey(term, false)
	}
}

// isLiteral reports whether GROUP BY or ORDER BY might take the run for the place of an item.
func (s *summarizer) isLiteral(r run) bool {
	for s.at(r.lo) == "(" || s.at(r.lo) == "+" || s.at(r.lo) == "-" {
		r.lo++
	}
	for s.at(r.hi-1) == ")" {
		r.hi--
	}
	k, w := s.kind(r.lo), s.at(r.lo)
	return (r.hi-r.lo == 1 || s.at(r.lo+1) == "collate") &&
		(k == kindNumber || k == kindParam || k == kindString || w == "null" || w == "true" || w == "false")
}

// itemAt returns the item whose place the run is, or -1.
func (s *summarizer) itemAt(r run) int {
	if n := ordinal(s.written(r.lo)); r.hi-r.lo == 1 && s.kind(r.lo) == kindNumber && n <= len(s.items) {
		return n - 1
	}
	return -1
}

// itemNamed returns the item whose alias the run is, or -1.
func (s *summarizer) itemNamed(r run) int {
	if r.hi-r.lo != 1 || !s.isIdent(r.lo) {
		return -1
	}
	named := func(alias Ident) bool { return alias.Name != "" && s.sameName(alias, s.ident(r.lo)) }
	n := slices.IndexFunc(s.aliases, named)
	if n >= 0 && slices.ContainsFunc(s.aliases[n+1:], named) {
		s.refuse("two columns have the alias " + clip(s.aliases[n].Name) + "; give each its own")
	}
	return n
}

func (s *summarizer) addKey(r run, implied bool) int {
	if n := s.keyAt(r); n >= 0 || s.problem != "" {
		return n
	}
	s.keys, s.out.Keys = append(s.keys, r), append(s.out.Keys, Key{Operand: s.operand(r), Implied: implied})
	if len(s.keys) > mostTerms {
		s.refuse(reasonManyTerms)
	}
	return len(s.keys) - 1
}

func (s *summarizer) operand(r run) Operand {
	o := Operand{Span: s.span(r.lo, r.hi), Column: s.column(r.lo, r.hi), Divides: s.divides(r.lo, r.hi)}
	for i := r.lo; i < r.hi; i++ {
		o.Collates = o.Collates || s.at(i) == "collate"
		o.Chooses = o.Chooses || s.at(i) == "case" || s.isName(i) && s.at(i+1) == "("
	}
	return o
}

// checkQuotedAliases guards against SQLite, which lets a filter name an alias. The chunks have no
// such alias, and in double quotes it would pass for a string there.
func (s *summarizer) checkQuotedAliases() {
	runs := slices.Concat(s.keys, s.calls, []run{{s.parts[clauseFrom].lo, max(s.parts[clauseFrom].hi, s.parts[clauseWhere].hi)}})
	for _, r := range runs {
		for i := r.lo; i < r.hi && s.problem == ""; i++ {
			if s.mayBeString(i) && s.itemNamed(run{i, i + 1}) >= 0 && !s.isColumn(s.ident(i).Name) {
				s.refuse("the alias " + clip(s.written(i)) + " is used before the rows are grouped; write out its expression")
			}
		}
	}
}

// mayBeString reports whether the token is a name that SQLite takes for a string if no column has it.
func (s *summarizer) mayBeString(i int) bool {
	return s.is(SQLite) && s.kind(i) == kindQuoted && s.written(i)[0] == '"' && s.at(i-1) != "." && s.at(i+1) != "."
}
