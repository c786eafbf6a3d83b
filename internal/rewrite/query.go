// Package rewrite turns an analysed query into the statements that read it in ranges of a key.
// It does no I/O. It splices into the caller's text, because a derived table round it could not
// reach a key that is not selected, and would often be scanned whole for every range.
package rewrite

import (
	"fmt"
	"slices"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// Refusal says why a query is not split, and what would help.
type Refusal string //nolint:errname // it is a verdict more than a failure

func (r Refusal) Error() string { return string(r) }

// Refuse returns a Refusal.
func Refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// Query is a statement of an allowed shape, or one SELECT of it, with its arguments.
type Query struct {
	*sqltext.Select
	// Tables describes each of Sources. For a CTE or derived table it has only the columns that were traced or probed.
	Tables []*dialect.Table
	// Compound is true if the query, or a view that it reads, has a set operation.
	Compound bool
	// Views are the definitions of the views that it reads, at any depth.
	Views []*sqltext.Statement

	grammar   *dialect.Grammar
	statement *sqltext.Statement
	args      []any
	params    []param
	// edits are in the order of the text. conditions are those of them that are for the query's own WHERE.
	edits      []edit
	conditions dialect.SQL
	// spliced is true of the statement itself and of its arms, which are put together from their clauses.
	// frame is set for an arm.
	spliced bool
	frame   *frame
	tree    *tree
	// aliases and inners have an entry for each of Sources.
	aliases []string
	inners  []*inner
	columns []rowbuf.Column
	// outputs has the table column behind each of columns, where that is certain.
	outputs []Ref
	// items has the item behind each of columns, or the zero one for a column among stars.
	items []sqltext.Item
}

// New binds args, which must not start with DriverOptions, to an accepted statement.
func New(grammar *dialect.Grammar, statement *sqltext.Statement, args []any) (*Query, error) {
	q := &Query{Select: statement.Select, Compound: statement.Compound, grammar: grammar, statement: statement, args: args, spliced: true}
	// Names are looked up by going through these lists, so their length bounds the work.
	const longest = 1000
	if max(len(q.Sources), len(q.GroupBy), len(q.OrderBy)) > longest {
		return q, Refusal("the query has over 1,000 tables, or terms in GROUP BY or ORDER BY; use fewer")
	}
	for _, source := range q.Sources {
		q.aliases = append(q.aliases, source.Alias.Name)
	}
	var err error
	q.params, err = bind(&grammar.Rules, statement.Params, args)
	return q, err
}

// Plain returns the query as the caller wrote it, less any final semicolon. For an arm it is that alone.
func (q *Query) Plain() dialect.Statement {
	if q.frame != nil {
		return q.grammar.Render(dialect.Join(" ", q.text(q.frame.union.With), q.text(q.Whole)))
	}
	return dialect.Statement{Text: q.statement.Slice(q.Whole) + " " + q.statement.Slice(q.Tail), Args: q.args}
}

// Shape returns a statement with the columns of the query and no rows.
func (q *Query) Shape() dialect.Statement {
	switch {
	case q.grammar.NoRows != "" && q.Limited():
		return q.grammar.Render(dialect.Join(" ", q.written(sqltext.Span{Start: q.Whole.Start, End: q.Limit.Span.Start}), dialect.Text(q.grammar.NoRows)))
	case q.grammar.NoRows != "":
		return dialect.Statement{Text: q.statement.Slice(q.Whole) + " " + q.grammar.NoRows, Args: q.args}
	case q.Arms != nil:
		return q.emptied()
	}
	return q.OverNoRows()
}

// OverNoRows returns the query with a filter that passes nothing.
func (q *Query) OverNoRows() dialect.Statement {
	return q.grammar.Render(q.splice(&dialect.Form{}, q.text(q.List), q.text(q.From), dialect.Or(), nil))
}

// Within returns the query restricted by a condition, in no order.
func (q *Query) Within(condition dialect.SQL) dialect.Statement {
	return q.grammar.Render(q.splice(&dialect.Form{}, q.list(), q.text(q.From), condition, nil))
}

// splice puts condition before the caller's own filter: of two bounds on a column, SQLite seeks by the first.
func (q *Query) splice(sorting *dialect.Form, list, from, condition, ending dialect.SQL) dialect.SQL {
	modifiers := sqltext.Span{Start: q.Head.Start + len("SELECT"), End: q.Head.End}
	body := dialect.Join(" ", dialect.Text("SELECT"), optional(sorting.Hint), q.text(modifiers), list,
		dialect.Clause("FROM", from), dialect.Clause("WHERE", dialect.And(condition, q.conditions, q.filter())),
		q.text(q.Grouping))
	if q.frame != nil {
		return q.frame.around(q, body, ending)
	}
	return dialect.Join(" ", optional(sorting.Prefix), q.text(q.With), body, ending, q.text(q.Tail))
}

func (q *Query) filter() dialect.SQL {
	if q.Where.Empty() {
		return nil
	}
	return dialect.Format("(%s)", q.text(q.Where))
}

// list spells out a lone star, so that a column added during the scan does not change its rows.
func (q *Query) list() dialect.SQL {
	if q.frame != nil || len(q.Items) > 1 || !q.Items[0].Star || len(q.Sources) > 1 || slices.Contains(q.outputs, Ref{}) {
		return q.text(q.List)
	}
	columns := make([]dialect.SQL, len(q.outputs))
	for i, output := range q.outputs {
		columns[i] = dialect.Text(q.grammar.Quote(output.Name))
	}
	return dialect.Join(", ", columns...)
}

// with returns the WITH clause if a statement on one source needs it.
func (q *Query) with(source int) dialect.SQL {
	if q.Sources[source].Table != nil {
		return nil
	} else if q.frame != nil {
		return q.text(q.frame.union.With)
	}
	return q.text(q.With)
}

// Probe returns a question about a column of a CTE or derived table.
func (q *Query) Probe(column Ref) dialect.Probe {
	return dialect.Probe{Name: column.Name, Ref: q.SQL(column), Select: func(list string) dialect.Statement {
		from := q.text(q.Sources[column.Source].Span)
		return q.grammar.Render(dialect.Join(" ", q.with(column.Source), dialect.Format("SELECT %s FROM %s WHERE 1 = 0", dialect.Text(list), from)))
	}}
}

// Highest returns a statement for the greatest value of a column among the query's rows that meet
// a condition: first in its key form, then as it is. It reads the clock for itself.
func (q *Query) Highest(column KeyColumn, condition dialect.SQL) dialect.Statement {
	live := *q
	live.edits = nil
	q = live.named()
	if settled := column.Form.Settled; settled != "" {
		condition = dialect.And(condition, dialect.Text(column.SQL+" < "+settled))
	}
	return q.grammar.Render(dialect.Join(" ", q.text(q.With),
		dialect.Text("SELECT "+column.Form.Expression(column.SQL)+", "+column.SQL), dialect.Clause("FROM", q.text(q.From)),
		dialect.Clause("WHERE", dialect.And(condition, dialect.Text(column.SQL+" IS NOT NULL"), q.filter())),
		dialect.Text("ORDER BY "+column.SQL+" DESC"), q.grammar.Limit(dialect.Text("1"), nil), q.text(q.Tail)))
}

func optional(text string) dialect.SQL {
	if text == "" {
		return nil
	}
	return dialect.Text(text)
}
