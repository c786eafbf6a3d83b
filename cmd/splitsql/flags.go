package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/splitsql/splitsql"
	_ "github.com/splitsql/splitsql/dialects/pgxwire" // PostgreSQL's fast path
	"github.com/splitsql/splitsql/internal/source"
)

const databaseVariable = "SPLITSQL_DB"

// sourceFlags say what to read: --db, one of --table, --query and --file, and --arg.
type sourceFlags struct {
	db, table, query, file string
	args                   []string
}

// registerDB adds --db alone.
func (f *sourceFlags) registerDB(cmd *cobra.Command) {
	// The variable is not the flag's default, which --help would print.
	cmd.Flags().StringVar(&f.db, "db", "", "database `URL`: postgres://, mysql://, sqlserver:// or sqlite:FILE (default $"+databaseVariable+")")
	completeWith(cmd, "db")
}

func (f *sourceFlags) register(cmd *cobra.Command) {
	f.registerDB(cmd)
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.table, "table", "", "read all of the table or view `NAME`")
	flags.StringVar(&f.query, "query", "", "read the result of `SQL`")
	flags.StringVar(&f.file, "file", "", "read the result of the statement in `FILE`; - is standard input")
	flags.StringArrayVar(&f.args, "arg", nil, "`VALUE` for the next placeholder; repeat for each")
	for _, name := range []string{"table", "query", "arg"} {
		completeWith(cmd, name)
	}
}

// url returns the database's URL, password included, from --db or the environment.
func (f *sourceFlags) url() (string, error) {
	raw := cmp.Or(f.db, os.Getenv(databaseVariable))
	if raw == "" {
		return "", usageErrorf("no database: give --db URL, or set %s", databaseVariable)
	}
	if _, err := source.Parse(raw); err != nil {
		return "", withCode(exitUsage, err)
	}
	return raw, nil
}

// statement checks the flags without connecting, and returns the SQL of --query or --file. It is
// empty for --table. Call it once, since it may read stdin.
func (f *sourceFlags) statement(stdin io.Reader) (string, error) {
	given := slices.DeleteFunc([]string{f.table, f.query, f.file}, func(s string) bool { return strings.TrimSpace(s) == "" })
	switch {
	case len(given) != 1:
		return "", usageErrorf("give exactly one of --table, --query and --file")
	case f.table != "" && len(f.args) > 0:
		return "", usageErrorf("--arg needs a --query or a --file with placeholders")
	case f.file == "":
		return strings.TrimSpace(f.query), nil
	}
	if f.file != "-" {
		file, err := os.Open(f.file)
		if err != nil {
			return "", fmt.Errorf("--file: %w", err)
		}
		defer func() { _ = file.Close() }()
		stdin = file
	}
	query, err := source.ReadSQL(stdin)
	if err != nil {
		return "", fmt.Errorf("--file %s: %w", f.file, err)
	}
	return query, nil
}

// reading is an open database and a query that only reads it. Close it when done.
type reading struct {
	*source.DB
	query      string
	args       []any
	wholeTable bool
}

