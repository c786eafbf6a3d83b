package sqltext

import "strings"

// checkCalls refuses whatever gives another value on another run, at any depth, and collects the
// clocks and the functions that are not known.
func (p *parser) checkCalls(lo, hi int) {
	dateEnd := 0 // the end of the outermost open call of a SQLite date function
	for i := lo; i < hi; i++ {
		switch p.kind(i) {
		case kindVariable:
			p.refuse("a variable belongs to one connection; pass its value as an argument")
		case kindString:
			if i < dateEnd && p.isSQLiteNow(i) && !p.list[i].notCall || p.is(Postgres) && p.isPostgresNow(i) {
				p.refuse(clockReason(p.written(i)))
			}
		case kindWord, kindLabel, kindQuoted:
			end := p.nameEnd(i)
			if p.at(end) == "(" && p.isCall(i, end) {
				p.checkCall(i, end)
				if p.is(SQLite) && sqliteDates[p.functionName(i)] > 0 {
					dateEnd = max(dateEnd, p.next(end))
				}
			} else if end == i+1 {
				p.checkWord(i, i < dateEnd)
			}
			i = end - 1
		default:
		}
	}
}

func (p *parser) checkWord(i int, inDate bool) {
	switch w := p.at(i); {
	case p.role(i) == roleClock:
		p.clock(w, i, i+1)
	case inDate && p.isSQLiteNow(i):
		p.refuse(clockReason(p.written(i)))
	case w == "rownum" && p.is(MySQL):
		p.refuse("ROWNUM counts the rows of the whole result; count them as you read")
	case w == "previous" && p.reads(i+1, "value", "for"):
		p.refuse("PREVIOUS VALUE belongs to one connection; pass the value as an argument")
	}
}

// isCall reports whether the name [lo, hi), which a parenthesis follows, is a function.
func (p *parser) isCall(lo, hi int) bool {
	before := p.at(lo - 1)
	if p.list[hi-1].notCall || before == "as" || before == "::" && !p.is(SQLServer) {
		return false
	}
	if hi-lo > 1 {
		return true
	}
	switch w := p.at(lo); w {
	case "filter", "over", "against":
		return before != ")" && before != "nulls"
	case "apply":
		return before != "cross" && before != "outer"
	case "rownum":
		return !p.is(MySQL)
	case "sets":
		return before != "grouping"
	case "materialized":
		return before != "not"
	case "first", "next":
		return before != "fetch"
	case "zone":
		return before != "time"
	case "offset":
		return !p.endsOperand(lo - 1)
	case "columns":
		return !p.endsOperand(lo-1) && before != ","
	default:
		return p.role(lo) != roleSyntax && !notFunctions[w]
	}
}

// functionName returns the name at i in the form that the lists of built-ins have.
func (t *tokens) functionName(i int) string {
	if t.kind(i) == kindQuoted {
		return t.key(t.ident(i))
	}
	return t.folded(i)
}

var callKinds = map[class]CallKind{classScalar: CallScalar, classAggregate: CallAggregate, classSet: CallSet}

func (p *parser) checkCall(lo, hi int) {
	name := p.functionName(hi - 1)
	class := classify(name, p.syn.Flavor)
	if hi-lo > 1 && (hi-lo > 3 || !p.is(Postgres) || p.functionName(lo) != "pg_catalog") {
		class = classUnknown
	}
	if kind, ok := callKinds[class]; ok && hi-lo == 1 {
		p.assume(name, kind)
	}
	switch {
	case class == classUnknown:
		p.functions.add(p.name(lo, hi))
	case p.problem != "", p.policy && name == "current_setting":
	case p.is(SQLite) && sqliteDates[name] > 0:
		p.sqliteClock(name, hi)
	case p.is(Postgres) && p.defaultsToNow(name, hi):
		p.refuse("age() of one value reads the clock; write age(CURRENT_DATE, value)")
	case class == classClock, p.defaultsToNow(name, hi):
		p.clockCall(name, lo, hi)
	case class == classVolatile:
		p.refuse(name + "() gives another value on each run or connection; pass the value as an argument, or compute it after reading")
	}
}

// defaultsToNow reports whether a function, with its parenthesis at i, lacks its time argument.
func (p *parser) defaultsToNow(name string, i int) bool {
	switch p.syn.Flavor {
	case Postgres:
		return name == "age" && p.arity(i) < 2
	case MySQL:
		return name == "unix_timestamp" && p.arity(i) == 0
	case SQLite:
		need := sqliteDates[name]
		if need == 0 {
			return false
		}
		n := 0
		for lo := range p.entries(p.inside(i)) {
			if n++; n == need {
				return strings.HasPrefix(p.folded(lo), "'subsec")
			}
		}
		return true
	default:
		return false
	}
}

// sqliteDates gives the place of the time value among the arguments of each date function.
var sqliteDates = map[string]int{
	"date": 1, "time": 1, "datetime": 1, "julianday": 1, "unixepoch": 1, "timediff": 1, "strftime": 2,
}

// isSQLiteNow also takes "now", which SQLite reads as a string if no column has that name.
func (p *parser) isSQLiteNow(i int) bool {
	return p.folded(i) == "'now'" || p.folded(i) == `"now"`
}

// isPostgresNow reports whether the string at i may be read as a time that depends on the clock,
// such as 'now', 'tomorrow 12:00' or '[today,)'.
func (p *parser) isPostgresNow(i int) bool {
	s := p.folded(i)
	if s[0] == '$' {
		tag := strings.IndexByte(s[1:], '$') + 2
		s = s[tag : len(s)-tag]
	} else {
		s = s[strings.IndexByte(s, '\''):]
	}
	clock, prose := false, false
	for w := range strings.FieldsFuncSeq(s, func(r rune) bool { return r < 'a' || r > 'z' }) {
		clock = clock || clockWords[w]
		prose = prose || !clockWords[w] && !timeWords[w]
	}
	if !clock || prose && !hasTimeOfDay(s) {
		return false
	}
	// A cast to text settles it unless the text goes on to be a time, as in ('now'::text)::date.
	asText := p.at(i+1) == "::" && textTypes[p.at(i+2)] && p.at(i-1) != "(" && p.at(i+3) != "::"
	return !asText && (!textOperators[p.at(i-1)] || p.at(i+1) == "::")
}

func hasTimeOfDay(s string) bool {
	i := strings.IndexByte(s, ':')
	return i > 0 && i+1 < len(s) && isDigit(s[i-1]) && isDigit(s[i+1])
}
