package main

import (
	"github.com/spf13/cobra"

	"github.com/splitsql/splitsql/jobs"
)

func newJobDeleteCommand() *cobra.Command {
	var run string
	cmd := &cobra.Command{
		Use:   "delete NAME [--run N]",
		Short: "Delete a job with its history, or one run",
		Long:  "Delete removes a job with its runs and their outputs, or one run with its outputs. Part files stay.",
		Args:  jobName(0),
	}
	cmd.Flags().StringVar(&run, "run", "", "delete only run number `N`")
	cmd.RunE = withStore(func(cmd *cobra.Command, store *jobs.Store, args []string) error {
		if !cmd.Flags().Changed("run") {
			return store.Delete(cmd.Context(), args[0])
		}
		number, err := runNumber(run)
		if err != nil {
			return err
		}
		return store.DeleteRun(cmd.Context(), args[0], number)
	})
	return cmd
}
