package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/export"
	"github.com/splitsql/splitsql/internal/tabular"
)

// exportRequest is a command line that has been checked. Its reading is nil until connect.
type exportRequest struct {
	*exportFlags
	reading *reading
	options splitsql.Options
	// write has the Stats that track and summarize show.
	write   export.Options
	display *display
	stdout  io.Writer
	started time.Time
}

type exportFlags struct {
	schemaFlags
	source                     sourceFlags
	scan                       scanFlags
	out, format, compress      string
	throttleQuery              string
	types                      []string
	rate                       int
	resume, spreadsheet, quiet bool
}

func newExportCommand() *cobra.Command {
	var f exportFlags
	cmd := &cobra.Command{
		Use:   "export --db URL (--table NAME... | --schema NAME | --query SQL | --file FILE) --out PATH",
		Short: "Write tables or a query to CSV, TSV, JSON Lines or Parquet",
		Long: `Export reads a table or a query in parallel and writes it with no value changed. The output
appears under its name only when it is complete. Rows keep their order if the query has an ORDER BY.

Several tables are read from one snapshot. Each goes to a folder of its own, and manifest.json lists them.

` + exitCodesHelp,
		Example: `  # The extension chooses the format and the compression.
  splitsql export --db postgres://app@localhost/shop --table orders --out orders.csv.gz

  # A folder of Parquet parts. If it stops, run the same command again.
  splitsql export --table order_lines --out lines/ --format parquet --resume

  # Every table of a schema, as of one moment.
  splitsql export --schema public --exclude 'tmp_*' --out nightly/

  # A query with an argument, into a pipe.
  splitsql export --query 'SELECT * FROM orders WHERE placed >= $1' --arg 2026-01-01 --format jsonl --out - | jq .id`,
		DisableFlagsInUseLine: true,
	}
	f.source.register(cmd)
	f.registerSchema(cmd)
	f.source.registerWhere(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&f.out, "out", "o", "", "write to `PATH`: a file, a folder of parts if it ends in /, or - for standard output")
	flags.StringVar(&f.format, "format", "", "`FORMAT` is csv, tsv, jsonl or parquet (default: by the extension, else csv)")
	flags.StringVar(&f.compress, "compress", "", "`CODEC` is gzip, zstd or none (default: by the extension; Snappy for Parquet)")
	registerTypes(cmd, &f.types)
	flags.BoolVar(&f.spreadsheet, "spreadsheet", false, "write CSV for Excel: a byte-order mark, and formulas made inert")
	flags.BoolVar(&f.resume, "resume", false, "save progress, and continue from what an earlier run saved")
	flags.IntVar(&f.rate, "rate", 0, "export at most `N` rows a second")
	flags.StringVar(&f.throttleQuery, "throttle-query", "", "pause the read while the one value of `SQL` is above zero")
	f.scan.register(cmd)
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "show no progress and no summary")
	completeWith(cmd, "format", "csv", "tsv", "jsonl", "parquet")
	completeWith(cmd, "compress", "gzip", "zstd", "none")
	completeWith(cmd, "rate")
	completeWith(cmd, "throttle-query")

	var fleet fleetFlags
	fleet.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		r, err := f.request(cmd)
		if err != nil {
			return err
		}
		several, err := f.several()
		if err != nil {
			return err
		}
		switch remote, err := fleet.wanted(cmd); {
		case err != nil:
			return err
		case remote && (several || f.source.where != ""):
			return usageErrorf("--temporal exports one whole table or one query: drop it, or give a --query")
		case remote && f.throttleQuery != "":
			return usageErrorf("--temporal cannot go with --throttle-query; slow it with --rate or --in-flight")
		case remote:
			return fleet.export(cmd, r)
		case several:
			return r.exportTables(cmd)
		}
		if err := r.connect(cmd); err != nil {
			return err
		}
		defer func() { _ = r.reading.Close() }()
		if isStream(f.out) {
			// Nothing interrupts a write to a full pipe, or the opening of one that has no reader.
			_, err := abandonable(cmd.Context(), func() (struct{}, error) { return struct{}{}, r.toStream(cmd.Context()) })
			return err
		}
		return r.toTarget(cmd.Context(), r.fill)
	}
	return cmd
}

