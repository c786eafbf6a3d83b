package sqltext

import "strings"

// writes reports whether any statement of the range may write or lock under the grammar of f. It
// needs no parse, so it also judges what the parser does not know.
func (t *tokens) writes(lo, hi int, f Flavor) bool {
	for lo < hi {
		end := lo
		for end < hi && t.at(end) != ";" {
			end++
		}
		if lo < end && t.statementWrites(lo, end, f) {
			return true
		}
		lo = end + 1
	}
	return false
}

func (t *tokens) statementWrites(lo, hi int, f Flavor) bool {
	for t.at(lo) == "(" {
		lo++
	}
	switch t.at(lo) {
	case "select", "with", "values", "table":
		for i := lo; i < hi; i++ {
			if t.wordWrites(i, f) || t.callWrites(i, f) {
				return true
			}
		}
		return false
	case "show", "explain", "describe", "desc":
		return f == SQLServer || t.reportWrites(lo, hi, f) // SQL Server would run a procedure of that name.
	}
	return true
}

// reportWrites judges SHOW and EXPLAIN, which run no statement that they name unless told to.
func (t *tokens) reportWrites(lo, hi int, f Flavor) bool {
	for i := lo; i < hi; i++ {
		switch strings.Trim(t.folded(i), `"`) {
		case "analyze", "analyse", ":=":
			return true
		case "into":
			if t.kind(i+1) == kindVariable {
				return true
			}
		}
		if t.callWrites(i, f) {
			return true
		}
	}
	return false
}

func (t *tokens) wordWrites(i int, f Flavor) bool {
	switch w := t.at(i); w {
	case "", ",", "(", ")":
		return false
	case "into":
		return true
	case "update", "delete":
		return f != Postgres || t.at(i-1) == "for" || t.reads(i-2, "no", "key") ||
			t.isName(i-1) && (t.at(i-2) == "set" || t.at(i-2) == "using") // the end of a CTE's SEARCH or CYCLE
	case "insert":
		return f != Postgres && t.at(i+1) != "(" // There it never comes without INTO.
	case "as", "materialized":
		// PostgreSQL does not reserve UPDATE and DELETE. They are verbs at the start of a CTE, or after it.
		return f == Postgres && t.at(i+1) == "(" && (t.changesRows(i+2) || t.changesRows(t.next(i+1)))
	case ":=":
		return f != Postgres // There it names an argument.
	case "for":
		return t.at(i+1) == "share" || t.reads(i+1, "key", "share") || t.reads(i-2, "next", "value")
	case "lock":
		return t.reads(i+1, "in", "share") || f == Standard
	case "merge":
		return (f == SQLServer || f == Standard) && t.at(i+1) != "join" && t.at(i+1) != "union"
	case "use":
		return f == SQLServer && t.at(i+1) != "hint" && t.at(i+1) != "plan"
	default:
		return (f == SQLServer || f == Standard) && t.at(i+1) != "(" && lockHints[w] ||
			f == SQLServer && sqlServerStatements[w] || f == Standard && standardStatements[w]
	}
}

func (t *tokens) changesRows(i int) bool {
	for t.at(i) == "(" {
		i++
	}
	return t.at(i) == "update" || t.at(i) == "delete"
}

func (t *tokens) callWrites(i int, f Flavor) bool {
	if t.at(i+1) != "(" {
		return (f == MySQL || f == Standard) && t.kind(i) == kindLabel && t.at(i-1) == "." && t.folded(i) == "nextval"
	}
	if !t.isName(i) {
		return false
	}
	name := t.functionName(i)
	return classify(name, f) == classEffect || name == "last_insert_id" && t.at(i+2) != ")"
}

// writesIfReadOtherwise looks for writes under the other ways in which the server might cut the
// text into tokens: it may skip executable comments, and an unknown one may quote as any known one.
func (p *parser) writesIfReadOtherwise() bool {
	var flavors []Flavor
	switch {
	case p.executable:
		flavors = []Flavor{MySQL}
	case p.is(Standard) && strings.ContainsAny(p.text, "\\#$[`/-"):
		flavors = []Flavor{Postgres, MySQL, SQLite, SQLServer}
	}
	for _, f := range flavors {
		syn := p.syn
		syn.Flavor = f
		other := lexer{skipExecutable: p.executable}
		other.lex(p.text, syn)
		p.steps += other.steps
		if other.writes(0, len(other.list), p.syn.Flavor) {
			return true
		}
	}
	return false
}
