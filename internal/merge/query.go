// Package merge makes totals and top rows of the results of chunks. A query comes in, and two
// statements go out: a partial one that each chunk runs, and a last one in which the database
// combines what those gave. It does no arithmetic on values, and knows nothing of how chunks are read.
package merge

import (
	"context"
	"database/sql"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rewrite"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// Request is a query, and the options that bear on merging it.
type Request struct {
	Spec   *dialect.Spec
	Syntax sqltext.Syntax
	// Query's arguments do not start with options for the driver.
	Query dialect.Statement
	// Floats allows sums of floats, whose last digits depend on the order of the terms.
	Floats bool
	// Repeatable wants the rows in the order that Query.Sorted gives them.
	Repeatable bool
	// Memory bounds the bytes of the merged rows. The partial ones may take half of it.
	Memory int64
}

// Query is a request for totals or top rows.
type Query struct {
	Request
	summary *sqltext.Summary
	text    *rewrite.Text
	// doubts is true if an alias may hide a column of FROM. Until resolve, it is taken not to.
	doubts bool
}

// Read returns nil unless the request is for totals or top rows.
func Read(r Request) *Query {
	q := &Query{Request: r}
	q.summary = sqltext.Summarize(r.Query.Text, r.Syntax, func(string) bool {
		q.doubts = true
		return false
	})
	if q.summary == nil {
		return nil
	}
	return q
}

// Top reports whether the query is for top rows.
func (q *Query) Top() bool { return q.summary.Top }

// Limited reports whether it has a LIMIT, under which one query may pass over rows that chunks work out.
func (q *Query) Limited() bool { return !q.summary.Limit.Empty() }

// Grouped reports whether its totals may have several rows.
func (q *Query) Grouped() bool { return len(q.summary.Keys) > 0 }

// Ordered reports whether it has an ORDER BY.
func (q *Query) Ordered() bool { return q.summary.Ordered }

// Bind judges the query by its text and arguments. It comes before all that follows.
func (q *Query) Bind() (err error) {
	columns := func(string) bool { return true }
	if q.summary.Refusal != "" && (!q.doubts || sqltext.Summarize(q.Query.Text, q.Syntax, columns).Refusal != "") {
		return rewrite.Refusal(q.summary.Refusal)
	}
	if q.text, err = rewrite.NewText(&q.Spec.Grammar, q.summary, q.Query.Args); err != nil {
		return err
	}
	for _, span := range []sqltext.Span{q.summary.Count, q.summary.Skip} {
		if n, ok := q.text.Integer(span); !span.Empty() && (!ok || n < 0 || n > math.MaxInt32) {
			return rewrite.Refusal("LIMIT or OFFSET is not an integer from 0 to 2^31; pass one that is")
		}
	}
	return nil
}

// Best returns how many of its top rows each chunk must give.
func (q *Query) Best() int64 {
	count, _ := q.text.Integer(q.summary.Count)
	skip, _ := q.text.Integer(q.summary.Skip)
	return count + skip
}

// Gainless says why merging the query would be slower than running it whole, as far as its text
// shows, or is empty.
func (q *Query) Gainless() string {
	// The last statement names as many keys for each chunk.
	const mostBest = 1000
	s := q.summary
	counts := func(a sqltext.Aggregate) bool { return len(a.Operands) == 0 }
	switch {
	case s.Top && q.Spec.Merging.CheapTop:
		return q.Spec.Name + " finds top rows as fast as chunks would"
	case s.Top && q.Best() > mostBest:
		return "LIMIT and OFFSET reach beyond 1,000 rows, whose keys would take long to merge"
	case len(s.Keys) == 0 && s.Where.Empty() && len(s.Aggregates) == 1 && counts(s.Aggregates[0]):
		return "the database counts all rows faster than chunks would"
	case q.Spec.Merging.SortsToGroup && !s.Top && len(s.Aggregates) == 0, len(s.Keys) == 0 && slices.ContainsFunc(s.Aggregates, isDistinct):
		return q.Spec.Name + " finds distinct values faster than chunks would"
	}
	return ""
}

func isDistinct(a sqltext.Aggregate) bool { return a.Distinct }

// Sorted returns the whole query, with its rows in the order of a Repeatable merge.
func (q *Query) Sorted(ctx context.Context, c dialect.Conn) (dialect.Statement, error) {
	columns, err := q.columns(ctx, c)
	if err != nil {
		return dialect.Statement{}, err
	}
	return q.Spec.Render(dialect.Join(" ", q.sorted(q.text.SQL(q.summary.Body), len(columns)), q.text.SQL(q.summary.Limit))), nil
}

// repeatably is sorted if the request is Repeatable, and otherwise the body as it is.
func (q *Query) repeatably(body dialect.SQL, columns int) dialect.SQL {
	if q.Repeatable {
		return q.sorted(body, columns)
	}
	return body
}

// sorted gives the query's body an order in which rows tie only if so many columns are equal.
func (q *Query) sorted(body dialect.SQL, columns int) dialect.SQL {
	places := make([]string, columns)
	for i := range places {
		places[i] = strconv.Itoa(i + 1)
	}
	joint := " ORDER BY "
	if q.summary.Ordered {
		joint = ", "
	}
	return dialect.Join(joint, body, dialect.Text(strings.Join(places, ", ")))
}

// columns asks for those of the plain query.
func (q *Query) columns(ctx context.Context, c dialect.Conn) ([]*sql.ColumnType, error) {
	return dialect.ColumnTypes(ctx, c, q.Spec.Render(dialect.Join(" ", q.text.SQL(q.summary.Body), dialect.Text(q.Spec.NoRows))))
}

// resolve reads the query again once the database has said which aliases are also columns.
func (q *Query) resolve(ctx context.Context, c dialect.Conn) (err error) {
	known := map[string]bool{}
	isColumn := func(name string) bool {
		if _, asked := known[name]; !asked && err == nil {
			probe := dialect.Format("SELECT %s FROM %s", dialect.Text(q.Spec.Quote(name)), q.text.SQL(q.summary.From))
			_, failure := dialect.ColumnTypes(ctx, c, q.Spec.Render(dialect.Join(" ", q.text.SQL(q.summary.With), probe, dialect.Text(q.Spec.NoRows))))
			if known[name], err = failure == nil, ctx.Err(); failure != nil && q.Spec.IsTransient(failure) {
				err = failure
			}
		}
		return known[name]
	}
	if q.doubts {
		q.summary = sqltext.Summarize(q.Query.Text, q.Syntax, isColumn)
	}
	if err == nil && q.summary.Refusal != "" {
		return rewrite.Refusal(q.summary.Refusal)
	}
	return err
}

// now returns the text with the present moment in the place of the clock.
func (q *Query) now(ctx context.Context, c dialect.Conn) (*rewrite.Text, error) {
	if len(q.summary.Clocks) == 0 {
		return q.text, nil
	}
	statement, err := q.text.Moment()
	if err != nil {
		return nil, err
	}
	moment, dest := make([]string, len(q.summary.Clocks)), make([]any, len(q.summary.Clocks))
	for i := range dest {
		dest[i] = &moment[i]
	}
	if err := dialect.ScanRow(ctx, c, statement, dest...); err != nil {
		return nil, err
	} else if fixed, ok := q.text.At(moment); ok {
		return fixed, nil
	}
	return nil, rewrite.Refusal("the clock gives a value that cannot be written as a constant; pass the time as an argument")
}

// render keeps to the protocol of the plain query, where that decides how values are spelt.
func (q *Query) render(statement dialect.SQL) dialect.Statement {
	if q.Spec.TextProtocol && len(q.Query.Args) == 0 {
		return q.Spec.RenderInline(statement)
	}
	return q.Spec.Render(statement)
}
