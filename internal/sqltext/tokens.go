package sqltext

import "iter"

// tokens is a lexed text. Its methods take indexes into list, and any index is safe unless they
// return a Span. A pair lo, hi is the half-open range of tokens [lo, hi).
type tokens struct {
	text, lower string
	syn         Syntax
	list        []token
	// steps counts looks at bytes and tokens, so that tests can hold the work to linear.
	steps int
}

func (t *tokens) is(f Flavor) bool { return t.syn.Flavor == f }

func (t *tokens) get(i int) token {
	t.steps++
	if i < 0 || i >= len(t.list) {
		return token{}
	}
	return t.list[i]
}

func (t *tokens) kind(i int) kind { return t.get(i).kind }

// at returns a symbol, or a word that may be a keyword, in lower case. Other tokens give "".
func (t *tokens) at(i int) string {
	if k := t.get(i); k.kind == kindWord || k.kind == kindSymbol {
		return t.lower[k.start:k.end]
	}
	return ""
}

// folded returns any token in lower case.
func (t *tokens) folded(i int) string {
	k := t.get(i)
	return t.lower[k.start:k.end]
}

func (t *tokens) written(i int) string {
	k := t.get(i)
	return t.text[k.start:k.end]
}

// reads reports whether words stand at i.
func (t *tokens) reads(i int, words ...string) bool {
	for n, w := range words {
		if t.at(i+n) != w {
			return false
		}
	}
	return true
}

// past returns the index after words if they stand at i, and otherwise i.
func (t *tokens) past(i int, words ...string) int {
	if t.reads(i, words...) {
		return i + len(words)
	}
	return i
}

// next returns the index after the token at i, or after the whole bracket that it opens.
func (t *tokens) next(i int) int { return max(i, int(t.get(i).closer)) + 1 }

// inside returns the range that the bracket at i encloses.
func (t *tokens) inside(i int) (lo, hi int) { return i + 1, max(i+1, int(t.get(i).closer)) }

func (t *tokens) span(lo, hi int) Span {
	if lo >= hi {
		return Span{}
	}
	return Span{int(t.list[lo].start), int(t.list[hi-1].end)}
}

// find returns the index of the first word outside brackets, or hi.
func (t *tokens) find(lo, hi int, word string) int {
	for i := lo; i < hi; i = t.next(i) {
		if t.at(i) == word {
			return i
		}
	}
	return hi
}

// entries yields the ranges between the commas outside brackets. An empty range has no entries.
func (t *tokens) entries(lo, hi int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i := lo; lo < hi && i <= hi; {
			end := t.find(i, hi, ",")
			if !yield(i, end) {
				return
			}
			i = end + 1
		}
	}
}

// arity counts the entries in the parenthesis at i.
func (t *tokens) arity(i int) (n int) {
	for range t.entries(t.inside(i)) {
		n++
	}
	return n
}

// pairBrackets links each bracket to its closer, and marks the parentheses that hold queries.
func (t *tokens) pairBrackets() (problem string) {
	var buffer [16]int
	open := buffer[:0]
	for i := range t.list {
		switch s := t.at(i); s {
		case "(", "[":
			if open = append(open, i); len(open) > maxDepth {
				return reasonTooDeep
			}
		case ")", "]":
			if len(open) == 0 || (t.at(open[len(open)-1]) == "(") != (s == ")") {
				return reasonUnbalanced
			}
			o := open[len(open)-1]
			open = open[:len(open)-1]
			t.list[o].closer = int32(i) //nolint:gosec // At most maxText.
			t.list[o].query = s == ")" && t.startsQuery(o+1)
		}
	}
	if len(open) > 0 {
		return reasonUnbalanced
	}
	return ""
}

func (t *tokens) startsQuery(i int) bool {
	switch t.at(i) {
	case "select", "with", "values", "table":
		return true
	}
	return t.get(i).query && afterQuery[t.at(t.next(i))]
}

func (t *tokens) isName(i int) bool {
	k := t.kind(i)
	return k == kindWord || k == kindLabel || k == kindQuoted
}

func (t *tokens) role(i int) role {
	if t.kind(i) != kindWord {
		return roleName
	}
	return keywords[t.syn.Flavor][t.at(i)]
}

// isIdent reports whether the token is a name and no keyword.
func (t *tokens) isIdent(i int) bool { return t.isName(i) && t.role(i) == roleName }

// endsOperand reports whether an expression can end with the token.
func (t *tokens) endsOperand(i int) bool {
	switch t.kind(i) {
	case kindNone, kindHint:
		return false
	case kindSymbol:
		return t.at(i) == ")" || t.at(i) == "]"
	case kindWord:
		return t.role(i) != roleSyntax && !t.reads(i-2, "at", "time", "zone")
	default:
		return true
	}
}

func (t *tokens) ident(i int) Ident {
	switch k := t.kind(i); {
	case k == kindQuoted, k == kindString:
		s := t.written(i)
		if k == kindString && isLetter(t.folded(i)[0]) {
			s = s[1:]
		}
		return Ident{Name: unquote(s)}
	case t.is(Postgres):
		return Ident{Name: t.folded(i)}
	default:
		return Ident{Name: t.written(i)}
	}
}

// nameEnd returns the index after the dotted name at i, or i if there is none.
func (t *tokens) nameEnd(i int) int {
	if !t.isName(i) {
		return i
	}
	for t.at(i+1) == "." && t.isName(i+2) {
		i += 2
	}
	return i + 1
}

func (t *tokens) name(lo, hi int) Name {
	n := make(Name, 0, (hi-lo+1)/2)
	for i := lo; i < hi; i += 2 {
		n = append(n, t.ident(i))
	}
	return n
}

// column returns the range as a name if it is nothing but a column, and otherwise nil.
func (t *tokens) column(lo, hi int) Name {
	if lo < hi && t.isIdent(lo) && t.nameEnd(lo) == hi {
		return t.name(lo, hi)
	}
	return nil
}

// key is the form under which two spellings of a name may be the same name.
func (t *tokens) key(id Ident) string {
	if t.is(Postgres) {
		return id.Name
	}
	return LowerASCII(id.Name)
}
