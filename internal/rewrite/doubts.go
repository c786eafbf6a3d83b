package rewrite

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// A range of the key changes the server's plan, whatever else a chunk leaves alone. So a query whose
// answer may depend on its plan is not split.

// Doubt returns a Refusal if chunks could give another answer than the plain query. tables are all
// that it reads, at any depth, and sorted is true if chunks will be Repeatable.
func (q *Query) Doubt(tables []*dialect.Table, sorted bool) error {
	for _, statement := range q.statements() {
		if statement.Searches {
			return Refusal("MATCH needs its FULLTEXT index, which also orders the rows; chunks would follow another")
		}
		for _, table := range tables {
			if err := cmp.Or(unsteadyColumn(statement, table), q.convertedConstant(statement, table)); err != nil {
				return err
			}
		}
	}
	if q.grammar.Buffering == nil {
		return nil
	} else if err := cmp.Or(q.unsteadyExtreme(), q.bufferedWithin(tables)); err != nil {
		return err
	}
	return q.bufferedValue(tables, sorted || q.Partial || len(q.OrderBy) > 0)
}

// Doubt returns a Refusal if the server could mistake the scan's ranges, or the statements that find them.
func (s *Scan) Doubt() error {
	for _, column := range s.Columns {
		if column.Sorting.Collation != "" && s.query.mayEquate(Ref{s.Source, column.Name}) {
			return Refuse("the index on %s has another collation than the column, and SQLite applies its range to any column that equals it; "+
				"name other columns in Options.Key", column.Name)
		}
	}
	// A statement that reads only the table behind the key is safe.
	if s.query.grammar.MisordersShared && !s.TakesLimit() && (s.query.Limited() || s.behind == nil) {
		return Refuse("%s comes through a CTE or view that is read twice, whose order MySQL can mistake; write it out as a derived table in each place", s.Columns[0].Name)
	}
	return nil
}

// mayEquate is false only if no condition can set the column equal to another.
func (q *Query) mayEquate(ref Ref) bool {
	if len(q.Sources) > 1 || q.Nested {
		return true
	}
	where := q.statement.Slice(q.Where)
	return mentions(where, ref.Name) && slices.ContainsFunc(q.Tables[0].Columns, func(c dialect.Column) bool {
		return c.Name != ref.Name && mentions(where, c.Name)
	})
}

// statements returns the query and the definitions of its views.
func (q *Query) statements() []*sqltext.Statement {
	return append([]*sqltext.Statement{q.statement}, q.Views...)
}

// Assumed returns the calls of the query and its views that only the catalog can confirm.
func (q *Query) Assumed() (calls []sqltext.Call) {
	for _, statement := range q.statements() {
		calls = append(calls, statement.Assumed...)
	}
	return calls
}

// mentions is false only if text cannot name the column.
func mentions(text, column string) bool {
	return strings.ContainsAny(column, "`\"") || regexp.MustCompile(`(?i)(^|\W)`+regexp.QuoteMeta(strings.ToValidUTF8(column, ""))+`($|\W)`).MatchString(text)
}

func unsteadyColumn(statement *sqltext.Statement, table *dialect.Table) error {
	for _, column := range table.Columns {
		if column.Unsteady != "" && (statement.AllColumns || mentions(statement.Text, column.Name)) {
			return Refuse("the virtual column %s is worked out anew for each chunk, and %s", column.Name, column.Unsteady)
		}
	}
	return nil
}

// convertedConstant looks for a comparison that an index answers unlike a test of the row does.
func (q *Query) convertedConstant(statement *sqltext.Statement, table *dialect.Table) error {
	for _, comparison := range statement.Comparisons {
		i := slices.IndexFunc(table.Columns, func(c dialect.Column) bool { return q.grammar.SameName(c.Name, comparison.Column) })
		if i < 0 || !table.Columns[i].Indexed {
			continue
		}
		column, texts, numbers := table.Columns[i], false, false
		for _, span := range comparison.Values {
			text, quoted := q.constant(statement, span)
			texts, numbers = texts || quoted, numbers || !quoted && text != ""
			if r := column.Rounding; r != nil && (comparison.Equal || r.Ranges) && rounds(r, text) {
				return Refuse("%s is compared with a value that has more digits than it holds, which one plan rounds and another does not; round the value first", column.Name)
			}
		}
		if texts && numbers {
			return Refuse("%s is compared with both text and numbers, which its index converts unlike a chunk would; give them all one type", column.Name)
		}
	}
	return nil
}

// constant returns a literal or an argument as text, and whether it is a string. NULL is empty.
func (q *Query) constant(statement *sqltext.Statement, span sqltext.Span) (text string, quoted bool) {
	if statement != q.statement || len(q.paramsIn(span)) == 0 {
		text = statement.Slice(span)
		return text, strings.ContainsAny(text, `'"`)
	}
	value := reflect.Indirect(reflect.ValueOf(q.paramsIn(span)[0].value))
	if !value.IsValid() || value.Kind() == reflect.Struct && value.IsZero() {
		return "", false
	}
	switch v := value.Interface().(type) {
	case time.Time:
		return v.Format("2006-01-02 15:04:05.999999"), true
	case []byte:
		return string(v), v != nil
	default:
		return fmt.Sprint(v), value.Kind() == reflect.String
	}
}

