package dialects

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// recorded is a catalog and a planner.Database without a server. It has the tables of the reporting
// workload, cut down to the columns that its queries name. Every key that it is asked for exists.
type recorded struct {
	dialect.Conn
	spec   *dialect.Spec
	column func(kind string) dialect.Column
	tables map[string]recordedTable
}

type recordedTable struct {
	Rows                   float64
	Columns, Primary, View string
	Indexes                []string
}

// record returns a copy of spec that has a recorded catalog, whose types column spells.
func record(t *testing.T, spec *dialect.Spec, column func(kind string) dialect.Column) *recorded {
	r := &recorded{spec: new(*spec), column: column}
	data, err := os.ReadFile("testdata/plans/catalog.json")
	if err := errors.Join(err, json.Unmarshal(data, &r.tables)); err != nil {
		t.Fatal(err)
	}
	r.spec.Catalog, r.spec.Pages = r, nil
	return r
}

func (r *recorded) Describe(_ context.Context, _ dialect.Conn, name sqltext.Name) (*dialect.Table, error) {
	stored, ok := r.tables[name.Last().Name]
	if !ok {
		return nil, dialect.ErrNoTable
	}
	table := &dialect.Table{Rows: stored.Rows, View: stored.View != "", Definition: stored.View, PrimaryKey: strings.Fields(stored.Primary)}
	for declared := range strings.SplitSeq(stored.Columns, ", ") {
		words := strings.Fields(declared)
		column := r.column(words[1])
		column.Name, column.NotNull = words[0], len(words) == 2 && !table.View
		if column.Form != nil {
			column.Form.Decode = samples(words[1])
		}
		table.Columns = append(table.Columns, column)
	}
	for i, names := range append([]string{stored.Primary}, stored.Indexes...) {
		var columns []dialect.IndexColumn
		for name := range strings.FieldsSeq(names) {
			columns = append(columns, dialect.IndexColumn{Name: name})
		}
		table.AddIndex(columns, i == 0, i == 0)
	}
	return table, nil
}

// samples returns a Form.Decode that gives another value each time.
func samples(kind string) func(any) (any, error) {
	var n int64
	return func(any) (any, error) {
		if n++; kind == "int" {
			return n, nil
		}
		return fmt.Sprintf("2026-01-%02d", n), nil
	}
}

func (*recorded) DescribeColumn(context.Context, dialect.Conn, dialect.Probe) (dialect.Column, error) {
	return dialect.Column{}, dialect.ErrNoTable
}

func (*recorded) Estimate(context.Context, dialect.Conn, dialect.Statement) (dialect.Estimate, error) {
	return dialect.Estimate{Known: true}, nil
}

func (*recorded) Syntax(_ context.Context, _ dialect.Conn, base sqltext.Syntax) (sqltext.Syntax, error) {
	return base, nil
}

func (*recorded) Pure(context.Context, dialect.Conn, sqltext.Name) (bool, error) { return false, nil }
func (*recorded) Prepare(context.Context, string) error                          { return nil }
func (*recorded) Shared() bool                                                   { return true }
func (*recorded) Attempt(_ context.Context, try func() error) error              { return try() }

func (r *recorded) Lock(_ context.Context, shape dialect.Statement) (columns []rowbuf.Column, _ error) {
	text, _, _ := strings.Cut(shape.Text, " LIMIT 0")
	statement := sqltext.Analyze(text, r.spec.Syntax)
	for _, name := range r.names(statement, statement.Select.Whole) {
		columns = append(columns, rowbuf.Column{Name: name})
	}
	return columns, nil
}

// names returns the columns of a query within a statement.
func (r *recorded) names(statement *sqltext.Statement, query sqltext.Span) (names []string) {
	block := statement.Block(query)
	if block.Arms != nil {
		return r.names(statement, block.Arms[0])
	}
	for _, item := range block.Select.Items {
		if !item.Star {
			names = append(names, cmp.Or(item.Alias.Name, item.Column.Last().Name, "unnamed"))
		}
		for _, source := range block.Select.Sources {
			switch {
			case !item.Star, item.Column != nil && item.Column.Last() != source.Alias:
			case source.Inner != nil:
				names = append(names, r.names(statement, source.Inner.Span)...)
			default:
				table, _ := r.Describe(context.Background(), nil, source.Table)
				names = append(names, table.ColumnNames()...)
			}
		}
	}
	return names
}

// QueryContext answers a question for a key or for the clock, with a date in every column.
func (r *recorded) QueryContext(ctx context.Context, query string, _ ...any) (*sql.Rows, error) {
	list, _, _ := strings.Cut(query[strings.LastIndex(query, ") SELECT ")+1:], " FROM ")
	for innermost := regexp.MustCompile(`\([^()]*\)`); innermost.MatchString(list); {
		list = innermost.ReplaceAllString(list, "")
	}
	return rowbuf.Open(ctx, &oneRow{width: strings.Count(list, ",") + 1})
}

type oneRow struct {
	width int
	read  bool
}

func (r *oneRow) Columns() []string { return make([]string, r.width) }
func (r *oneRow) Close() error      { return nil }

func (r *oneRow) Next(dest []driver.Value) error {
	if r.read {
		return io.EOF
	}
	r.read = true
	for i := range dest {
		dest[i] = "2026-01-31"
	}
	return nil
}
