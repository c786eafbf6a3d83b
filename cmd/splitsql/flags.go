package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/splitsql/splitsql"
	_ "github.com/splitsql/splitsql/dialects/pgxwire" // PostgreSQL's fast path
	"github.com/splitsql/splitsql/internal/source"
	"github.com/splitsql/splitsql/internal/tabular"
)

const databaseVariable = "SPLITSQL_DB"

// sourceFlags say what to read: --db, one of --table, --query and --file, and --arg.
type sourceFlags struct {
	db, table, query, file string
	args                   []string
	// tables holds every --table, and table the last of them.
	tables []string
	where  string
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
	flags.Func("table", "read all of the table or view `NAME`", func(name string) error {
		f.table, f.tables = name, append(f.tables, name)
		return nil
	})
	flags.StringVar(&f.query, "query", "", "read the result of `SQL`")
	flags.StringVar(&f.file, "file", "", "read the result of the statement in `FILE`; - is standard input")
	flags.StringArrayVar(&f.args, "arg", nil, "`VALUE` for the next placeholder; repeat for each")
	for _, name := range []string{"table", "query", "arg"} {
		completeWith(cmd, name)
	}
}

// registerWhere adds --where.
func (f *sourceFlags) registerWhere(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.where, "where", "", "read only the rows of a table for which `SQL` is true")
	completeWith(cmd, "where")
}

// checkArgs is for a reading of tables.
func (f *sourceFlags) checkArgs() error {
	if len(f.args) > 0 && f.where == "" {
		return usageErrorf("--arg needs a --query, a --file or a --where with placeholders")
	}
	return nil
}

// url returns the database's URL, password included, from --db or the environment.
func (f *sourceFlags) url() (string, error) {
	raw := cmp.Or(f.db, os.Getenv(databaseVariable))
	if raw == "" && cmp.Or(os.Getenv("PGHOST"), os.Getenv("PGDATABASE"), os.Getenv("PGSERVICE")) != "" {
		return "", usageErrorf("no database: give --db postgres:// for the one that PGHOST and PGDATABASE name, or another --db URL, or set %s", databaseVariable)
	} else if raw == "" {
		return "", usageErrorf("no database: give --db URL, or set %s", databaseVariable)
	}
	if _, err := source.Parse(raw); err != nil {
		return "", withCode(exitUsage, err)
	}
	return raw, nil
}

// statement checks the flags without connecting, and returns the SQL of --query or --file. It is
// empty for --table. Call it once, since it may read stdin.
func (f *sourceFlags) statement(cmd *cobra.Command) (string, error) {
	text, err := f.text(cmd)
	return strings.TrimSpace(text), err
}

// text is statement with its leading blank lines, which count in a message that names a line.
func (f *sourceFlags) text(cmd *cobra.Command) (string, error) {
	given := slices.DeleteFunc([]string{f.table, f.query, f.file}, func(s string) bool { return strings.TrimSpace(s) == "" })
	if len(f.tables) > 1 {
		newDisplay(cmd.ErrOrStderr(), true).warnf("%s takes one table, so only the last --table counts", cmd.CommandPath())
	}
	switch {
	case len(given) != 1:
		return "", usageErrorf("give exactly one of --table, --query and --file")
	case strings.TrimSpace(f.table) != "":
		return "", f.checkArgs()
	case f.where != "":
		return "", usageErrorf("--where filters a table; write the condition into the query")
	case f.file == "":
		return strings.TrimRightFunc(f.query, unicode.IsSpace), nil
	}
	script, err := abandonable(cmd.Context(), func() (string, error) { return readStatement(f.file, cmd.InOrStdin()) })
	if err != nil {
		return "", err
	}
	// What is wrong with the URL is said when it is used.
	if url, _ := source.Parse(cmp.Or(f.db, os.Getenv(databaseVariable))); url != nil {
		script = url.Statement(script)
	}
	return script, nil
}

func readStatement(path string, stdin io.Reader) (string, error) {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", fmt.Errorf("--file: %w", err)
		}
		defer func() { _ = file.Close() }()
		stdin = file
	}
	query, err := source.ReadSQL(stdin)
	if err != nil {
		return "", fmt.Errorf("--file %s: %w", path, err)
	}
	return strings.TrimRightFunc(query, unicode.IsSpace), nil
}

// open connects as the flags say.
func (f *sourceFlags) open(cmd *cobra.Command) (*reading, error) {
	text, err := f.text(cmd)
	if err != nil {
		return nil, err
	}
	url, err := f.url()
	if err != nil {
		return nil, err
	}
	// The check gets the blank lines before the statement, so that it counts lines as an editor does.
	query := strings.TrimSpace(text)
	lines := strings.Repeat("\n", strings.Count(strings.TrimSuffix(text, query), "\n"))
	r, err := openReading(cmd.Context(), newDisplay(cmd.ErrOrStderr(), true), url, f.table, lines+query, f.args)
	if err != nil {
		return nil, err
	}
	if query != "" {
		r.query = query
	}
	if f.file != "" {
		r.former = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(query)
	}
	narrow, err := r.filtered(cmd.Context(), f.where, f.args)
	if err != nil {
		_ = r.Close()
	}
	return narrow, err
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

// registerTypes adds --type.
func registerTypes(cmd *cobra.Command, types *[]string) {
	cmd.Flags().StringArrayVar(types, "type", nil, "write a column as another type, by `COLUMN=TYPE`; repeat for each. TYPE is "+tabular.TypeList)
	completeWith(cmd, "type")
}

// completeWith makes the shell offer these values for a flag, and no file names.
func completeWith(cmd *cobra.Command, flag string, values ...string) {
	// It fails only for a flag that does not exist or has a completion already.
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}