var (
	fractionPattern  = regexp.MustCompile(`\.(\d*[1-9])0*\W*$`)
	timeOfDayPattern = regexp.MustCompile(`\d[ T][\d:.]*[1-9]`)
)

func rounds(r *dialect.Rounding, constant string) bool {
	if r.Days {
		return timeOfDayPattern.MatchString(constant)
	}
	fraction := fractionPattern.FindStringSubmatch(constant)
	return fraction != nil && len(fraction[1]) > r.Digits
}

// bufferedValue looks for a value that a temporary table would alter, in a query for which one
// plan may use such a table and another not.
func (q *Query) bufferedValue(tables []*dialect.Table, sorted bool) error {
	grouped, direct := q.Distinct || len(q.GroupBy) > 0, q.stored(0) && len(q.Sources) == 1
	if !grouped && (direct || !sorted) {
		return nil
	}
	// inner is what the columns of views and derived tables may be made of.
	var inner sqltext.Traits
	for _, statement := range q.statements() {
		if statement != q.statement || slices.ContainsFunc(q.Sources, func(s sqltext.Source) bool { return s.Table == nil }) {
			inner.Divides, inner.Chooses = inner.Divides || statement.Divides, inner.Chooses || statement.Chooses
		}
	}
	if len(q.GroupBy) > 0 && (q.statement.SumsQuotients || inner.Divides && q.statement.Aggregates) {
		return Refusal("a total of quotients is rounded differently by each plan; divide after adding up")
	}
	for i, column := range q.columns {
		item, computed := q.items[i], !q.storedOutput(i)
		recast := q.grammar.Buffering.Recasts(column.DatabaseType) && (grouped || computed)
		if computed && !item.Aggregates && item.Column == nil {
			recast = recast || q.usesRecast(item, tables)
		}
		switch chooses := item.Chooses || inner.Chooses && (item.Column != nil || item.Expression.Empty()); {
		case recast:
			return Refuse("%s comes from a BIT, whose type under DISTINCT, GROUP BY or a sort depends on the plan; select it as a number, with + 0", column.Name)
		case computed && chooses && !item.Aggregates && q.grammar.Buffering.Pads(column.DatabaseType) && column.Scale > 0:
			return Refuse("%s comes from an IF or CASE of decimals, whose digits under DISTINCT, GROUP BY or a sort depend on the plan; CAST it", column.Name)
		}
	}
	return nil
}

// unsteadyExtreme looks for a min or max that depends on the plan. That of an ENUM or SET sorts and
// counts as its number only if the groups are made in a temporary table. And MariaDB takes one from
// the end of an index whatever a function in FROM makes of that row.
func (q *Query) unsteadyExtreme() error {
	lateral := slices.ContainsFunc(q.Sources, func(s sqltext.Source) bool { return s.Lateral })
	for _, name := range q.Extremes {
		switch ref := q.resolve(name); {
		case ref == (Ref{}):
		case len(q.GroupBy) > 0 && q.grammar.Buffering.Numbers(q.Column(ref).Type):
			return Refuse("the min or max of %s, an ENUM or SET, is a number under one plan and text under another; CAST the column AS CHAR", ref.Name)
		case lateral && q.Partial && q.Column(ref).Indexed:
			return Refuse("beside a function in FROM, one plan takes the min or max of %s from its index and ignores the function; write COALESCE(%[1]s) in it", ref.Name)
		}
	}
	return nil
}

// bufferedWithin is bufferedValue for the groups of views, CTEs and derived tables, which a range reaches too.
func (q *Query) bufferedWithin(tables []*dialect.Table) error {
	for _, in := range q.inners {
		for i := 0; in != nil && i < len(in.arms); i++ {
			block := in.arms[i]
			if err := cmp.Or(block.unsteadyExtreme(), block.bufferedWithin(tables)); err != nil {
				return err
			} else if !block.summarises() {
				continue
			}
			for place, item := range block.items {
				column := dialect.Column{}
				if ref := block.outputs[place]; ref != (Ref{}) {
					column = block.Column(ref).Column
				}
				if item.SumsQuotients || item.Aggregates && !item.Divides && block.Nested && block.statement.Divides {
					return Refusal("a total of quotients is rounded differently by each plan; divide after adding up")
				} else if item.Picks = item.Picks || item.Aggregates; q.grammar.Buffering.Recasts(column.Type) || block.usesRecast(item, tables) {
					return Refusal("a view, CTE or derived table groups a BIT, whose type then depends on the plan; select it as a number, with + 0")
				}
			}
		}
	}
	return nil
}

// usesRecast reports whether an item may hand on the value of a column that temporary tables recast.
func (q *Query) usesRecast(item sqltext.Item, tables []*dialect.Table) bool {
	return (item.Chooses || item.Picks) && slices.ContainsFunc(tables, func(table *dialect.Table) bool {
		return slices.ContainsFunc(table.Columns, func(c dialect.Column) bool {
			return q.grammar.Buffering.Recasts(c.Type) && mentions(q.statement.Slice(item.Expression), c.Name)
		})
	})
}
