package main

import (
	"github.com/spf13/cobra"

	"github.com/splitsql/splitsql/internal/incremental"
	"github.com/splitsql/splitsql/jobs"
)

func newJobCreateCommand() *cobra.Command {
	var from sourceFlags
	cmd := &cobra.Command{
		Use:   "create NAME --db URL (--table NAME | --query SQL | --file FILE) --column NAME --lag DURATION --out DIR",
		Short: "Save an incremental export",
		Long: `Create saves a job, and reads nothing until it is run.

Each run waits for --lag, so that it misses no row that has its value and is yet to commit. On a
PostgreSQL primary it also waits for the open transactions, so a second is plenty for a column that
the server fills. Elsewhere, --lag must be longer than any transaction that writes the table.`,
		Example: `  splitsql job create orders --db postgres://app@localhost/shop --table orders --column id --lag 1s --out orders/
  splitsql job create stock --table stock --column updated_at --lag 2m --value '2026-01-01 00:00:00' --out stock/ --format parquet`,
		Args:                  jobName(0),
		DisableFlagsInUseLine: true,
	}
	from.register(cmd)
	flags := cmd.Flags()
	texts := map[string]*string{
		"table":    &from.table,
		"column":   flags.String("column", "", "follow the column `NAME`, an id or a time that grows as rows are written"),
		"lag":      flags.String("lag", "", "wait `DURATION`, such as 30s, for rows that are yet to commit"),
		"value":    flags.String("value", "", "start above `VALUE` (default: from the beginning)"),
		"out":      flags.StringP("out", "o", "", "add part files to the folder `DIR`"),
		"format":   flags.String("format", "csv", "`FORMAT` is csv, tsv, jsonl or parquet"),
		"compress": flags.String("compress", "", "`CODEC` is gzip, zstd or none (default: none; Snappy for Parquet)"),
	}
	var types []string
	registerTypes(cmd, &types)
	workers := flags.Int64("workers", 4, "read over at most `N` connections")
	rate := flags.Int64("rate", 0, "export at most `N` rows a second")
	for _, name := range []string{"column", "lag", "out"} {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	completeWith(cmd, "format", "csv", "tsv", "jsonl", "parquet")
	completeWith(cmd, "compress", "gzip", "zstd", "none")

	cmd.RunE = withStore(func(cmd *cobra.Command, store *jobs.Store, args []string) error {
		query, err := from.statement(cmd)
		if err != nil {
			return err
		}
		url, err := from.url()
		if err != nil {
			return err
		}
		values := map[string]any{"db": url, "workers": *workers}
		texts["query"] = &query
		for name, text := range texts {
			if *text != "" {
				values[name] = *text
			}
		}
		if *rate != 0 {
			values["rate"] = *rate
		}
		for name, items := range map[string][]string{"args": from.args, incremental.Types: types} {
			for _, item := range items {
				list, _ := values[name].([]any)
				values[name] = append(list, item)
			}
		}
		inputs, err := incremental.Declare(values)
		if err != nil {
			return withCode(exitUsage, err)
		}
		if err := store.Create(cmd.Context(), args[0], inputs...); err != nil {
			return err
		}
		d := newDisplay(cmd.ErrOrStderr(), false)
		d.infof("Created the job. Run it with: splitsql job run %s", shellWord(args[0]))
		notePassword(d, url)
		return nil
	})
	return cmd
}
