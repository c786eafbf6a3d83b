package sqltext

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Analyze reads one statement. It accepts any text, and takes time in proportion to its length.
// Text over 16 MiB, or nested over 1,000 deep, is refused and taken to write.
func Analyze(text string, syn Syntax) *Statement {
	var p parser
	return p.analyze(text, syn, false)
}

// Inspect reads the definition of a view: a query, or CREATE VIEW ... AS and a query. It sets
// Refusal if two runs over the same data could give different rows, or if it cannot tell. It
// fills Tables, Functions, Fickle and Body, and leaves Select nil.
func Inspect(definition string, syn Syntax) *Statement {
	var p parser
	return p.analyze(definition, syn, true)
}

// Qualify returns the definition of a view with a quoted schema before each table that has none.
func Qualify(definition string, syn Syntax, schema string) string {
	var p parser
	p.analyze(definition, syn, true)
	slices.Sort(p.bare)
	var text strings.Builder
	done := 0
	for _, start := range slices.Compact(p.bare) {
		text.WriteString(definition[done:start] + " " + schema + ".")
		done = start
	}
	return text.String() + definition[done:]
}

// InspectPolicy is Inspect for the condition of a row security policy of PostgreSQL's. It may read
// settings, since that is how a pool's connections say whom they serve.
func InspectPolicy(condition string) *Statement {
	p := parser{policy: true}
	return p.analyze("SELECT "+condition, Syntax{Flavor: Postgres}, true)
}

