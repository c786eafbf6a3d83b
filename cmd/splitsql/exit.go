package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/drift"
	"github.com/splitsql/splitsql/internal/export"
	"github.com/splitsql/splitsql/internal/redact"
	"github.com/splitsql/splitsql/internal/tabular"
)

// Exit codes. A signal gives exitSignal plus its number, as in a shell.
const (
	exitOK     = 0
	exitFailed = 1
	exitUsage  = 2
	exitLocked = 3
	exitState  = 4
	exitSignal = 128
)

const exitCodesHelp = `Exit codes:
  0         success
  1         the database, the query or the disk failed
  2         the command line is wrong
  3         another run has the output
  4         the saved state does not fit this run
  130, 143  stopped by SIGINT or SIGTERM`

// codedError is an error with an exit code of its own.
type codedError struct {
	code int
	error
}

func (e codedError) Unwrap() error { return e.error }

// withCode makes err end the process with code.
func withCode(code int, err error) error { return codedError{code, err} }

// usageErrorf reports a fault in the command line.
func usageErrorf(format string, args ...any) error {
	return withCode(exitUsage, fmt.Errorf(format, args...))
}

func exitCode(err error) int {
	if coded, ok := errors.AsType[codedError](err); ok {
		return coded.code
	}
	switch {
	case err == nil:
		return exitOK
	case errors.As(err, new(tabular.UnknownColumnError)):
		return exitUsage
	case errors.Is(err, export.ErrLocked):
		return exitLocked
	case errors.Is(err, export.ErrStateMismatch), errors.Is(err, splitsql.ErrCheckpointMismatch),
		errors.Is(err, splitsql.ErrCheckpointInvalid), errors.Is(err, splitsql.ErrResultChanged):
		return exitState
	}
	return exitFailed
}

// untilSignal returns a context that SIGINT or SIGTERM cancels, with a codedError as the cause.
// A second signal ends the process at once.
func untilSignal(parent context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		cause := withCode(exitSignal+int(syscall.SIGTERM), errors.New("stopped by SIGTERM"))
		if <-signals == os.Interrupt {
			cause = withCode(exitSignal+int(syscall.SIGINT), errors.New("interrupted"))
		}
		signal.Stop(signals)
		cancel(cause)
	}()
	return ctx
}

// abandonable returns the result of fn, unless fn is still running a second after ctx has ended. It
// is for a system call that heeds no context, in a process that is about to exit.
func abandonable[T any](ctx context.Context, fn func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = fn()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return result, err
	case <-time.After(time.Second):
		return none, context.Cause(ctx)
	}
}

// advisedError is an error and what to do about it. The advice outlasts a signal, which replaces the error.
type advisedError struct {
	error
	advice string
}

func (e advisedError) Unwrap() error { return e.error }

// advise adds a way out to the line that reports err.
func advise(err error, advice string) error { return advisedError{err, advice} }

// execute runs the command line, reports a failure in one line, and returns the exit code.
func execute(ctx context.Context, root *cobra.Command) int {
	started := false
	markStart(root, &started)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	advised, _ := errors.AsType[advisedError](err)
	if !started {
		err, advised.advice = withCode(exitUsage, err), fmt.Sprintf("see '%s --help'", cmd.CommandPath())
	} else if cause := context.Cause(ctx); cause != nil {
		err = cause
	}
	message := oneLine(err)
	if advised.advice != "" {
		message += "; " + advised.advice
	}
	// Standard error may be the same full pipe as standard output.
	_, _ = abandonable(ctx, func() (int, error) { return fmt.Fprintln(root.ErrOrStderr(), "splitsql: "+message) })
	return exitCode(err)
}

// markStart notes when a command's own code begins. An error before then is cobra's, about usage.
func markStart(cmd *cobra.Command, started *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		markStart(sub, started)
	}
}

// oneLine words an error for a person: on one line, and with no password even if the user put a
// URL where it does not belong.
func oneLine(err error) string {
	// For changed rows the library's way out is a guarantee, which no flag sets.
	if errors.Is(err, splitsql.ErrResultChanged) && !errors.As(err, new(drift.Change)) {
		plain := errors.New("result changed: the rows already written are no longer those that the query gives")
		if in, ok := errors.AsType[tableError](err); ok {
			plain = inTable(in.table, plain)
		}
		err = plain
	}
	words := strings.Fields(strings.TrimPrefix(err.Error(), "splitsql: "))
	return redact.Passwords(inFlags.Replace(strings.Join(words, " ")))
}

// inFlags rewords the library's advice for someone who has flags, not Options.
var inFlags = strings.NewReplacer(
	"Options.Key", "--key",
	"Options.Throttle", "--throttle-query",
	"SnapshotRequired", "--snapshot required",
	"MustSplit", "--must-split",
)
