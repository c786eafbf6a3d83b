package merge

import (
	"context"
	"database/sql"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rewrite"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// totals merges aggregates. Each chunk gives a row for each of its groups: the keys, and partial
// aggregates such as a sum and a count for an average. The last statement groups those rows again.
type totals struct {
	*Query
	// text has one moment for the clock. The planner's own would not reach the last statement.
	text     *rewrite.Text
	partials dialect.Partials
	// columns and carriers go with partials.Values. The query's keys come first, in their order.
	columns  []column
	carriers []dialect.Carrier
	// parts has, for each of the query's aggregates, the columns that it is made of.
	parts [][]int
	// skipped is how many columns of a chunk come before those of the partial row.
	skipped int

	rows             [][]string
	bytes, mostBytes int64
	// seen has the rows so far, if they have no aggregate, since a repeated one adds nothing then.
	seen map[string]bool
}

// column is a column of the partial rows.
type column struct {
	// operand is the zero one for a count.
	operand sqltext.Operand
	// rank is the column by which it sorts, if that is not itself, and otherwise 0.
	rank int
}

func newTotals(ctx context.Context, c dialect.Conn, q *Query, plain []*sql.ColumnType) (*totals, error) {
	text, err := q.now(ctx, c)
	if err != nil {
		return nil, err
	}
	s := q.summary
	t := &totals{Query: q, text: text, partials: dialect.Partials{Alias: "splitsql_partial", With: text.SQL(s.With), From: text.SQL(s.From)}}
	for _, key := range s.Keys {
		t.addColumn(t.shared(key.Operand), key.Operand)
	}
	for _, a := range s.Aggregates {
		t.parts = append(t.parts, t.decompose(a))
	}
	carriage, err := q.Spec.Merging.Carry(ctx, c, &t.partials)
	if err != nil {
		return nil, err
	}
	t.carriers, t.mostBytes = carriage.Carriers, carriage.MostBytes
	for i, carrier := range carriage.Carriers {
		if carrier.Rank != nil {
			t.columns[i].rank = t.addColumn(dialect.Partial{}, sqltext.Operand{})
			t.carriers = append(t.carriers, *carrier.Rank)
		}
	}
	if !slices.ContainsFunc(t.partials.Values, func(p dialect.Partial) bool { return p.Function != "" }) {
		t.seen = map[string]bool{}
	}
	if err := t.checkValues(); err != nil {
		return nil, err
	}
	return t, t.checkLast(ctx, c, plain)
}

func (t *totals) shared(o sqltext.Operand) dialect.Partial {
	value := t.text.SQL(o.Span)
	return dialect.Partial{Value: value, Operand: value, Column: o.Column != nil, Collates: o.Collates}
}

func (t *totals) addColumn(p dialect.Partial, operand sqltext.Operand) int {
	p.Name = "splitsql_" + strconv.Itoa(len(t.columns)+1)
	t.partials.Values, t.columns = append(t.partials.Values, p), append(t.columns, column{operand: operand})
	return len(t.columns) - 1
}

// need returns the column of a value, which several aggregates may share.
func (t *totals) need(p dialect.Partial, operand sqltext.Operand) int {
	same := func(other dialect.Partial) bool { return reflect.DeepEqual(other.Value, p.Value) }
	if i := slices.IndexFunc(t.partials.Values, same); i >= 0 {
		return i
	}
	return t.addColumn(p, operand)
}

// decompose returns the columns that an aggregate is made of.
func (t *totals) decompose(a sqltext.Aggregate) (columns []int) {
	call := func(function string) dialect.Partial {
		return dialect.Partial{Function: function, Value: dialect.Format(function+"%s", t.text.SQL(a.Rest))}
	}
	switch {
	case a.Distinct:
		// The chunks group by its operands too, and the last statement counts them.
		for _, operand := range a.Operands {
			columns = append(columns, t.need(t.shared(operand), operand))
		}
		return columns
	case a.Function == "count":
		return []int{t.need(call("count"), sqltext.Operand{})}
	case a.Function == "avg":
		return []int{t.need(call("sum"), a.Operands[0]), t.need(call("count"), sqltext.Operand{})}
	}
	p := call(a.Function)
	if a.Function == "min" || a.Function == "max" {
		p.Operand, p.Collates = t.text.SQL(a.Operands[0].Span), a.Operands[0].Collates
	}
	return []int{t.need(p, a.Operands[0])}
}

// partial returns the statement of the chunks.
func (t *totals) partial() dialect.SQL {
	head := []dialect.SQL{t.partials.With, dialect.Text("SELECT")}
	for _, modifier := range t.summary.Modifiers {
		head = append(head, t.text.SQL(modifier))
	}
	var groups []dialect.SQL
	for _, p := range t.partials.Values {
		if p.Function == "" {
			groups = append(groups, p.Value)
		}
	}
	return dialect.Join(" ", dialect.Join(" ", head...), t.exports(), dialect.Clause("FROM", t.partials.From),
		dialect.Clause("WHERE", t.text.SQL(t.summary.Where)), dialect.Clause("GROUP BY", dialect.Join(", ", groups...)))
}

// exports returns the select list of a partial row.
func (t *totals) exports() dialect.SQL {
	var list []dialect.SQL
	for i, p := range t.partials.Values {
		list = append(list, dialect.Format("%s AS "+p.Name, t.carriers[i].Export))
	}
	return dialect.Join(", ", list...)
}

func (t *totals) last(*rewrite.Scan) dialect.SQL {
	return dialect.Join(" ", t.merged(), t.text.SQL(t.summary.Limit))
}

// merged is the caller's query over the partial rows, less its LIMIT.
func (t *totals) merged() dialect.SQL {
	s, head := t.summary, "SELECT"
	if s.Distinct {
		head += " DISTINCT"
	}
	var list, groups, order []dialect.SQL
	for i, item := range s.Items {
		list = append(list, dialect.Format("%s AS "+itemName(i), t.expression(item)))
	}
	for i := range s.Keys {
		if rank := t.columns[i].rank; rank > 0 {
			groups = append(groups, t.reference(rank))
		}
		groups = append(groups, t.reference(i))
	}
	for _, term := range s.Order {
		order = append(order, dialect.Join(" ", t.sortKey(term.Expression), t.text.SQL(term.Direction)))
	}
	for i := 0; t.Repeatable && i < len(s.Items); i++ {
		order = append(order, t.sortKey(sqltext.Expression{{Kind: sqltext.PieceItem, Index: i}}))
	}
	return dialect.Join(" ", t.partials.With, dialect.Text(head), dialect.Join(", ", list...),
		dialect.Clause("FROM", t.Spec.Merging.Table(&t.partials, t.carriers, t.rows)), dialect.Clause("GROUP BY", dialect.Join(", ", groups...)),
		dialect.Clause("HAVING", t.expression(s.Having)), dialect.Clause("ORDER BY", dialect.Join(", ", order...)))
}

func itemName(i int) string { return "splitsql_item_" + strconv.Itoa(i+1) }

func (t *totals) reference(column int) dialect.SQL {
	return dialect.Text(t.partials.Alias + "." + t.partials.Values[column].Name)
}

func (t *totals) sortKey(e sqltext.Expression) dialect.SQL {
	if len(e) == 1 {
		if column := t.columnOf(e[0]); column >= 0 && t.columns[column].rank > 0 {
			return t.reference(t.columns[column].rank)
		}
	}
	return t.expression(e)
}

// columnOf returns the column whose type a piece has, or -1 if it is computed.
func (t *totals) columnOf(p sqltext.Piece) int {
	switch s := t.summary; {
	case p.Kind == sqltext.PieceKey:
		return p.Index
	case p.Kind == sqltext.PieceItem && len(s.Items[p.Index]) == 1:
		return t.columnOf(s.Items[p.Index][0])
	case p.Kind == sqltext.PieceAggregate && (s.Aggregates[p.Index].Function == "min" || s.Aggregates[p.Index].Function == "max"):
		return t.parts[p.Index][0]
	}
	return -1
}

func (t *totals) expression(e sqltext.Expression) dialect.SQL {
	pieces := make([]dialect.SQL, len(e))
	for i, p := range e {
		switch p.Kind {
		case sqltext.PieceText:
			pieces[i] = t.text.SQL(p.Span)
		case sqltext.PieceKey:
			pieces[i] = t.reference(p.Index)
		case sqltext.PieceAggregate:
			pieces[i] = t.aggregate(p.Index)
		case sqltext.PieceItem:
			pieces[i] = dialect.Text(itemName(p.Index))
		}
	}
	return dialect.Join(" ", pieces...)
}

func (t *totals) aggregate(n int) dialect.SQL {
	var references []dialect.SQL
	for _, column := range t.parts[n] {
		references = append(references, t.reference(column))
	}
	switch a := t.summary.Aggregates[n]; {
	case a.Distinct:
		return dialect.Format("count(DISTINCT %s)", dialect.Join(", ", references...))
	case a.Function == "avg":
		return dialect.Format(t.Spec.Merging.Average, references...)
	}
	return dialect.Format(t.carriers[t.parts[n][0]].Combine, references...)
}

// encode returns a partial row as the last statement takes it, with the empty string for NULL.
func (t *totals) encode(values []any) ([]string, error) {
	encoded := make([]string, len(t.carriers))
	for i, v := range values {
		var err error
		if _, float := v.(float64); float {
			err = t.checkFloat(i)
		}
		if v != nil && err == nil {
			encoded[i], err = t.carriers[i].Encode(v)
		}
		if err != nil {
			return nil, err
		}
	}
	return encoded, nil
}

func (t *totals) group(values []any) (string, error) {
	encoded, err := t.encode(values[t.skipped:])
	for i := range encoded {
		if t.partials.Values[i].Function != "" {
			encoded[i] = ""
		}
	}
	return strings.Join(encoded, ","), err
}

func (t *totals) add(_ *rewrite.Scan, rows *rowbuf.Batch, row int) (err error) {
	values := make([]any, len(t.carriers))
	for i := range values {
		if values[i], err = rows.Value(row, t.skipped+i); err != nil {
			return err
		}
	}
	encoded, err := t.encode(values)
	if err != nil {
		return err
	}
	if t.seen != nil {
		text := strings.Join(encoded, ",")
		if t.seen[text] {
			return nil
		}
		t.seen[text] = true
	}
	// A NULL or a separator takes a few bytes in the statement, and a string has a header in memory.
	const separator, header, copies = 5, 16, 4
	t.rows = append(t.rows, encoded)
	for _, v := range encoded {
		t.bytes += int64(len(v) + separator)
	}
	switch {
	case t.bytes > t.mostBytes:
		return rewrite.Refusal("the chunks have more groups than one statement can merge; group by the first columns of an index")
	case copies*t.bytes+header*int64(len(t.rows)*len(encoded)) > t.Memory/2:
		return rewrite.Refusal("the groups of the chunks do not fit in Options.Memory; raise it")
	}
	return nil
}

// fewest is 0, since HAVING may pass no group.
func (*totals) fewest() int64 { return 0 }
