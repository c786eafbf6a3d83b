package rewrite_test

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/splitsql/splitsql/dialects"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/golden"
	"github.com/splitsql/splitsql/internal/rewrite"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/sqltext"
)

var specs = map[string]*dialect.Spec{
	"postgres": dialects.Postgres.Spec(), "mysql": dialects.MySQL.Spec(), "sqlite": dialects.SQLite.Spec(), "sqlserver": dialects.SQLServer.Spec(),
}

// orders stands for every table. Its primary key is (shop, id), and it has indexes on (name DESC, id)
// and on (kind), to which the database has added the primary key.
func orders() *dialect.Table {
	integer := &dialect.Form{Decode: dialect.DecodeInteger, Max: math.MaxInt64}
	table := &dialect.Table{PrimaryKey: []string{"shop", "id"}, Columns: []dialect.Column{
		{Name: "shop", NotNull: true, Form: integer},
		{Name: "id", NotNull: true, Form: integer},
		{Name: "name", Form: &dialect.Form{Decode: dialect.DecodeText}},
		{Name: "total", Type: "money"},
		{Name: "kind", NotNull: true, Form: integer},
	}}
	table.AddIndex([]dialect.IndexColumn{{Name: "shop"}, {Name: "id"}}, true, true)
	table.AddIndex([]dialect.IndexColumn{{Name: "kind"}}, false, false)
	table.Cluster()
	table.AddIndex([]dialect.IndexColumn{{Name: "name", Desc: true}, {Name: "id"}}, false, false)
	return table
}

// plan does what the planner would, with 7 for every argument.
func plan(spec *dialect.Spec, text string) (*rewrite.Query, *rewrite.Scan, error) {
	statement := sqltext.Analyze(text, spec.Syntax)
	if statement.Select == nil {
		return nil, nil, rewrite.Refusal(statement.Refusal)
	}
	args := make([]any, len(statement.Params))
	for i := range args {
		args[i] = 7
	}
	q, err := rewrite.New(&spec.Grammar, statement, args)
	if err != nil {
		return nil, nil, err
	}
	q.Resolve(func(sqltext.Name) *rewrite.Relation { return &rewrite.Relation{Table: orders()} }, true)
	var columns []rowbuf.Column
	for _, item := range q.Items {
		names := []string{cmp.Or(item.Alias.Name, item.Column.Last().Name)}
		if item.Star {
			names = q.Tables[0].ColumnNames()
		}
		for _, name := range names {
			columns = append(columns, rowbuf.Column{Name: name})
		}
	}
	q.SetColumns(columns)
	keys, err := q.Keys(-1)
	if err != nil {
		return nil, nil, err
	}
	return q, q.Scan(keys[0], rewrite.Window{}).Repeatable(), nil
}

type bound = []any

var examples = []struct {
	about, query   string
	after, through bound
}{
	{"within one shop", "SELECT * FROM orders", bound{int64(3), int64(40)}, bound{int64(3), int64(90)}},
	{"across shops", "SELECT id FROM orders", bound{int64(3), int64(40)}, bound{int64(5), int64(10)}},
	{"from the start to a guessed bound", "SELECT id FROM orders", nil, bound{int64(5)}},
	{"an OR stays whole", "SELECT total FROM orders o WHERE total > ? OR name = 'x' -- why", nil, bound{int64(5)}},
	{"a filter on the key bounds the walk", "SELECT id FROM orders WHERE shop = ? AND total > ? ORDER BY id DESC", bound{int64(7), int64(90)}, bound{int64(7), int64(40)}},
	{"texts that the database may find equal", "SELECT id FROM orders ORDER BY name DESC, id", bound{"a", int64(4)}, bound{"A", int64(9)}},
	{"within NULL", "SELECT id FROM orders ORDER BY name, id DESC", bound{nil, int64(9)}, bound{nil, int64(4)}},
	{"backwards over an index's added columns", "SELECT id FROM orders WHERE kind IN (2, 4) ORDER BY kind DESC", bound{int64(5)}, bound{int64(3)}},
	{"forwards over them", "SELECT id FROM orders WHERE kind = ? ORDER BY kind", nil, bound{int64(7)}},
	{"a join can repeat a key", "SELECT o.id, p.total FROM orders o LEFT JOIN orders p ON p.id = o.id", nil, bound{int64(5)}},
	{"a group is one row", "SELECT shop, sum(total) FROM orders GROUP BY shop HAVING count(*) > ?", bound{int64(3)}, bound{int64(5)}},
	{"a CTE beside the table", "WITH c AS (SELECT ? AS n) SELECT id FROM orders WHERE id IN (SELECT n FROM c)", nil, bound{int64(5)}},
	{about: "an alias hides the key", query: "SELECT total AS shop FROM orders ORDER BY shop"},
	{about: "a group would span chunks", query: "SELECT total, count(*) FROM orders GROUP BY total"},
}

func TestGolden(t *testing.T) {
	for name, spec := range specs {
		var out strings.Builder
		show := func(label string, statements ...dialect.Statement) {
			for _, s := range statements {
				out.WriteString(label + ": " + golden.Statement(s.Text, s.Args))
			}
		}
		for _, e := range examples {
			text := e.query
			for n := 1; spec.Numbered != "" && strings.Contains(text, "?"); n++ {
				text = strings.Replace(text, "?", spec.Placeholder(n), 1)
			}
			fmt.Fprintf(&out, "\n# %s\n%s\n", e.about, text)
			_, scan, err := plan(spec, text)
			if err != nil {
				fmt.Fprintf(&out, "----\nrefused: %v\n", err)
				continue
			}
			fmt.Fprintf(&out, "key=%v unique=%v after=%v through=%v\n----\n", scan.Names(), scan.Unique, e.after, e.through)
			show("last", scan.Last())
			show("walk", scan.Walk(e.after, e.through, 100))
			show("chunk", scan.Chunk(e.after, e.through, map[bool]int64{true: 200}[scan.Unique])...)
		}
		golden.Check(t, name, out.String())
	}
}
