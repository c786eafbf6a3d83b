package lookup

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// table is the table of a join, with its columns as the catalog spells them. It is immutable.
type table struct {
	database
	name        sqltext.Name
	facts       *dialect.Table
	on, columns []string
	shape       shape
	workers     int
}

func openTable(ctx context.Context, pool *sql.DB, opts Options) (*table, error) {
	db, err := openDatabase(ctx, pool, opts.Dialect, opts.Retries)
	if err != nil {
		return nil, err
	}
	t := &table{database: db, shape: shapes[db.spec.Syntax.Flavor], workers: opts.Workers}
	if err := t.retry(ctx, func() error { return t.describe(ctx, opts.Table) }); err != nil {
		return nil, fmt.Errorf("Options.Table %q: %w", opts.Table, err)
	}
	if t.facts.Private {
		t.workers = 1 // a second connection would not see it
	}
	if t.on, err = t.resolve(opts.On); err != nil {
		return nil, fmt.Errorf("Options.On: %w", err)
	}
	if t.columns, err = t.resolve(opts.Columns); err != nil {
		return nil, fmt.Errorf("Options.Columns: %w", err)
	}
	return t, nil
}

// describe reads text as SQL would, and failing that as the bare name of a table.
func (t *table) describe(ctx context.Context, text string) (err error) {
	if t.name, err = sqltext.ParseName(text, t.spec.Syntax); err == nil {
		if t.facts, err = t.spec.Catalog.Describe(ctx, t.pool, t.name); !errors.Is(err, dialect.ErrNoTable) {
			return err
		}
	}
	t.name = sqltext.Name{{Name: text}}
	t.facts, err = t.spec.Catalog.Describe(ctx, t.pool, t.name)
	return err
}

// resolve takes each name as it stands, and failing that as SQL would.
func (t *table) resolve(names []string) ([]string, error) {
	known, resolved := t.facts.ColumnNames(), make([]string, len(names))
	for i, name := range names {
		at := t.spec.Find(known, name)
		if parsed, err := sqltext.ParseName(name, t.spec.Syntax); at < 0 && err == nil && len(parsed) == 1 {
			at = t.spec.Find(known, parsed.Last().Name)
		}
		if at < 0 {
			return nil, fmt.Errorf("%s has no column %q; it has %s", t.quoted(), name, strings.Join(known, ", "))
		}
		resolved[i] = known[at]
	}
	return resolved, nil
}

func (t *table) quoted() string { return t.spec.QuoteName(t.name) }

// onPrimaryKey reports whether the table has a primary key, and all of it is matched.
func (t *table) onPrimaryKey() bool {
	unmatched := func(column string) bool { return !slices.Contains(t.on, column) }
	return len(t.facts.PrimaryKey) > 0 && !slices.ContainsFunc(t.facts.PrimaryKey, unmatched)
}

// indexed reports whether an index starts with a matched column.
func (t *table) indexed() bool {
	return slices.ContainsFunc(t.facts.Indexes, func(index dialect.Index) bool {
		return slices.Contains(t.on, index.Columns[0].Name)
	})
}

// matched returns what the catalog says of matched column i.
func (t *table) matched(i int) *dialect.Column { return t.facts.Column(t.on[i]) }
