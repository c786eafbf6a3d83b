package main

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/splitsql/splitsql/internal/export"
	"github.com/splitsql/splitsql/internal/source"
)

// schemaFlags are --schema and --exclude, which with a repeated --table choose several tables.
type schemaFlags struct {
	schema  string
	exclude []string
}

func (f *schemaFlags) registerSchema(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Lookup("table").Usage += "; repeat for several"
	flags.StringVar(&f.schema, "schema", "", "read every table of the schema `NAME`: on MySQL a database, and on SQLite main")
	flags.StringArrayVar(&f.exclude, "exclude", nil, "with --schema, leave out the tables that match the shell `PATTERN`; repeat for each")
	completeWith(cmd, "schema")
	completeWith(cmd, "exclude")
}

// several reports whether the export is of several tables, and checks the flags that choose them.
func (f *exportFlags) several() (bool, error) {
	switch from := &f.source; {
	case f.schema == "" && len(f.exclude) > 0:
		return false, usageErrorf("--exclude needs --schema")
	case f.schema == "" && len(from.tables) < 2:
		return false, nil
	case f.schema != "" && len(from.tables) > 0, from.query != "", from.file != "":
		return true, usageErrorf("give exactly one of --table, --schema, --query and --file")
	case slices.ContainsFunc(from.tables, func(name string) bool { return strings.TrimSpace(name) == "" }):
		return true, usageErrorf("a --table is empty")
	case !export.IsFolder(f.out):
		return true, usageErrorf("several tables go to a folder: end --out with a slash")
	}
	for _, pattern := range f.exclude {
		if _, err := shellMatch(pattern, ""); err != nil {
			return true, usageErrorf("--exclude %s: %w", shellWord(pattern), err)
		}
	}
	return true, f.source.checkArgs()
}

var shellSpelling = strings.NewReplacer(`\\`, `\\`, `\[`, `\[`, "[!", "[^", "/", "\x00")

// shellMatch is path.Match with the shell's [!a], and a slash that is a character like any other.
func shellMatch(pattern, name string) (bool, error) {
	return path.Match(shellSpelling.Replace(pattern), strings.ReplaceAll(name, "/", "\x00"))
}

// findTables returns the tables that the flags choose, each once.
func (r *exportRequest) findTables(ctx context.Context, db *source.DB) ([]source.Table, error) {
	if r.schema == "" {
		tables := make([]source.Table, len(r.source.tables))
		err := sideBySide(ctx, r.options.Workers, len(tables), func(ctx context.Context, i int) (err error) {
			tables[i], err = db.Table(ctx, r.source.tables[i])
			return inTable(r.source.tables[i], err)
		})
		slices.SortFunc(tables, func(a, b source.Table) int { return strings.Compare(a.Name, b.Name) })
		return slices.Compact(tables), err
	}
	listed, err := db.Tables(ctx, r.schema)
	if err != nil {
		return nil, err
	}
	kept := slices.Clone(listed)
	for _, pattern := range r.exclude {
		matches := func(t source.Listed) bool {
			bare, _ := shellMatch(pattern, t.Label)
			qualified, _ := shellMatch(strings.TrimPrefix(pattern, r.schema+"."), t.Label)
			return bare || qualified
		}
		if kept = slices.DeleteFunc(kept, matches); !slices.ContainsFunc(listed, matches) {
			r.display.warnf("--exclude %s matches no table", shellWord(pattern))
		}
	}
	if len(kept) == 0 {
		return nil, usageErrorf("--exclude leaves no table of the schema %s", r.schema)
	}
	tables := make([]source.Table, len(kept))
	return tables, sideBySide(ctx, r.options.Workers, len(tables), func(ctx context.Context, i int) (err error) {
		tables[i], err = db.Listed(ctx, kept[i])
		return inTable(kept[i].Label, err)
	})
}

// sideBySide calls fn with 0 to n-1, at most limit at once, until one fails.
func sideBySide(ctx context.Context, limit, n int, fn func(context.Context, int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for i := 0; i < n && running.Err() == nil; i++ {
		group.Go(func() error { return fn(running, i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// inTable names the table that an error, which may be nil, is about.
func inTable(name string, err error) error {
	if err == nil {
		return nil
	}
	return tableError{name, err}
}

type tableError struct {
	table string
	cause error
}

func (e tableError) Error() string {
	return fmt.Sprintf("table %s: %s", e.table, strings.TrimPrefix(e.cause.Error(), "splitsql: "))
}

func (e tableError) Unwrap() error { return e.cause }
