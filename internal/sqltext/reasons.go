package sqltext

import (
	"strconv"
	"strings"
)

// Refusals that are given in more than one place.
const (
	reasonUnterminated = "a string, quoted name or comment does not end; close it"
	reasonUnbalanced   = "the brackets do not pair up; close each one"
	reasonTooDeep      = "the text is nested over 1,000 deep; flatten it"
	reasonNotSelect    = "the statement is not a plain SELECT; only SELECT ... FROM is split"
	reasonNoFrom       = "the query reads no table; only SELECT ... FROM is split"
	reasonRollup       = "ROLLUP, CUBE and GROUPING SETS add totals over all chunks; group plainly and add up after reading"
	reasonAggregate    = "an aggregate without GROUP BY needs all rows; group by the key, or add up after reading"
	reasonOuter        = "an aggregate in a subquery takes no column of that subquery, so it may belong to the outer query; give it one, or compute it after reading"
)

func unknownSyntax(near string) string {
	return "the syntax near " + strconv.Quote(clip(near)) + " is not known to be safe to split; write the query more plainly"
}

func clockReason(what string) string {
	return clip(what) + " reads the clock in a way that cannot be fixed for all chunks; pass the time as an argument"
}

// clip keeps a piece of the caller's text short enough for a message.
func clip(s string) string {
	const most = 64
	if len(s) <= most {
		return s
	}
	return strings.ToValidUTF8(s[:most], "") + "..."
}

// unknown refuses the text for the token at i. It does not repeat a string, which may be a secret.
func (p *parser) unknown(i int) {
	switch {
	case p.problem != "":
	case p.kind(i) == kindNone:
		p.refuse("the statement ends too soon; complete it")
	case p.kind(i) == kindString:
		p.refuse(unknownSyntax("'...'"))
	default:
		p.refuse(unknownSyntax(p.written(i)))
	}
}
