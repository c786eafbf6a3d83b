package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/worker"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/cluster"
	"github.com/splitsql/splitsql/internal/source"
	"github.com/splitsql/splitsql/temporal"
)

// partMemory is Options.Memory for each part that a worker reads.
const partMemory = 16 << 20

type workerFlags struct {
	source   sourceFlags
	temporal temporalFlags
	root     string
	parts    int
	quiet    bool
}

func newWorkerCommand() *cobra.Command {
	var f workerFlags
	cmd := &cobra.Command{
		Use:   "worker --db URL --temporal HOST:PORT",
		Short: "Read and write the parts of exports that run on Temporal",
		Long: `Worker runs the parts of 'splitsql export --temporal' until it is stopped. Start one on each
machine. All workers of a task queue must read the same database, and see the output folder at the
same path. The database's URL never leaves this process.

TLS and an API key are set as for Temporal's own tools: with TEMPORAL_TLS, TEMPORAL_API_KEY and the
other TEMPORAL_ variables, or in temporal.toml.`,
		Example:               `  splitsql worker --db postgres://app@db/shop --temporal localhost:7233 --out-root /mnt/exports`,
		DisableFlagsInUseLine: true,
		Args:                  noArguments,
		RunE:                  func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.source.registerDB(cmd)
	f.temporal.register(cmd, "Temporal server at `HOST:PORT` (default $TEMPORAL_ADDRESS)")
	flags.StringVar(&f.root, "out-root", "", "write only under the folder `DIR` (default: wherever an export asks)")
	flags.IntVar(&f.parts, "in-flight", 8, "read at most `N` parts at once")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "show only warnings")
	completeWith(cmd, "in-flight")
	cobra.CheckErr(cmd.MarkFlagDirname("out-root"))
	return cmd
}

func (f *workerFlags) check() (url string, err error) {
	if f.parts < 1 {
		return "", usageErrorf("--in-flight is %d, and must be at least 1", f.parts)
	}
	if f.root != "" {
		if info, err := os.Stat(f.root); err != nil || !info.IsDir() {
			return "", usageErrorf("--out-root %s is not a folder", f.root)
		}
		if f.root, err = filepath.Abs(f.root); err != nil {
			return "", err
		}
	}
	return f.source.url()
}

func (f *workerFlags) run(cmd *cobra.Command) error {
	ctx, display := cmd.Context(), newDisplay(cmd.ErrOrStderr(), f.quiet)
	url, err := f.check()
	if err != nil {
		return err
	}
	server, err := f.temporal.dial(ctx, display.logger())
	if err != nil {
		return err
	}
	defer server.Close()
	db, err := source.Open(ctx, url)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	for _, warning := range db.Warnings {
		display.warnf("%s", warning)
	}

	fatal := make(chan error, 1)
	opts := temporal.WorkerOptions(f.parts)
	opts.OnFatalError = func(err error) { fatal <- err }
	w := worker.New(server.Client, server.queue, opts)
	temporal.Register(w, db.DB, splitsql.Options{Memory: partMemory, Logger: display.logger()},
		map[string]temporal.Handler{cluster.HandlerName: cluster.NewHandler(db, f.root)})
	if err := w.Start(); err != nil {
		return fmt.Errorf("starting the worker: %w", err)
	}
	defer w.Stop()
	if f.root == "" {
		display.warnf("whoever can start a workflow can have this worker write to any folder; --out-root confines it")
	}
	display.infof("Working on the task queue %s at %s, reading %s.", server.queue, server.address, db.URL)
	select {
	case <-ctx.Done():
		return nil
	case err := <-fatal:
		return fmt.Errorf("the worker has stopped: %w", err)
	}
}
