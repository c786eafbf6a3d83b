package memdb

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"github.com/splitsql/splitsql/dialects"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// newSpec has a query with $1 read as PostgreSQL would, and any other as SQLite would.
func newSpec(table *stored) *dialect.Spec {
	marks := dialect.Spec{
		Name: "sqltest",
		Grammar: dialect.Grammar{
			Quotes: [2]string{`"`, `"`}, MaxParams: 1 << 16, NoRows: "LIMIT 0", SeeksOr: true,
			Limit: func(count, skip dialect.SQL) dialect.SQL {
				return dialect.Join(" ", dialect.Clause("LIMIT", count), dialect.Clause("OFFSET", skip))
			},
		},
		Catalog:   catalog{table},
		Snapshots: dialect.Snapshots{Begin: dialect.Run(), End: dialect.Run()},
	}
	numbered := marks
	sqlite, postgres := dialects.SQLite.Spec(), dialects.Postgres.Spec()
	marks.Syntax, marks.Rules = sqlite.Syntax, sqlite.Rules
	numbered.Syntax, numbered.Rules = postgres.Syntax, postgres.Rules
	marks.Marks, numbered.Marks = dialect.Marks{Key: sqlite.Marks.Key, Sampled: true}, dialect.Marks{Key: postgres.Marks.Key}
	numbered.Numbered, numbered.QuestionMarks = "$", &marks
	return &numbered
}

// keyForm carries a time as text, which the interpreter reads back where it meets a time.
var keyForm = &dialect.Form{Name: "value", Decode: func(v any) (any, error) {
	switch v := v.(type) {
	case []byte:
		return dialect.Blob(v), nil
	case time.Time:
		return v.UTC().Format(time.RFC3339Nano), nil
	}
	return v, nil
}}

type catalog struct{ table *stored }

func (c catalog) Describe(_ context.Context, _ dialect.Conn, name sqltext.Name) (*dialect.Table, error) {
	t := c.table
	if !strings.EqualFold(name.Last().Name, t.name) {
		return nil, dialect.ErrNoTable
	}
	described := &dialect.Table{Rows: float64(len(t.rows)), Width: 8 * len(t.columns)}
	for i, column := range t.columns {
		described.Columns = append(described.Columns, dialect.Column{Name: column, NotNull: slices.Contains(t.key, i), Form: keyForm})
	}
	var index []dialect.IndexColumn
	for _, i := range t.key {
		index, described.PrimaryKey = append(index, dialect.IndexColumn{Name: t.columns[i]}), append(described.PrimaryKey, t.columns[i])
	}
	described.AddIndex(index, true, true)
	return described, nil
}

func (catalog) DescribeColumn(context.Context, dialect.Conn, dialect.Probe) (dialect.Column, error) {
	return dialect.Column{}, dialect.ErrNoTable
}

// Estimate counts the rows, which is cheap and harmless here.
func (catalog) Estimate(ctx context.Context, c dialect.Conn, query dialect.Statement) (dialect.Estimate, error) {
	var rows float64
	err := dialect.EachRow(ctx, c, query, func(*sql.Rows) error {
		rows++
		return nil
	})
	return dialect.Estimate{Known: true, Rows: rows, Read: rows, Work: rows}, err
}

func (catalog) Syntax(_ context.Context, _ dialect.Conn, base sqltext.Syntax) (sqltext.Syntax, error) {
	return base, nil
}

func (catalog) Pure(context.Context, dialect.Conn, sqltext.Name) (bool, error) { return false, nil }
