package merge

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"slices"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/rewrite"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// Merge gathers the partial results of one run of a query. One goroutine adds to it.
type Merge struct {
	*Query
	// Partial is the statement to cut into chunks. Read it with sqltext.AnalyzePartial.
	Partial dialect.Statement
	// Ranks is true if each chunk gives only its best rows or groups.
	Ranks bool

	plain []*sql.ColumnType
	way   way
	// scan is that of the partial query, and chunks its form with any hidden keys.
	scan, chunks *rewrite.Scan
}

// way is how one kind of result is merged.
type way interface {
	// admit judges the partial query once its tables are known.
	admit(partial *rewrite.Query, views []string) error
	// group checks a partial row, and returns what it shares with the others of its group.
	group(values []any) (string, error)
	add(scan *rewrite.Scan, rows *rowbuf.Batch, row int) error
	// last returns the last statement, over the rows so far.
	last(scan *rewrite.Scan) dialect.SQL
	// fewest returns how many rows that statement must give at least.
	fewest() int64
}

// Prepare asks the database for the types of the query, and writes its statements.
func (q *Query) Prepare(ctx context.Context, c dialect.Conn) (m *Merge, err error) {
	m = &Merge{Query: q, Ranks: q.Top()}
	if m.plain, err = q.columns(ctx, c); err != nil {
		return nil, fault.RejectedError{Cause: err}
	} else if err := q.resolve(ctx, c); err != nil {
		return nil, err
	}
	if q.Top() {
		m.Partial, m.way = q.Spec.Render(q.repeatably(q.text.SQL(q.summary.Body), len(m.plain))), &top{Query: q}
		return m, nil
	}
	t, err := newTotals(ctx, c, q, m.plain)
	if err != nil {
		return nil, asRefusal(err)
	}
	m.Partial, m.way = q.Spec.Render(t.partial()), t
	return m, nil
}

func asRefusal(err error) error {
	if obstacle, ok := errors.AsType[dialect.Obstacle](err); ok {
		return rewrite.Refusal(obstacle)
	}
	return err
}

// Admit judges the partial query once its tables are known. views are the definitions of all views
// that it reads, each empty if it is hidden.
func (m *Merge) Admit(partial *rewrite.Query, views []string) error {
	return m.way.admit(partial, views)
}

// Cut takes the scan of the partial query, and returns it in the form that chunks need. start is
// the bound after its first few rows, or nil if it has none.
func (m *Merge) Cut(ctx context.Context, c dialect.Conn, scan *rewrite.Scan, start []any) (_ *rewrite.Scan, err error) {
	m.scan, m.chunks = scan, scan.Partial(m.Top())
	if s := m.summary; m.Spec.Merging.Never != "" && (s.Top || len(s.Keys) > 0) {
		// Over a short range, the query gets the plan that it would over all rows, and costs nothing.
		filter := dialect.And(dialect.Or(scan.Arms(nil, start)...), dialect.Text(m.Spec.Merging.Never))
		if !s.Where.Empty() {
			filter = dialect.And(filter, dialect.Format("(%s)", m.text.SQL(s.Where)))
		}
		head, rest := sqltext.Span{Start: s.Body.Start, End: s.From.End}, sqltext.Span{Start: max(s.From.End, s.Where.End), End: s.Body.End}
		m.plain, err = dialect.ColumnTypes(ctx, c, m.render(dialect.Join(" ", m.text.SQL(head), dialect.Clause("WHERE", filter), m.text.SQL(rest), m.text.SQL(s.Limit))))
	}
	return m.chunks, err
}

// Limit returns the most rows that a statement of a chunk need give, or 0 for all.
func (m *Merge) Limit() int64 {
	if m.Ranks {
		return max(m.Best(), 1)
	}
	return 0
}

