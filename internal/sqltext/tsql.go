package sqltext

import "strings"

var (
	// bareHints may follow a table alone in parentheses, without WITH.
	bareHints = set(`nolock readuncommitted updlock repeatableread serializable readcommitted tablock tablockx
		paglock rowlock nowait readpast xlock snapshot noexpand`)
	// isolationHints override the level of the transaction. Those that hold locks count as writes.
	isolationHints = set(`nolock readuncommitted readpast readcommitted readcommittedlock`)
)

// start returns the first token of the statement proper. T-SQL is often written after a semicolon,
// or after SET NOCOUNT, neither of which changes its rows.
func (t *tokens) start() (i int) {
	for t.is(SQLServer) {
		switch {
		case t.at(i) == ";":
			i++
		case t.reads(i, "set", "nocount", "on"), t.reads(i, "set", "nocount", "off"):
			i += 3
		default:
			return i
		}
	}
	return 0
}

// isBareHint reports whether a table hint without WITH starts at i, as in "orders (NOLOCK)".
func (t *tokens) isBareHint(i int) bool {
	return t.is(SQLServer) && t.at(i) == "(" && bareHints[t.at(i+1)] && t.at(i+2) == ")"
}

// isolationHint needs no parse, so it also finds the hint in a statement that is refused.
func (t *tokens) isolationHint() (hint string) {
	for i := 0; t.is(SQLServer) && i < len(t.list); i++ {
		if w := t.at(i); isolationHints[w] && hint != "READPAST" {
			hint = strings.ToUpper(w)
		}
	}
	return hint
}

// WithoutGo returns a T-SQL script without the GO that ends it. That word, alone on its line, is for
// the editor, and the server would take it for an alias.
func WithoutGo(text string, syn Syntax) string {
	if syn.Flavor != SQLServer || len(text) > maxText {
		return text
	}
	var l lexer
	l.lex(text, syn)
	for last := len(l.list) - 1; last > 0 && l.at(last) == "go"; last-- {
		start := int(l.list[last].start)
		if !strings.Contains(text[l.list[last-1].end:start], "\n") {
			break
		}
		text = text[:start]
	}
	return text
}
