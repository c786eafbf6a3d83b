package sqltext

import (
	"slices"
	"strconv"
	"strings"
)

const (
	maxText  = 16 << 20
	maxDepth = 1000
)

type kind uint8

const (
	kindNone     kind = iota // outside the text
	kindWord                 // an unquoted name or a keyword
	kindLabel                // an unquoted name that cannot be a keyword, after a dot or AS
	kindQuoted               // a quoted name
	kindString               // a string, with its prefix and quotes
	kindNumber               // a number without a sign
	kindParam                // a placeholder
	kindVariable             // @x on MySQL, and @@x
	kindSymbol               // an operator or punctuation
	kindHint                 // MySQL's /*+ */ after SELECT
)

type token struct {
	start, end int32
	// closer is the index of the token that closes this bracket, or 0.
	closer int32
	kind   kind
	// query marks a parenthesis that holds a query.
	query bool
	// notCall marks a name that the parser found to be no function, though a parenthesis follows, and
	// a 'now' that it has noted as a Clock.
	notCall bool
}

// lexer cuts text into tokens. It carries on past what it cannot read, so that the search for
// writes sees as much as there is.
type lexer struct {
	tokens
	pos int

	params     []Param
	highest    int            // the highest placeholder number so far
	numbers    map[string]int // of SQLite's named placeholders
	problem    string         // the first reason to refuse the text
	broken     bool           // a token does not end, so the rest of the text is unknown
	executable bool           // an executable comment was seen
	inComment  bool           // pos is inside an executable comment
	// skipExecutable reads executable comments as a server does that is too old for them.
	skipExecutable bool
}

func (l *lexer) run() {
	l.list = make([]token, 0, min(len(l.text)/4+4, 1024))
	for l.pos < len(l.text) {
		if c := l.peek(0); isSpace(c) {
			l.pos++
		} else if !l.comment() {
			l.token(c)
		}
	}
}

// peek returns the byte n places ahead in lower case, or 0 past the end.
func (l *lexer) peek(n int) byte {
	l.steps++
	if l.pos+n < len(l.lower) {
		return l.lower[l.pos+n]
	}
	return 0
}

func (l *lexer) ahead(prefix string) bool {
	l.steps++
	return strings.HasPrefix(l.lower[l.pos:], prefix)
}

func (l *lexer) skipWhile(ok func(byte) bool) {
	for ok(l.peek(0)) {
		l.pos++
	}
}

func (l *lexer) refuse(reason string) {
	if l.problem == "" {
		l.problem = reason
	}
}

func (l *lexer) unterminated() {
	l.pos, l.broken = len(l.text), true
	l.refuse(reasonUnterminated)
}

// emit adds the token that runs from start to pos.
func (l *lexer) emit(k kind, start int) {
	l.list = append(withRoom(l, l.list), token{kind: k, start: int32(start), end: int32(l.pos)}) //nolint:gosec // At most maxText.
}

// withRoom grows a long list that is full to what the whole text seems to need, though at most
// eightfold. By append's small steps, a list of a million tokens would allocate five times its size.
func withRoom[T any](l *lexer, list []T) []T {
	n := len(list)
	if n < cap(list) || n < 256 {
		return list
	}
	rest := float64(len(l.text)-l.pos) / float64(l.pos)
	return slices.Grow(list, int(float64(n)*min(rest+0.125, 7)))
}

func (l *lexer) token(c byte) {
	start := l.pos
	switch {
	case l.quotedToken(c), l.placeholder(c):
	case isDigit(c), c == '.' && isDigit(l.peek(1)) && !l.touchesName():
		l.number()
	case isLetter(c), c == '$' && l.is(MySQL), c == '#' && l.is(SQLServer):
		l.word(start)
	case c == '@' && (l.is(MySQL) || l.is(SQLServer)):
		l.pos++
		l.skipWhile(func(c byte) bool { return c == '@' || isNamePart(c) })
		l.emit(kindVariable, start)
	case c == '$' && l.is(SQLServer) && isDigit(l.peek(1)): // money
		l.pos++
		l.decimal()
		l.emit(kindNumber, start)
	case l.is(Postgres) && isOperatorPart(c):
		l.postgresOperator()
	default:
		l.symbol(c)
	}
}

