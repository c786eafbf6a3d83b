package lookup

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// table is the table of a join, with its columns as the catalog spells them. It is immutable.
type table struct {
	database
	dialect.Lookup
	workers int
}

func openTable(ctx context.Context, pool *sql.DB, opts Options) (*table, error) {
	db, err := openDatabase(ctx, pool, opts.Dialect, opts.Retries)
	if err != nil {
		return nil, err
	}
	if db.spec.Lookups == nil {
		return nil, fmt.Errorf("keys cannot be looked up in %s; test with a SQLite database", db.spec.Name)
	}
	t := &table{database: db, Lookup: dialect.Lookup{Grammar: &db.spec.Grammar}, workers: opts.Workers}
	if err := t.retry(ctx, func() error { return t.describe(ctx, opts.Table) }); err != nil {
		return nil, fmt.Errorf("Options.Table %q: %w", opts.Table, err)
	}
	if t.Table.Private {
		t.workers = 1 // a second connection would not see it
	}
	if t.On, err = t.resolve(opts.On); err != nil {
		return nil, fmt.Errorf("Options.On: %w", err)
	}
	if t.Columns, err = t.resolve(opts.Columns); err != nil {
		return nil, fmt.Errorf("Options.Columns: %w", err)
	}
	return t, nil
}

// describe reads text as SQL would, and failing that as the bare name of a table.
func (t *table) describe(ctx context.Context, text string) (err error) {
	if t.Name, err = sqltext.ParseName(text, t.spec.Syntax); err == nil {
		if t.Table, err = t.spec.Catalog.Describe(ctx, t.pool, t.Name); !errors.Is(err, dialect.ErrNoTable) {
			return err
		}
	}
	t.Name = sqltext.Name{{Name: text}}
	t.Table, err = t.spec.Catalog.Describe(ctx, t.pool, t.Name)
	return err
}

// resolve takes each name as it stands, and failing that as SQL would.
func (t *table) resolve(names []string) ([]string, error) {
	known, resolved := t.Table.ColumnNames(), make([]string, len(names))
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

func (t *table) quoted() string { return t.spec.QuoteName(t.Name) }

// onPrimaryKey reports whether the table has a primary key, and all of it is matched.
func (t *table) onPrimaryKey() bool {
	unmatched := func(column string) bool { return !slices.Contains(t.On, column) }
	return len(t.Table.PrimaryKey) > 0 && !slices.ContainsFunc(t.Table.PrimaryKey, unmatched)
}

// keysPerStatement is a power of two, so that padding to one never exceeds it.
func (t *table) keysPerStatement() int {
	most := min(t.spec.Lookups.Keys, t.spec.MaxParams/(t.spec.Lookups.Uses*len(t.On)))
	return 1 << (bits.Len(uint(max(most, 1))) - 1)
}

// bindable returns what to send for v in matched column i, or nil if it equals nothing there.
func (t *table) bindable(i int, v any) any {
	if dialect.DriverValue(v) == nil {
		return nil
	}
	if convert := t.spec.Lookups.Bindable; convert != nil {
		return convert(t.Matched(i), v)
	}
	return v
}
