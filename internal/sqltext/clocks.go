package sqltext

// Clock is a use of the statement's clock, which gives one moment however long the statement runs.
type Clock struct {
	Span Span
	// Name is the function or keyword in lower case, or one of the constants below.
	Name string
}

// SQLite's date functions read the clock for the word 'now', and where their time is left out. The
// Span of the last two is the closing parenthesis.
const (
	ClockWord     = "'now'"
	ClockOnlyTime = ")"
	ClockLastTime = ", )"
)

// movingClocks give another time each time that one statement reads them.
var movingClocks = set(`clock_timestamp timeofday sysdate`)

// clock notes the tokens [lo, hi) as a use of the clock, or refuses them.
func (p *parser) clock(name string, lo, hi int) {
	switch shown := clip(name); {
	case movingClocks[name]:
		p.refuse(shown + " moves while the statement runs, so no one moment can stand for it; use now()")
	case p.sel == nil:
		p.refuse(shown + " reads the clock, where chunks cannot be given one moment; move that into the query itself")
	default:
		p.stmt.Clocks = append(p.stmt.Clocks, Clock{Span: p.span(lo, hi), Name: name})
	}
}

// clockCall notes a call of a clock function, whose parenthesis is at i. It may have its digits.
func (p *parser) clockCall(name string, lo, i int) {
	if first, end := p.inside(i); end-first > 1 || end > first && p.kind(first) != kindNumber {
		p.refuse(clockReason(name + "()"))
	}
	p.clock(name, lo, p.next(i))
}

// nameClocks keeps the names that PostgreSQL takes from the clock for the columns of an inner query.
// An outer one may use them, and to_json makes them values.
func (p *parser) nameClocks(list part) {
	for lo, hi := range p.entries(list.lo, list.hi) {
		end := p.span(lo, hi).End
		for wrapped := true; wrapped && lo < hi; {
			switch {
			case p.at(lo) == "(" && p.next(lo) == hi:
				lo, hi = p.inside(lo)
			case p.at(lo) == "cast" && p.next(lo+1) == hi:
				lo, hi = lo+2, p.find(lo+2, hi-1, "as")
			case p.at(hi-2) == "::":
				hi -= 2
			default:
				wrapped = false
			}
		}
		name, called := p.functionName(lo), p.at(lo+1) == "(" && p.next(lo+1) == hi
		if (hi == lo+1 || called) && p.role(lo) == roleClock || called && classify(name, Postgres) == classClock {
			p.stmt.Aliases = append(p.stmt.Aliases, Alias{end, name})
		}
	}
}

// sqliteClock notes how a date function of SQLite's, with its parenthesis at i, reads the clock.
func (p *parser) sqliteClock(name string, i int) {
	place, n := sqliteDates[name], 0
	for lo, hi := range p.entries(p.inside(i)) {
		if n++; n != place && name != "timediff" {
			continue
		}
		if p.folded(lo) == ClockWord && hi == lo+1 {
			p.list[lo].notCall = true
			p.clock(ClockWord, lo, hi)
		}
	}
	if _, closer := p.inside(i); n < place {
		p.clock(map[bool]string{true: ClockOnlyTime, false: ClockLastTime}[n == 0], closer, closer+1)
	} else if p.defaultsToNow(name, i) {
		p.refuse(clockReason(name + "()"))
	}
}
