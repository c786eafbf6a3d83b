package sqltext

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Outline is where the parts of any statement lie, whether or not it may be split.
type Outline struct {
	// Whole is the statement without the comments and semicolons round it.
	Whole Span
	// Arms is the part of Whole after any WITH clause, if the statement is a UNION, INTERSECT or
	// EXCEPT at its top level.
	Arms Span
	// Query is true if the statement starts with SELECT, WITH or VALUES.
	Query bool
	// OddSpace is the first character outside strings, quoted names and comments that looks like a
	// space or like nothing, and is not ASCII. Most databases read it as part of a name.
	OddSpace Span
}

// OutlineOf needs only tokens, so it also serves for text that Analyze refuses.
func OutlineOf(text string, syn Syntax) (o Outline) {
	if len(text) > maxText {
		return o
	}
	var l lexer
	l.lex(text, syn)
	o.OddSpace = l.oddSpace()
	if l.pairBrackets() != "" || l.broken {
		return o
	}
	lo, hi := l.start(), len(l.list)
	for hi > lo && l.at(hi-1) == ";" {
		hi--
	}
	o.Whole, o.Query = l.span(lo, hi), l.at(lo) == "select" || l.at(lo) == "with" || l.at(lo) == "values"
	if min(l.find(0, hi, "union"), l.find(0, hi, "intersect"), l.find(0, hi, "except")) < hi {
		o.Arms = l.span(min(l.find(0, hi, "select"), l.find(0, hi, "values")), hi)
	}
	return o
}

func (t *tokens) oddSpace() Span {
	for i, k := range t.list {
		if k.kind == kindString || k.kind == kindQuoted || k.kind == kindHint {
			continue
		}
		word := t.written(i)
		if at := strings.IndexFunc(word, isOddSpace); at >= 0 {
			_, size := utf8.DecodeRuneInString(word[at:])
			return Span{int(k.start) + at, int(k.start) + at + size}
		}
	}
	return Span{}
}

// isOddSpace leaves out the joiners U+200C and U+200D, which some scripts spell words with.
func isOddSpace(r rune) bool {
	return r > unicode.MaxASCII && unicode.IsSpace(r) || r == '\u200B' || r == '\u2060' || r == '\uFEFF'
}