func (f *exportFlags) request(cmd *cobra.Command) (*exportRequest, error) {
	r := &exportRequest{exportFlags: f, stdout: cmd.OutOrStdout(), display: newDisplay(cmd.ErrOrStderr(), f.quiet), started: time.Now()}
	encoding, err := tabular.Choose(f.out, f.format, f.compress, f.spreadsheet)
	if err == nil {
		encoding.Types, err = tabular.ParseTypes(f.types)
	}
	if err != nil {
		return nil, withCode(exitUsage, err)
	}
	if r.options, err = f.scan.options(f.resume); err != nil {
		return nil, err
	}
	switch {
	case f.out == "":
		return nil, usageErrorf("no output: give --out PATH, or --out - for standard output")
	case f.rate < 0:
		return nil, usageErrorf("--rate is %d, and must not be negative", f.rate)
	case f.resume && isStream(f.out):
		return nil, usageErrorf("--resume needs a file or a folder: what went to a stream cannot be taken back")
	case f.out == "-" && isTerminal(r.stdout) && encoding.Binary():
		return nil, usageErrorf("this output is binary, and standard output is a terminal; redirect it, or give --out a file")
	}
	if ext := tabular.ForeignExtension(f.out); ext != "" {
		r.display.warnf("splitsql does not write %s, so %s will hold %s; the formats are csv, tsv, jsonl and parquet, compressed as .gz or .zst",
			ext, f.out, strings.ToUpper(string(encoding.Format)))
	}
	r.options.Logger, r.options.Memory = r.display.logger(), readAhead(f.rate)
	r.write = export.Options{Encoding: encoding, Rate: f.rate, Pace: export.NewPace(f.rate), Stats: new(export.Stats)}
	return r, nil
}

// connect opens the database, for an export in this process.
func (r *exportRequest) connect(cmd *cobra.Command) (err error) {
	if r.reading, err = r.source.open(cmd); err != nil {
		return err
	}
	if r.overwritesInput(r.reading.URL.File) {
		_ = r.reading.Close()
		return usageErrorf("--out %s would overwrite what the export reads", r.out)
	}
	return nil
}

// isStream reports whether out is standard output, a pipe or a device, which no file must replace.
func isStream(out string) bool {
	info, err := os.Stat(out)
	return out == "-" || out == "/dev/stdout" || err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

func (f *exportFlags) overwritesInput(sqliteFile string) bool {
	out, err := os.Stat(f.out)
	if err != nil || !out.Mode().IsRegular() {
		return false
	}
	for _, path := range []string{f.source.file, sqliteFile, sqliteFile + "-wal", sqliteFile + "-shm", sqliteFile + "-journal"} {
		if in, err := os.Stat(path); err == nil && os.SameFile(in, out) {
			return true
		}
	}
	return false
}

// cursor starts the query, or continues it if from has been saved. It completes r.write.
func (r *exportRequest) cursor(ctx context.Context, from export.State) (_ *splitsql.Cursor, err error) {
	if err := r.startThrottle(ctx, r.reading.DB); err != nil {
		return nil, err
	}
	if from.Columns != nil { // their types stand, and need no guess
		r.write.Driver = r.reading.Values()
	} else if r.write, err = r.reading.typed(ctx, r.write, r.display); err != nil {
		return nil, err
	}
	r.reading.rated = r.rate > 0
	cur, err := r.reading.start(ctx, r.options, from)
	if err == nil {
		r.warnUnthrottled("the query", cur.Plan())
	}
	return cur, err
}

func (r *exportRequest) toStream(ctx context.Context) (err error) {
	w, name := r.stdout, "standard output"
	if r.out != "-" && r.out != "/dev/stdout" {
		device, openErr := os.OpenFile(r.out, os.O_WRONLY, 0)
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, device.Close()) }()
		w, name = device, r.out
	}
	cur, err := r.cursor(ctx, export.State{})
	if err != nil {
		return err
	}
	stop := func() {}
	if !isTerminal(w) { // a bar would mix with the rows
		stop = r.display.track(0, cur.Plan().EstimatedRows, r.write.Stats.Rows.Load)
	}
	size, err := export.Stream(ctx, cur, w, r.write)
	if stop(); err != nil {
		return err
	}
	r.summarize(name, r.display.count(r.write.Stats.Rows.Load()), size)
	return nil
}

