package source

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// Listed is a table of a schema.
type Listed struct {
	// Label is its own name, without quotes or the schema.
	Label string
	name  string
	// only is true if a plain read would also give the rows of other tables of the list.
	only bool
}

// Tables lists by name the tables of a schema, which between them hold each of its rows once. The
// schema is read as in SQL, or else as it is spelled.
func (db *DB) Tables(ctx context.Context, schema string) (tables []Listed, err error) {
	g, readings := db.URL.kind.grammar(), []string{schema}
	if name, err := sqltext.ParseName(schema, g.Syntax); err == nil && len(name) == 1 {
		readings = slices.Compact([]string{name[0].Name, schema})
	}
	for _, reading := range readings {
		err := dialect.EachRow(ctx, db, dialect.Statement{Text: db.URL.kind.tables, Args: []any{reading}}, func(rows *sql.Rows) error {
			var t Listed
			err := rows.Scan(&t.Label, &t.only)
			t.name = quoteParts(g, []string{reading, t.Label})
			tables = append(tables, t)
			return err
		})
		if err != nil || len(tables) > 0 {
			slices.SortFunc(tables, func(a, b Listed) int { return strings.Compare(a.Label, b.Label) })
			return tables, err
		}
	}
	return nil, fmt.Errorf("the schema %s does not exist, or has no table that the account can see%s", schema, db.URL.kind.schemaHint)
}

// Listed is [DB.Table] for a table of [DB.Tables].
func (db *DB) Listed(ctx context.Context, listed Listed) (Table, error) {
	t := Table{Name: listed.name, Label: listed.Label}
	if listed.only {
		t.Query = "SELECT * FROM ONLY " + t.Name
		return t, nil
	}
	return db.withQuery(ctx, t)
}