// ModeMatters reports whether FlipBackslash or ANSIQuotes could change how text is read.
func ModeMatters(text string, f Flavor) bool {
	return (f == MySQL || f == Postgres) && strings.Contains(text, `\`) ||
		f == MySQL && strings.Contains(text, `"`)
}

// ParseName reads a name such as c, t.c or schema.table, whose parts may be quoted.
func ParseName(text string, syn Syntax) (Name, error) {
	syn.ANSIQuotes = true // No string can stand here, so "x" is a name on MySQL in any mode.
	if len(text) <= maxText {
		var l lexer
		l.lex(text, syn)
		if n := len(l.list); l.problem == "" && n > 0 && l.nameEnd(0) == n && l.onlyNames() {
			return l.name(0, n), nil
		}
	}
	return nil, fmt.Errorf("%q is not a name; write name or qualifier.name, and quote a part that has spaces or punctuation", clip(text))
}

// onlyNames reports whether the text has no comment and no empty name.
func (t *tokens) onlyNames() bool {
	end := 0
	for i, k := range t.list {
		if strings.TrimSpace(t.text[end:k.start]) != "" || t.ident(i).Name == "" {
			return false
		}
		end = int(k.end)
	}
	return strings.TrimSpace(t.text[end:]) == ""
}

// String joins the parts with dots and no quotes. It is for messages, not for SQL.
func (n Name) String() string {
	parts := make([]string, len(n))
	for i, id := range n {
		parts[i] = id.Name
	}
	return strings.Join(parts, ".")
}

// Last returns the last part, or the zero Ident of an empty name.
func (n Name) Last() Ident {
	if len(n) == 0 {
		return Ident{}
	}
	return n[len(n)-1]
}

// Slice returns the text of one of the statement's spans.
func (s *Statement) Slice(span Span) string { return s.Text[span.Start:span.End] }

func (l *lexer) lex(text string, syn Syntax) {
	if syn.Flavor < Standard || syn.Flavor > SQLServer {
		syn.Flavor = Standard
	}
	l.text, l.lower, l.syn = text, LowerASCII(text), syn
	// Some drivers stop at a NUL, and in some encodings a character can end in a backslash.
	if strings.Contains(text, "\x00") || !utf8.ValidString(text) {
		l.refuse("the text has a NUL or is not UTF-8; pass binary values as arguments")
	}
	l.run()
}

// parser fills a Statement. It keeps the first refusal and reads on, to find all tables and functions.
type parser struct {
	lexer
	stmt *Statement
	// sel describes the top-level query. It is nil for a view.
	sel *Select

	ctes              map[string][]*cte // those in scope, innermost last, by key
	tables, functions nameSet
	assumed           map[Call]bool
	// cteAt is that of reading. cteSources has the CTE of each of sel.Sources that is one.
	cteAt, cteSources map[int]*cte
	// bare has the start of each name in a view that is a table's and has no schema.
	bare []int
	// optional holds ranges of sel.Sources that are on the optional side of a join.
	optional [][2]int
	inList   bool // the top-level select list is being read
	again    bool // a Block is being read, whose CTEs are already known
	policy   bool // the text is a row security policy
	partial  bool // see AnalyzePartial
}

func (p *parser) analyze(text string, syn Syntax, view bool) *Statement {
	if len(text) > maxText {
		return &Statement{Text: text, Writes: true, Refusal: "the text is over 16 MiB; pass long values as arguments"}
	}
	p.lex(text, syn)
	p.stmt = &Statement{Text: text, Params: p.params, Isolation: p.isolationHint()}
	if p.is(Standard) {
		p.refuse("the database is not a known one; set Options.Dialect if it speaks a known dialect")
	}
	if problem := p.pairBrackets(); problem != "" || p.broken {
		p.refuse(problem)
		p.stmt.Writes = true
	} else {
		p.statement(view)
	}
	s := p.stmt
	s.Tables, s.Functions, s.Refusal = p.tables.names, p.functions.names, p.problem
	s.TableUses, s.reading = p.tables.uses, reading{p.tokens, p.cteAt}
	if s.Refusal == "" {
		p.resolveCTEs()
		s.Select = p.sel
	}
	if s.Select != nil {
		s.Ordered = len(s.Select.OrderBy) > 0
	} else {
		s.Ordered = p.mentionsOrder()
	}
	return s
}

// mentionsOrder looks at any depth, and into executable comments.
func (p *parser) mentionsOrder() bool {
	for i := range p.list {
		if p.reads(i, "order", "by") {
			return true
		}
	}
	return p.is(MySQL) && (strings.Contains(p.text, "/*!") || strings.Contains(p.text, "/*M!")) && strings.Contains(p.lower, "order")
}

func (p *parser) statement(view bool) {
	lo, hi := p.start(), len(p.list)
	for hi > lo && p.at(hi-1) == ";" {
		hi--
	}
	where := placeTop
	if view {
		where = placeDerived
		lo, hi = p.viewQuery(hi)
		p.stmt.Body = p.span(lo, hi)
	} else {
		p.sel = &Select{}
	}
	if p.writes(lo, hi, p.syn.Flavor) || p.writesIfReadOtherwise() {
		p.stmt.Writes = true
		p.refuse("the statement may write or lock, so it must run exactly once; only a plain SELECT is split")
	}
	end := p.find(lo, hi, ";")
	if end < hi {
		p.refuse("the text holds several statements; send them one at a time")
	}
	p.stmt.Query = end == hi && (p.at(lo) == "select" || p.at(lo) == "with")
	if p.at(lo) == "(" || lo < end && p.startsQuery(lo) {
		p.query(lo, end, where)
	} else {
		p.refuse(reasonNotSelect)
	}
	p.checkCalls(lo, hi)
	p.survey(lo, hi)
}

// viewQuery returns the range of the query in a view's definition.
func (p *parser) viewQuery(end int) (lo, hi int) {
	hi = end
	if p.reads(hi-2, "check", "option") {
		if p.at(hi-3) == "with" {
			hi -= 3
		} else if p.at(hi-4) == "with" {
			hi -= 4
		}
	}
	if p.at(0) == "create" || p.at(0) == "alter" {
		if as := p.find(p.find(0, hi, "view"), hi, "as"); as < hi {
			lo = as + 1
		}
	}
	return lo, hi
}

// nameSet is a list of distinct names, in the order of their arrival.
type nameSet struct {
	names []Name
	uses  []int
	place map[string]int
}

// add tells names apart by their exact spelling, since case can matter outside PostgreSQL too.
func (s *nameSet) add(n Name) {
	key := n[0].Name
	if len(n) > 1 {
		var b strings.Builder
		for _, id := range n {
			b.WriteString(id.Name)
			b.WriteByte(0)
		}
		key = b.String()
	}
	if i, seen := s.place[key]; seen {
		s.uses[i]++
		return
	}
	if s.place == nil {
		s.place = map[string]int{}
	}
	s.place[key] = len(s.names)
	s.names, s.uses = append(s.names, n), append(s.uses, 1)
}