// toTarget locks the output for fill.
func (r *exportRequest) toTarget(ctx context.Context, fill func(context.Context, *export.Target) error) error {
	target, err := export.Acquire(r.out)
	if err != nil {
		return err
	}
	defer target.Release()
	switch err := fill(ctx, target); {
	case err == nil:
		return nil
	case exitCode(err) == exitState:
		return advise(err, "run without --resume to start again, or choose another --out")
	case r.resume && target.Resumable():
		return advise(err, "progress is saved, and the same command continues")
	default:
		return err
	}
}

func (r *exportRequest) fill(ctx context.Context, target *export.Target) (err error) {
	var job *export.Job
	var state export.State
	if r.resume {
		if job, state, err = r.load(target); err != nil {
			return err
		}
	}
	if state.Checkpoint.Done() && len(state.Parts) == 0 {
		state = export.State{} // an empty result has yet to get its file
	}
	if !state.Checkpoint.Done() {
		if state, err = r.read(ctx, target, job, state); err != nil {
			return err
		}
	}
	size, err := target.Publish(ctx, job, state, r.write.Encoding)
	if err != nil {
		return err
	}
	r.write.Stats.Formulas.Store(state.Formulas)
	r.summarize(r.out, r.display.count(state.Rows()), size)
	return nil
}

// load returns the saved state. If the first release saved it for the same command line, the export
// ends as it began: with the former query, and with commas in a file named .tsv.
func (r *exportRequest) load(target *export.Target) (*export.Job, export.State, error) {
	identity := r.reading.URL.Identity()
	job := export.NewJob(identity, r.reading.query, r.source.args, r.write.Encoding)
	state, err := target.Load(job)
	if !errors.Is(err, export.ErrStateMismatch) {
		return job, state, err
	}
	query, encoding := cmp.Or(r.reading.former, r.reading.query), r.write.Encoding
	if encoding.Format == tabular.TSV && r.format == "" {
		encoding.Format = tabular.CSV
	}
	former := export.NewJob(identity, query, r.source.args, encoding)
	if state, formerErr := target.Load(former); formerErr == nil {
		r.display.warnf("the export ends as it began, though a new one would differ in its separator, its invisible columns or the line ends of its query")
		r.reading.query, r.write.Encoding = query, encoding
		return former, state, nil
	}
	return job, state, err
}

func (r *exportRequest) read(ctx context.Context, target *export.Target, job *export.Job, from export.State) (export.State, error) {
	cur, err := r.cursor(ctx, from)
	if err != nil {
		return from, err
	}
	if from.Columns != nil {
		r.display.infof("Resuming after %s.", r.display.count(from.Rows()))
	} else if job == nil && target.Resumable() {
		r.warnDiscarded()
	}
	defer r.display.track(from.Rows(), cur.Plan().EstimatedRows, r.write.Stats.Rows.Load)()
	return target.Write(ctx, cur, job, from, r.write)
}

func (r *exportRequest) warnDiscarded() {
	r.display.warnf("starting again: without --resume, the progress saved for %s is discarded", r.out)
}

// summarize reports a finished export of those rows, and that many bytes.
func (r *exportRequest) summarize(name, rows string, size int64) {
	if n := r.write.Stats.Formulas.Load(); n > 0 {
		r.display.warnf("a spreadsheet would run %d of the cells as formulas; they are written exactly, and --spreadsheet makes them inert", n)
	}
	elapsed, pace := time.Since(r.started), ""
	if n := r.write.Stats.Rows.Load(); n > 0 && elapsed >= time.Second {
		pace = fmt.Sprintf(", at %s", formatRate(float64(n)/elapsed.Seconds()))
	}
	r.display.infof("Exported %s (%s) to %s in %s%s.", rows, humanize.Bytes(uint64(size)), name, formatElapsed(elapsed), pace)
}