// open connects as the flags say.
func (f *sourceFlags) open(cmd *cobra.Command) (*reading, error) {
	query, err := f.statement(cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	url, err := f.url()
	if err != nil {
		return nil, err
	}
	return openReading(cmd.Context(), url, f.table, query, f.args)
}

// openReading connects to url in order to read a table or, if that is empty, a query.
func openReading(ctx context.Context, url, table, query string, args []string) (*reading, error) {
	db, err := source.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	wholeTable := query == ""
	if wholeTable {
		query, err = db.TableQuery(ctx, table)
	} else if err = db.CheckRead(ctx, query); errors.Is(err, source.ErrNotARead) {
		err = withCode(exitUsage, err)
	}
	if err != nil {
		_ = db.Close()
		return nil, err
	}
	return &reading{DB: db, query: query, args: db.Args(args), wholeTable: wholeTable}, nil
}

// startScan calls start with the pool wrapped in opts. A table that is read for --resume is split
// even if it is small, because a resume by key, unlike one by count, survives changes to its rows.
func startScan[T any](r *reading, opts splitsql.Options, start func(*splitsql.DB) (T, error)) (T, error) {
	if opts.Snapshot == splitsql.SnapshotRequired {
		opts.Workers = r.SnapshotWorkers(opts.Workers)
	}
	if r.wholeTable && opts.Guarantee == splitsql.ExactlyOnce && !opts.MustSplit {
		split := opts
		split.MustSplit = true
		if result, err := start(splitsql.Wrap(r.DB.DB, split)); !errors.Is(err, splitsql.ErrUnsplittable) {
			return result, err
		}
	}
	return start(splitsql.Wrap(r.DB.DB, opts))
}

// scanFlags set the library's options: --workers, --key, --chunk-rows, --snapshot and --must-split.
type scanFlags struct {
	workers, chunkRows int
	key                []string
	snapshot           string
	mustSplit          bool
}

// bufferedRows is Options.Memory. It leaves room for encoders under heapTarget.
const bufferedRows = 32 << 20

var (
	snapshotModes = map[string]splitsql.Snapshot{"auto": splitsql.SnapshotAuto, "required": splitsql.SnapshotRequired, "off": splitsql.SnapshotOff}
	// keyColumn matches one name of a list, in which a quoted comma separates nothing.
	keyColumn = regexp.MustCompile("(?:\"[^\"]*\"|`[^`]*`|\\[[^]]*]|[^,])+")
)

// register also makes the command refuse positional arguments, unless it has a rule for them.
func (f *scanFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVar(&f.workers, "workers", 4, "read over at most `N` connections")
	flags.StringArrayVar(&f.key, "key", nil, "split on the `COLUMNS` a,b instead of the table's own key")
	flags.IntVar(&f.chunkRows, "chunk-rows", 0, "split into chunks of `N` rows (default: sized by bytes)")
	flags.StringVar(&f.snapshot, "snapshot", "auto", "read from one snapshot; `MODE` is auto, required or off")
	flags.BoolVar(&f.mustSplit, "must-split", false, "fail if the query cannot be split")
	for _, name := range []string{"workers", "key", "chunk-rows"} {
		completeWith(cmd, name)
	}
	completeWith(cmd, "snapshot", slices.Sorted(maps.Keys(snapshotModes))...)
	if cmd.Args != nil {
		return
	}
	// A bare --snapshot means required. The flag parser then leaves the word in "--snapshot off" to us.
	flags.Lookup("snapshot").NoOptDefVal = "required"
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 && flags.Changed("snapshot") && f.snapshot == "required" {
			f.snapshot, args = args[0], nil
		}
		return noArguments(cmd, args)
	}
}

// options checks the flags, for a run with or without --resume.
func (f *scanFlags) options(resume bool) (splitsql.Options, error) {
	snapshot, ok := snapshotModes[strings.ToLower(f.snapshot)]
	opts := splitsql.Options{Workers: f.workers, ChunkRows: f.chunkRows, Snapshot: snapshot, MustSplit: f.mustSplit, Memory: bufferedRows}
	for _, column := range keyColumn.FindAllString(strings.Join(f.key, ","), -1) {
		opts.Key = append(opts.Key, strings.TrimSpace(column))
	}
	switch {
	case !ok:
		return opts, usageErrorf("--snapshot is %q, and must be auto, required or off", f.snapshot)
	case f.workers < 1:
		return opts, usageErrorf("--workers is %d, and must be at least 1", f.workers)
	case f.chunkRows < 0:
		return opts, usageErrorf("--chunk-rows is %d, and must not be negative", f.chunkRows)
	case resume && snapshot == splitsql.SnapshotRequired:
		return opts, usageErrorf("--resume cannot go with --snapshot required: a snapshot ends with its process")
	case resume:
		opts.Guarantee = splitsql.ExactlyOnce
	}
	return opts, nil
}

func noArguments(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %q", args[0])
	}
	return nil
}

// completeWith makes the shell offer these values for a flag, and no file names.
func completeWith(cmd *cobra.Command, flag string, values ...string) {
	// It fails only for a flag that does not exist or has a completion already.
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}