// touchesName reports whether a name ends just at pos on MySQL, where t.1st is a column.
func (l *lexer) touchesName() bool {
	last := len(l.list) - 1
	return l.is(MySQL) && l.isName(last) && int(l.list[last].end) == l.pos
}

func (l *lexer) word(start int) {
	if l.is(SQLServer) {
		l.skipWhile(isSQLServerNamePart)
	} else {
		l.skipWhile(isNamePart)
	}
	k := kindWord
	switch l.at(len(l.list) - 1) {
	case ".":
		k = kindLabel
	case "as":
		if !afterAs[l.lower[start:l.pos]] {
			k = kindLabel
		}
	}
	l.emit(k, start)
}

func (l *lexer) number() {
	start := l.pos
	if l.is(MySQL) && l.at(len(l.list)-1) == "." {
		l.word(start)
		return
	}
	switch radix := l.peek(1); {
	case l.peek(0) == '0' && radix == 'x':
		l.pos += 2
		l.skipWhile(isHex)
	case l.peek(0) == '0' && (radix == 'b' || radix == 'o') && isDigit(l.peek(2)):
		l.pos += 2
		l.skipWhile(isDigit)
	default:
		if whole := l.decimal(); !whole {
			l.emit(kindNumber, start)
			return
		}
	}
	if l.is(MySQL) && isNamePart(l.peek(0)) {
		l.word(start)
		return
	}
	l.emit(kindNumber, start)
}

// decimal skips a number, and reports whether it had neither a point nor an exponent.
func (l *lexer) decimal() (whole bool) {
	digit := isDigit
	if l.is(Postgres) || l.is(SQLite) {
		digit = func(c byte) bool { return isDigit(c) || c == '_' }
	}
	l.skipWhile(digit)
	end := l.pos
	if l.peek(0) == '.' {
		l.pos++
		l.skipWhile(digit)
	}
	if l.peek(0) == 'e' {
		n := 1
		if c := l.peek(1); c == '+' || c == '-' {
			n++
		}
		if isDigit(l.peek(n)) || l.is(SQLServer) { // SQL Server reads 1e as a number.
			l.pos += n
			l.skipWhile(digit)
		}
	}
	return l.pos == end
}

// placeholder reads a parameter, if one starts with c.
func (l *lexer) placeholder(c byte) bool {
	if c != '?' && c != '$' && c != ':' && c != '@' {
		return false
	}
	start, next := l.pos, l.peek(1)
	marks := l.is(SQLite) || l.is(Standard) || l.is(SQLServer) && l.syn.QuestionMarks
	var p Param
	switch {
	case l.is(SQLite) && c != '?' && isNamePart(next):
		p = l.sqliteNamed()
	case isDigit(next) && (marks && c != '@' || c == '$' && l.is(Postgres)):
		p.Ordinal = ordinal(l.afterSigil(isDigit))
	case c == '?' && (marks || l.is(MySQL)):
		l.pos++
		p.Ordinal = l.highest + 1
	case l.atName(0):
		p.Name = l.afterSigil(func(c byte) bool { return c < 0x80 && c != '$' && isNamePart(c) })
	case c == '@' && l.is(SQLServer) && isNamePart(next):
		p.Name = l.afterSigil(isSQLServerNamePart)
		if p.Name[0] == 'p' || p.Name[0] == 'P' {
			p.Ordinal = ordinal(p.Name[1:])
		}
	default:
		return false
	}
	if l.is(SQLite) || l.pos == start+1 { // Only SQLite counts on from a numbered placeholder.
		l.highest = max(l.highest, p.Ordinal)
	}
	p.Span = Span{start, l.pos}
	l.params = append(withRoom(l, l.params), p)
	l.emit(kindParam, start)
	return true
}

