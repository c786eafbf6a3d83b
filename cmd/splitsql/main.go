// Command splitsql exports the result of a query to CSV, TSV, JSON Lines or Parquet, reading it in
// parallel. docs/cli.md is its manual.
package main

import (
	"context"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// subcommands lists the subcommands. Each lives in a file of its name.
var subcommands = []func() *cobra.Command{
	newDemoCommand,
	newExportCommand,
	newExplainCommand,
	newJobCommand,
	newWorkerCommand,
}

// heapTarget makes the collector work harder before the process nears 256 MiB. GOMEMLIMIT overrides it.
const heapTarget = 192 << 20

func main() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(heapTarget)
	}
	os.Exit(execute(untilSignal(context.Background()), newRootCommand()))
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "splitsql",
		Short: "Read large SQL queries in parallel, and export them exactly",
		Long: `splitsql reads a query from PostgreSQL, MySQL, MariaDB, SQL Server or SQLite over several
connections, and writes it as CSV, TSV, JSON Lines or Parquet. It never writes to that database.

` + exitCodesHelp,
		Example: `  splitsql demo
  splitsql export --db postgres://app@localhost/shop --table orders --out orders.parquet
  splitsql explain --db sqlite:shop.db --query 'SELECT * FROM orders ORDER BY id'`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	for _, build := range subcommands {
		root.AddCommand(build())
	}
	addCompletion(root)
	return root
}

// addCompletion adds cobra's own command. That answers an unknown shell with its help and exit code 0,
// which a profile would then source, unless it can run and so checks its arguments.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.Name() == "completion" {
			cmd.Example, cmd.Args = "  source <(splitsql completion bash)", noArguments
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
}

// version is the module's version as the Go tool stamped it.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
