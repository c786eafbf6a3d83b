package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/splitsql/splitsql"
)

var strategies = map[splitsql.Strategy]struct{ name, meaning string }{
	splitsql.Single:   {"Single", "one plain query"},
	splitsql.ByKey:    {"ByKey", "ranges of the key, read in parallel"},
	splitsql.ByPage:   {"ByPage", "ranges of the table's pages, read in parallel"},
	splitsql.BySplits: {"BySplits", "the caller's own statements"},
}

func newExplainCommand() *cobra.Command {
	var (
		source         sourceFlags
		scan           scanFlags
		resume, asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "explain --db URL (--table NAME | --query SQL | --file FILE)",
		Short: "Show how a query would be split, and why",
		Long:  "Explain shows the plan that export would follow with the same flags. It does not run the query.",
		Example: `  splitsql explain --db postgres://app@localhost/shop --table order_lines
  splitsql explain --file report.sql --json | jq -r .reason`,
		DisableFlagsInUseLine: true,
	}
	source.register(cmd)
	source.registerWhere(cmd)
	scan.register(cmd)
	cmd.Flags().BoolVar(&resume, "resume", false, "plan as export --resume does")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the plan as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		opts, err := scan.options(resume)
		if err != nil {
			return err
		}
		r, err := source.open(cmd)
		if err != nil {
			return err
		}
		defer func() { _ = r.Close() }()
		plan, err := startScan(r, opts, func(db *splitsql.DB) (splitsql.Plan, error) {
			return db.Explain(cmd.Context(), r.query, r.args...)
		})
		if err != nil {
			return err
		}
		plan.Reason = inFlags.Replace(plan.Reason)
		if asJSON {
			return printPlanJSON(cmd.OutOrStdout(), plan)
		}
		return printPlan(cmd.OutOrStdout(), plan, "")
	}
	return cmd
}

func printPlan(w io.Writer, plan splitsql.Plan, indent string) error {
	either := func(condition bool, yes, no string) string {
		if condition {
			return yes
		}
		return no
	}
	strategy := strategies[plan.Strategy]
	var text strings.Builder
	for _, line := range [][2]string{
		{"Strategy", strategy.name + " (" + strategy.meaning + ")"},
		{"Key", either(len(plan.Key) > 0, strings.Join(plan.Key, ", ")+either(plan.Unique, " (unique)", " (not proven unique)"), "none")},
		{"Reason", plan.Reason},
		{"Estimate", either(plan.EstimatedRows > 0, humanize.Comma(plan.EstimatedRows)+" rows", "none")},
		{"Workers", fmt.Sprint(plan.Workers)},
		{"Ordered", either(plan.Ordered, "yes", "no")},
		{"Snapshot", either(plan.Snapshot, "yes", "no")},
		{either(plan.Strategy == splitsql.Single, "SQL", "Chunk SQL"), plan.SQL},
	} {
		label := fmt.Sprintf("%s%-11s", indent, line[0]+":")
		text.WriteString(label + strings.ReplaceAll(line[1], "\n", "\n"+strings.Repeat(" ", len(label))) + "\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func printPlanJSON(w io.Writer, plan splitsql.Plan) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		Strategy      string   `json:"strategy"`
		Key           []string `json:"key"`
		Unique        bool     `json:"unique"`
		Reason        string   `json:"reason"`
		EstimatedRows int64    `json:"estimated_rows"`
		Workers       int      `json:"workers"`
		Ordered       bool     `json:"ordered"`
		Snapshot      bool     `json:"snapshot"`
		SQL           string   `json:"sql"`
	}{
		strategies[plan.Strategy].name, append([]string{}, plan.Key...), plan.Unique, plan.Reason,
		plan.EstimatedRows, plan.Workers, plan.Ordered, plan.Snapshot, plan.SQL,
	})
}
