package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/export"
	"github.com/splitsql/splitsql/internal/incremental"
	"github.com/splitsql/splitsql/jobs"
)

func newJobRunCommand() *cobra.Command {
	var (
		db    string
		quiet bool
	)
	cmd := &cobra.Command{
		Use:   "run NAME",
		Short: "Add a job's new rows to its folder",
		Long: `Run exports the rows above the job's last_value as new part files. If the last run was stopped,
it finishes that run's work first. Two runs of one job exclude each other.

The store holds no password. Give it in --db or $` + databaseVariable + `, as a URL of the job's own
database, or in $PGPASSWORD, ~/.pgpass, $MYSQL_PWD or ~/.my.cnf.

` + exitCodesHelp,
		Args: jobName(0),
	}
	cmd.Flags().StringVar(&db, "db", "", "take the user and password from this `URL` of the job's database (default $"+databaseVariable+")")
	cmd.Flags().BoolVarP(&quiet, "quiet", "q", false, "show no progress and no summary")
	cmd.RunE = withStore(func(cmd *cobra.Command, store *jobs.Store, args []string) error {
		job, err := store.Job(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		if !incremental.Is(job) {
			return usageErrorf("job %q is not an export: only the program that declared it can run it", job.Name)
		}
		r := jobRun{db: db, display: newDisplay(cmd.ErrOrStderr(), quiet)}
		return r.run(cmd.Context(), store, job)
	})
	return cmd
}

// jobRun is one `splitsql job run`.
type jobRun struct {
	db      string
	display *display

	stats  export.Stats
	export *incremental.Run // nil until it has started
}

func (r *jobRun) run(ctx context.Context, store *jobs.Store, job jobs.Job) error {
	began := time.Now()
	holder, release := incremental.Hold(job)
	defer release()
	run, err := store.Run(ctx, job.Name, jobs.RunOptions{Holder: holder}, func(workCtx context.Context, claim *jobs.Claim) error {
		err := r.work(workCtx, claim)
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx) // the history then names the signal
		}
		return err
	})
	switch {
	case exitCode(err) == exitState:
		return advise(err, fmt.Sprintf("undo the change, or say where to go on with 'splitsql job edit %s --set value=VALUE'", shellWord(job.Name)))
	case err != nil && run.Rows > 0:
		return advise(err, "progress is saved, and the next run continues")
	case err != nil:
		return err
	}
	if n := r.stats.Formulas.Load(); n > 0 {
		r.display.warnf("a spreadsheet would run %d of the cells as formulas; they are written exactly", n)
	}
	r.display.infof("Run %d added %s to %s in %s; last_value is %s.", run.Number, r.display.count(run.Rows),
		run.Inputs["out"], formatElapsed(time.Since(began)), cmp.Or(r.export.LastValue, "unset"))
	return nil
}

func (r *jobRun) work(ctx context.Context, claim *jobs.Claim) error {
	settings, err := incremental.SettingsOf(claim.Job())
	if err != nil {
		return err
	}
	if r.export, err = incremental.Start(claim, settings); err != nil {
		return err
	}
	from, err := r.open(ctx, settings)
	if err != nil {
		return err
	}
	defer func() { _ = from.Close() }()
	if r.export.Resumed {
		r.display.infof("Resuming the work of a run that was stopped.")
	}
	write, err := from.typed(ctx, export.Options{Encoding: settings.Encoding, Rate: settings.Rate, Stats: &r.stats}, r.display)
	if err != nil {
		return err
	}
	defer r.display.track(0, 0, r.stats.Rows.Load)()
	db := splitsql.Wrap(from.DB.DB, splitsql.Options{
		Workers: settings.Workers, Memory: readAhead(settings.Rate), Guarantee: splitsql.ExactlyOnce, Logger: r.logger(),
	})
	err = r.export.Export(ctx, incremental.Source{DB: db, Query: from.query, Former: from.former, Args: from.args}, write)
	if changes := r.export.ColumnChanges; len(changes) > 0 {
		r.display.warnf("the new parts have other columns than those before them: %s", strings.Join(changes, ", "))
	}
	return err
}

// logger also shows what a window is waiting for, unless the run is quiet.
func (r *jobRun) logger() *slog.Logger {
	if r.display.quiet {
		return r.display.logger()
	}
	return slog.New(slog.NewTextHandler(r.display, nil))
}

func (r *jobRun) open(ctx context.Context, s incremental.Settings) (*reading, error) {
	url, err := incremental.Credentials(s.DB, r.db, os.Getenv(databaseVariable))
	if err != nil {
		return nil, withCode(exitUsage, err)
	}
	from, err := openReading(ctx, r.display, url, s.Table, s.Query, s.Args)
	if err != nil && url == s.DB && deniedAccess.MatchString(err.Error()) {
		return nil, advise(err, "the store holds no password: "+passwordAdvice)
	}
	return from, err
}

// deniedAccess matches the drivers' words for a failed login.
var deniedAccess = regexp.MustCompile(`(?i)password|access denied|login failed`)
