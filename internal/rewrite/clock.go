package rewrite

import (
	"regexp"
	"slices"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// ReadsClock reports whether the statement uses its clock.
func (q *Query) ReadsClock() bool { return len(q.statement.Clocks) > 0 }

// Moment returns a statement whose one row has, as text, what each use of the clock gives now.
func (q *Query) Moment() (dialect.Statement, error) {
	var list []dialect.SQL
	for _, clock := range q.statement.Clocks {
		read, _ := q.clock(clock)
		if read == "" {
			return dialect.Statement{}, Refuse("%s reads the clock in a way that cannot be fixed for all chunks; pass the time as an argument", clock.Name)
		}
		list = append(list, dialect.Text(read))
	}
	return q.grammar.Render(dialect.Clause("SELECT", dialect.Join(", ", list...))), nil
}

func (q *Query) clock(clock sqltext.Clock) (read, literal string) {
	if q.grammar.Clock == nil {
		return "", ""
	}
	return q.grammar.Clock(clock.Name, q.statement.Slice(clock.Span))
}

// momentPattern admits only text that cannot leave its quotes. A moment is written out because a
// parameter would differ from its twin in GROUP BY, and would switch MySQL's protocol.
var momentPattern = regexp.MustCompile(`^[0-9][0-9 :.T+-]*$`)

// FixClock puts the values of Moment in the place of the clock. It reports false if they are not
// such values. It comes before Resolve.
func (q *Query) FixClock(moment []string) bool {
	if len(moment) != len(q.statement.Clocks) || slices.ContainsFunc(moment, func(v string) bool { return !momentPattern.MatchString(v) }) {
		return false
	}
	var edits []edit
	for i, clock := range q.statement.Clocks {
		_, literal := q.clock(clock)
		if literal == "" {
			return false
		}
		edits = append(edits, edit{at: clock.Span, sql: dialect.Format(literal, dialect.Text(moment[i]))})
	}
	q.edits = q.edited(edits).edits
	return true
}

// nameClocks keeps the names of the columns that the server names after their text, which FixClock
// changes. first is the block that names the columns of the result.
func (q *Query) nameClocks(first *Query) {
	var edits []edit
	for i, item := range first.items {
		inside := func(c sqltext.Clock) bool {
			return item.Expression.Start <= c.Span.Start && c.Span.End <= item.Expression.End
		}
		alias := insertion(item.Expression.End, dialect.Text(" AS "+q.grammar.Quote(q.columns[i].Name)))
		named := slices.ContainsFunc(q.edits, func(e edit) bool { return e.at == alias.at })
		if item.Alias.Name == "" && q.columns[i].Name != "" && !named && slices.ContainsFunc(q.statement.Clocks, inside) {
			edits = append(edits, alias)
		}
	}
	q.edits = q.edited(edits).edits
}