// atName reports whether one of pgx's named arguments starts n places ahead.
func (l *lexer) atName(n int) bool {
	return l.is(Postgres) && l.syn.AtNames && l.peek(n) == '@' && isLetter(l.peek(n+1)) && l.peek(n+1) < 0x80
}

func (l *lexer) afterSigil(ok func(byte) bool) string {
	l.pos++
	start := l.pos
	l.skipWhile(ok)
	return l.text[start:l.pos]
}

func (l *lexer) sqliteNamed() Param {
	start := l.pos
	name := l.afterSigil(isNamePart)
	if l.ahead("(") || l.ahead("::") { // Tcl's forms, which are part of the name
		l.refuse(unknownSyntax(l.text[start:l.pos]))
	}
	written := l.text[start:l.pos]
	if l.numbers == nil {
		l.numbers = map[string]int{}
	}
	if l.numbers[written] == 0 {
		l.numbers[written] = l.highest + 1
	}
	return Param{Name: name, Ordinal: l.numbers[written]}
}

// ordinal returns the value of digits, or 0 if that is not a small whole number.
func ordinal(digits string) int {
	n, err := strconv.ParseUint(digits, 10, 30)
	if err != nil {
		return 0
	}
	return int(n)
}

// postgresOperator reads a run of operator characters. Signs at its end stand alone, as in a<-1,
// unless the run has a character that standard SQL's operators lack.
func (l *lexer) postgresOperator() {
	start := l.pos
	l.pos++
	for isOperatorPart(l.peek(0)) && !l.ahead("--") && !l.ahead("/*") && !l.atName(0) {
		l.pos++
	}
	end := l.pos
	if run := l.text[start:end]; !strings.ContainsAny(run, "~!@#%^&|`?") {
		l.pos = start + max(1, len(strings.TrimRight(run, "+-")))
	}
	l.emit(kindSymbol, start)
	for l.pos < end {
		l.pos++
		l.emit(kindSymbol, l.pos-1)
	}
}

var longSymbols = [...]string{"<=>", "->>", "->", "<=", ">=", "<>", "!=", "!<", "!>", "==", "||", "&&", "<<", ">>", ":=", "::"}

func (l *lexer) symbol(c byte) {
	start, n := l.pos, 1
	switch c {
	case '(', ')', '[', ']', ',', ';', '.', '+', '*', '/', '%', '^', '~':
	case '<', '>', '=', '!', '-', '|', '&', ':':
		for _, s := range longSymbols {
			if l.ahead(s) {
				n = len(s)
				break
			}
		}
	default:
		if l.problem == "" {
			l.problem = unknownSyntax(l.text[start : start+1])
		}
	}
	l.pos += n
	l.emit(kindSymbol, start)
}

func isSpace(c byte) bool    { return c == ' ' || '\t' <= c && c <= '\r' }
func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isHex(c byte) bool      { return isDigit(c) || 'a' <= c && c <= 'f' }
func isLetter(c byte) bool   { return 'a' <= c && c <= 'z' || c == '_' || c >= 0x80 }
func isNamePart(c byte) bool { return isLetter(c) || isDigit(c) || c == '$' }

func isSQLServerNamePart(c byte) bool { return isNamePart(c) || c == '#' || c == '@' }
func isOperatorPart(c byte) bool      { return strings.IndexByte("+-*/<>=~!@#%^&|`?", c) >= 0 }

// LowerASCII folds as the databases fold keywords, and keeps every byte in its place.
func LowerASCII(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return 'A' <= r && r <= 'Z' }) {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for i := range len(s) {
		c := s[i]
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		b.WriteByte(c)
	}
	return b.String()
}
