package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/splitsql/splitsql/internal/incremental"
	"github.com/splitsql/splitsql/jobs"
)

func newJobEditCommand() *cobra.Command {
	var settings []string
	cmd := &cobra.Command{
		Use:   "edit NAME --set INPUT=VALUE...",
		Short: "Change a job's inputs",
		Long: `Edit changes inputs for the next run; one in progress goes on as it began. Nothing after the =
unsets an input. 'splitsql job show' lists the inputs, and who may edit each.`,
		Example: `  # Export the rows above 5000 again, and go on from there.
  splitsql job edit orders --set value=5000

  # Start again from the beginning, in another format.
  splitsql job edit orders --set value= --set format=parquet`,
		Args:                  jobName(0),
		DisableFlagsInUseLine: true,
	}
	cmd.Flags().StringArrayVar(&settings, "set", nil, "set `INPUT=VALUE`; repeat for each")
	cobra.CheckErr(cmd.MarkFlagRequired("set"))
	cmd.RunE = withStore(func(cmd *cobra.Command, store *jobs.Store, args []string) error {
		job, err := store.Job(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		edit, err := parseEdit(job, settings)
		url, _ := edit["db"].(string)
		if err == nil && incremental.Is(job) {
			edit, err = incremental.Revise(job, edit)
		}
		if err != nil {
			return withCode(exitUsage, err)
		}
		err = store.Edit(cmd.Context(), job.Name, edit)
		if text, tried := edit[incremental.LastValue]; tried && incremental.Is(job) && errors.Is(err, jobs.ErrNotEditable) {
			value, _ := text.(string)
			return fmt.Errorf("%w: splitsql job edit %s --set %s", err, shellWord(job.Name), shellWord("value="+value))
		}
		if errors.Is(err, jobs.ErrNotFound) {
			return withCode(exitUsage, err)
		}
		if err == nil && incremental.Is(job) {
			notePassword(newDisplay(cmd.ErrOrStderr(), false), url)
		}
		return err
	})
	return cmd
}

// parseEdit reads each INPUT=VALUE as the input's type. It leaves an unknown input for the store to refuse.
func parseEdit(job jobs.Job, settings []string) (map[string]any, error) {
	edit := map[string]any{}
	for _, setting := range settings {
		name, text, ok := strings.Cut(setting, "=")
		if !ok {
			return nil, fmt.Errorf("--set needs INPUT=VALUE, not %q", setting)
		}
		edit[name] = nil
		if i := slices.IndexFunc(job.Inputs, func(in jobs.Input) bool { return in.Name == name }); i >= 0 && text != "" {
			var err error
			if edit[name], err = parseValue(job.Inputs[i].Type, text); err != nil {
				return nil, fmt.Errorf("input %q: %w", name, err)
			}
		}
	}
	return edit, nil
}
