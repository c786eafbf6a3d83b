package merge

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"slices"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rewrite"
	"github.com/splitsql/splitsql/internal/rowbuf"
)

// Merge gathers the partial results of one run of a query. One goroutine adds to it.
type Merge struct {
	*Query
	// Partial is the statement to cut into chunks. Read it with sqltext.AnalyzePartial.
	Partial dialect.Statement

	plain []*sql.ColumnType
	way   way
	scan  *rewrite.Scan
}

// way is how one kind of result is merged.
type way interface {
	// admit judges the partial query once its tables are known.
	admit(partial *rewrite.Query, views []string) error
	// group checks a partial row, and returns what it shares with the others of its group.
	group(rows *rowbuf.Batch, row int) (string, error)
	add(scan *rewrite.Scan, rows *rowbuf.Batch, row int) error
	// last returns the last statement, over the rows so far.
	last(scan *rewrite.Scan) dialect.SQL
}

// Prepare asks the database for the types of the query, and writes its statements.
func (q *Query) Prepare(ctx context.Context, c dialect.Conn) (m *Merge, err error) {
	m = &Merge{Query: q}
	if m.plain, err = q.columns(ctx, c); err != nil {
		return nil, Rejection{err}
	} else if err := q.resolve(ctx, c); err != nil {
		return nil, err
	}
	var partial dialect.SQL
	if q.Top() {
		partial, m.way = q.text.SQL(q.summary.Body), &top{Query: q}
		if q.Repeatable {
			partial = q.sorted(len(m.plain))
		}
	} else {
		t, err := newTotals(ctx, c, q, m.plain)
		if err != nil {
			return nil, asRefusal(err)
		}
		partial, m.way = t.partial(), t
	}
	m.Partial = q.Spec.Render(partial)
	return m, nil
}

// Rejection is the database's error for the caller's own query.
type Rejection struct{ Err error } //nolint:errname // it is a verdict more than a failure

func (r Rejection) Error() string { return r.Err.Error() }
func (r Rejection) Unwrap() error { return r.Err }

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

// Cut takes the scan of the partial query, and returns it in the form that chunks need.
func (m *Merge) Cut(scan *rewrite.Scan) *rewrite.Scan {
	m.scan = scan
	return scan.Partial(m.Top())
}

// Limit returns the most rows that a statement of a chunk need give, or 0 for all.
func (m *Merge) Limit() int64 {
	if m.Top() {
		return max(m.Best(), 1)
	}
	return 0
}

// Group checks a row of a chunk without keeping it. It gives the same text for rows of one group
// that are spelt alike.
func (m *Merge) Group(rows *rowbuf.Batch, row int) (string, error) {
	group, err := m.way.group(rows, row)
	return group, asRefusal(err)
}

// Add keeps the rows of a chunk. Its error is a refusal if they cannot be merged after all. Of
// values that are equal and spelt differently, the result shows the first that was added.
func (m *Merge) Add(rows *rowbuf.Batch) error {
	keyed := m.scan.Partial(m.Top())
	for row := range rows.Len() {
		if err := m.way.add(keyed, rows, row); err != nil {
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
	values, dest := make([]any, len(m.plain)), make([]any, len(m.plain))
	for i := range dest {
		dest[i] = &values[i]
	}
	var bytes int64
	err := dialect.EachRow(ctx, c, last, func(rows *sql.Rows) error {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		if bytes += r.add(values); bytes > m.Memory {
			return rewrite.Refusal("the merged rows do not fit in Options.Memory; raise it")
		}
		if len(r.batches) > 1 || r.batches[0].Len() > 1 || !slices.ContainsFunc(r.Meta, lacksType) {
			return nil
		}
		types, err := rows.ColumnTypes()
		for i, column := range rowbuf.ColumnsOf(types) {
			if lacksType(r.Meta[i]) {
				r.Meta[i].ScanType = column.ScanType
			}
		}
		return err
	})
	return r, err
}

// lacksType is true under a driver that goes by the current row, if there was none.
func lacksType(c rowbuf.Column) bool { return c.ScanType == nil }

// result is the merged rows, under the columns of the plain query.
type result struct {
	rowbuf.Meta
	batches []*rowbuf.Batch
	// next is a row of the first batch.
	next int
}

// add returns the bytes that the row takes.
func (r *result) add(values []any) int64 {
	const batchBytes = 64 << 10
	if len(r.batches) == 0 || r.batches[len(r.batches)-1].Full() {
		r.batches = append(r.batches, rowbuf.NewBatch(batchBytes))
	}
	batch, row := r.batches[len(r.batches)-1], make([]driver.Value, len(values))
	for i, v := range values {
		row[i] = v
	}
	before := batch.Used()
	batch.AddValues(row)
	return int64(batch.Used() - before)
}

func (r *result) Next(dest []driver.Value) (err error) {
	if len(r.batches) > 0 && r.next == r.batches[0].Len() {
		r.batches[0], r.batches, r.next = nil, r.batches[1:], 0
	}
	if len(r.batches) == 0 {
		return io.EOF
	}
	for i := 0; i < len(dest) && err == nil; i++ {
		dest[i], err = r.batches[0].Value(r.next, i)
	}
	r.next++
	return err
}

func (r *result) Close() error {
	r.batches = nil
	return nil
}
