package dialects

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/golden"
	"github.com/splitsql/splitsql/internal/planner"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// workloadQuery is a paragraph of the reporting workload, under "-- NAME CLASS [FAMILY] [args=a|b] [key=c]".
type workloadQuery struct {
	name, family, text string
	args               []any
	key                []string
}

func readWorkload(t *testing.T, path string) (queries []workloadQuery) {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, paragraph := range strings.Split(strings.TrimSpace(string(data)), "\n\n")[1:] {
		head, text, _ := strings.Cut(paragraph, "\n")
		words := strings.Fields(head)
		q := workloadQuery{name: words[1], text: text}
		for _, word := range words[3:] {
			switch option, value, _ := strings.Cut(word, "="); option {
			case "args":
				for arg := range strings.SplitSeq(value, "|") {
					if n, err := strconv.Atoi(arg); err == nil {
						q.args = append(q.args, n)
					} else {
						q.args = append(q.args, arg)
					}
				}
			case "key":
				q.key = []string{value}
			default:
				q.family = word
			}
		}
		queries = append(queries, q)
	}
	return queries
}

// TestGoldenPlans shows what MustSplit makes of each query, short of merging totals: the plan and a
// middle chunk, or the reason that there is none.
func TestGoldenPlans(t *testing.T) {
	queries := append(readWorkload(t, "../internal/bench/sql/reporting.sql"), readWorkload(t, "testdata/plans/own.sql")...)
	typeOf := func(kind string, names ...string) string {
		return names[slices.Index([]string{"int", "decimal", "text", "date", "time", "json"}, kind)]
	}
	for family, db := range map[string]*recorded{
		"pg": record(t, postgres, func(kind string) dialect.Column {
			base := typeOf(kind, "int4", "numeric", "text", "date", "timestamptz", "jsonb")
			return postgresColumn{Type: base, Base: base}.column()
		}),
		"mysql": record(t, mysql, func(kind string) dialect.Column {
			return parseMySQLType(typeOf(kind, "int", "decimal(15,2)", "varchar(20)", "date", "datetime", "json"), "utf8mb4_bin", false).column("", false)
		}),
		"sqlite": record(t, sqlite, func(kind string) dialect.Column {
			declared := typeOf(kind, "INTEGER", "NUMERIC", "TEXT", "DATE", "DATETIME", "TEXT")
			return dialect.Column{Type: declared, Form: sqliteForm(declared, "")}
		}),
		"sqlserver": record(t, sqlServer, func(kind string) dialect.Column {
			return sqlServerType{name: typeOf(kind, "int", "decimal", "nvarchar", "date", "datetime2", "json"), precision: 15, scale: 2}.column("", false)
		}),
	} {
		var out strings.Builder
		for _, q := range queries {
			replaced := slices.ContainsFunc(queries, func(own workloadQuery) bool { return own.name == q.name && own.family == family })
			if q.family == family || q.family == "" && !replaced {
				fmt.Fprintf(&out, "-- %s\n%s\n\n", q.name, db.plan(t, q))
			}
		}
		golden.Check(t, "plans/"+family, out.String())
	}
}

func (r *recorded) plan(t *testing.T, q workloadQuery) string {
	text := regexp.MustCompile(`\$\d|"\w+"`).ReplaceAllStringFunc(q.text, func(mark string) string {
		if mark[0] == '$' {
			return r.spec.Placeholder(int(mark[1] - '0'))
		}
		return r.spec.Quote(strings.Trim(mark, `"`))
	})
	request := &planner.Request{Spec: r.spec, Text: text, Args: q.args, Key: q.key, MustSplit: true, Announce: func(context.Context, planner.Summary) {}}
	plan, err := planner.Make(t.Context(), request, r)
	if errors.Is(err, fault.ErrUnsplittable) {
		return text + "\n----\n" + err.Error()
	} else if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return fmt.Sprintf("%s\n----\n%v %v unique=%v: %s\n%s", text, plan.Strategy, plan.Key, plan.Unique, plan.Reason, plan.SQL)
}

func (*recorded) Survey(context.Context, []sqltext.Name, []string) error { return nil }