// Sample runs the statements of a chunk, and checks their rows without keeping them. It adds their
// groups to a set.
func (m *Merge) Sample(ctx context.Context, c dialect.Conn, chunk []dialect.Statement, groups map[string]bool) error {
	values, dest := destinations(m.chunks.Width())
	check := func(rows *sql.Rows) error {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		group, err := m.way.group(values)
		groups[group] = true
		return asRefusal(err)
	}
	for _, statement := range chunk {
		if err := dialect.EachRow(ctx, c, statement, check); err != nil {
			return err
		}
	}
	return nil
}

func destinations(n int) (values, dest []any) {
	values, dest = make([]any, n), make([]any, n)
	for i := range dest {
		dest[i] = &values[i]
	}
	return values, dest
}

// Describe returns the text of a chunk between two keys, and that of the last statement.
func (m *Merge) Describe(after, through []any) []string {
	if slices.Equal(after, through) {
		after = nil
	}
	last := m.way.last(m.scan)
	if m.Top() && through != nil {
		last = m.scan.Among([][]any{through}, m.text.SQL(m.summary.Limit))
	}
	return []string{m.chunks.Chunk(after, through, m.Limit())[0].Text, m.Spec.Render(last).Text}
}

// Add keeps the rows of a chunk. Its error is a refusal if they cannot be merged after all. Of
// values that are equal and spelt differently, the result shows the first that was added.
func (m *Merge) Add(rows *rowbuf.Batch) error {
	for row := range rows.Len() {
		if err := m.way.add(m.chunks, rows, row); err != nil {
			return asRefusal(err)
		}
	}
	return nil
}

// Last returns the statement that merges the rows that were added.
func (m *Merge) Last() dialect.Statement { return m.render(m.way.last(m.scan)) }

// Finish runs the last statement, which must see the data as the chunks did. It reads all of the
// result, so that c is free and nothing can fail after the first row.
func (m *Merge) Finish(ctx context.Context, c dialect.Conn) (driver.Rows, error) {
	last := m.Last()
	if len(last.Args) > m.Spec.MaxParams {
		return nil, errTooManyKeys
	}
	r := &result{Meta: rowbuf.ColumnsOf(m.plain)}
	values, dest := destinations(len(m.plain))
	respell := m.Spec.Merging.Respell
	var bytes, count int64
	err := dialect.EachRow(ctx, c, last, func(rows *sql.Rows) error {
		if count++; count == 1 {
			if err := m.describe(r, rows); err != nil {
				return err
			}
		}
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		for i := 0; respell != nil && i < len(values); i++ {
			values[i] = respell(values[i], m.plain[i])
		}
		if bytes += r.add(values); bytes > m.Memory {
			return rewrite.Refusal("the merged rows do not fit in Options.Memory; raise it")
		}
		return nil
	})
	if err == nil && count < m.way.fewest() {
		return nil, rewrite.Refusal("the last statement did not find all the rows that the chunks had named")
	}
	return r, err
}

// describe checks the columns of the last statement, at its first row.
func (m *Merge) describe(r *result, rows *sql.Rows) error {
	merged, err := rows.ColumnTypes()
	if err != nil {
		return err
	} else if err := m.checkColumns(m.plain, merged); err != nil {
		return err
	}
	for i, column := range rowbuf.ColumnsOf(merged) {
		if r.Meta[i].ScanType == nil { // the driver goes by the current row, and had none
			column.Name = r.Meta[i].Name
			r.Meta[i] = column
		}
	}
	return nil
}

// checkColumns holds the columns of a last statement to the plain query's.
func (q *Query) checkColumns(plain, merged []*sql.ColumnType) error {
	if len(merged) != len(plain) {
		return rewrite.Refusal("the select list was not read as the database reads it; write it more plainly")
	}
	for i := range plain {
		if !q.Spec.Merging.Alike(plain[i], merged[i]) {
			return rewrite.Refuse("column %d would have another type once merged; cast it", i+1)
		}
	}
	return nil
}
