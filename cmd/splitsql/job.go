package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/splitsql/splitsql/internal/source"
	"github.com/splitsql/splitsql/jobs"
)

const storeVariable = "SPLITSQL_STORE"

func newJobCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "job",
		Short: "Save an incremental export, and run it again and again",
		Long: `A job remembers how far it has read a table or a query, by a column that grows as rows are
written. Each run adds the new rows to a folder as part files, each row once.

Jobs are kept at --store, else at $` + storeVariable + `, else in splitsql/jobs.db in your
configuration folder. The store holds no password.`,
		Example: `  splitsql job create orders --db postgres://app@localhost/shop --table orders --column id --lag 1s --out orders/
  splitsql job run orders
  splitsql job history orders`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.PersistentFlags().String("store", "", "keep jobs at `URL`: sqlite:FILE, postgres:// or mysql:// (default $"+storeVariable+")")
	cmd.AddCommand(newJobCreateCommand(), newJobListCommand(), newJobShowCommand(), newJobEditCommand(),
		newJobRunCommand(), newJobHistoryCommand(), newJobOutputCommand(), newJobDeleteCommand())
	return cmd
}

// jobName accepts the name of a job, and up to more further arguments.
func jobName(more int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("give the name of a job")
		}
		return noArguments(cmd, args[min(1+more, len(args)):])
	}
}

func runNumber(text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 1 {
		return 0, usageErrorf("%q is not the number of a run", text)
	}
	return n, nil
}

// withStore returns a command's function that calls fn with the store open.
func withStore(fn func(cmd *cobra.Command, store *jobs.Store, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		db, err := openStore(cmd.Context(), cmd.Flag("store").Value.String())
		if err != nil {
			return fmt.Errorf("the job store: %w", err)
		}
		defer func() { _ = db.Close() }()
		store, err := jobs.Open(cmd.Context(), db.DB)
		if err == nil {
			err = fn(cmd, store, args)
		}
		return jobError(err)
	}
}

func openStore(ctx context.Context, flag string) (*source.DB, error) {
	url := cmp.Or(flag, os.Getenv(storeVariable))
	if url == "" {
		dir, err := os.UserConfigDir()
		if err == nil {
			dir = filepath.Join(dir, "splitsql")
			err = os.MkdirAll(dir, 0o700)
		}
		if err != nil {
			return nil, fmt.Errorf("%w; give --store URL, or set %s", err, storeVariable)
		}
		url = "sqlite:" + filepath.Join(dir, "jobs.db")
	}
	if _, err := source.Parse(url); err != nil {
		return nil, withCode(exitUsage, err)
	}
	return source.OpenWritable(ctx, url)
}

// unprefixedError leaves out the name of the package, which means nothing on a command line.
type unprefixedError struct{ error }

func (e unprefixedError) Error() string { return strings.TrimPrefix(e.error.Error(), "jobs: ") }
func (e unprefixedError) Unwrap() error { return e.error }

func jobError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, jobs.ErrRunning), errors.Is(err, jobs.ErrClaimLost):
		err = withCode(exitLocked, err)
	case errors.Is(err, jobs.ErrNotEditable):
		err = withCode(exitUsage, err)
	}
	return unprefixedError{err}
}

const passwordAdvice = "give each run the password with --db URL or $" + databaseVariable + ", or in $PGPASSWORD, ~/.pgpass, $MYSQL_PWD or ~/.my.cnf"

func notePassword(d *display, url string) {
	if u, err := source.Parse(url); err == nil && u.HasPassword() {
		d.infof("The password is not stored: %s.", passwordAdvice)
	}
}

// shellWord quotes text, if need be, for a command that the user may paste.
func shellWord(text string) string {
	if text != "" && !strings.ContainsAny(text, " \t\n'\"\\$`!&|;<>(){}[]*?#~") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
