package sqltext

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/splitsql/splitsql/internal/golden"
)

var flavorNames = map[string]Flavor{
	"standard": Standard, "postgres": Postgres, "mysql": MySQL, "sqlite": SQLite, "sqlserver": SQLServer,
}

// goldenCase is a block of testdata/FLAVOR.txt: SQL, a line of four hyphens, and what is learnt.
// Words after the hyphens change the Syntax, "view" selects Inspect, and "policy" InspectPolicy.
type goldenCase struct{ sql, options string }

func readGolden(tb testing.TB, flavor string) (cases []goldenCase) {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", flavor+".txt"))
	if err != nil {
		tb.Fatal(err)
	}
	for block := range strings.SplitSeq(strings.TrimSpace(string(data)), "\n\n") {
		sql, rest, _ := strings.Cut(block, "\n----")
		options, _, _ := strings.Cut(rest, "\n")
		cases = append(cases, goldenCase{sql, options})
	}
	return cases
}

func (c goldenCase) run(f Flavor) *Statement {
	has := func(option string) bool { return strings.Contains(c.options, option) }
	syn := Syntax{
		Flavor: f, FlipBackslash: has("flip-backslash"), ANSIQuotes: has("ansi-quotes"),
		AtNames: has("at-names"), QuestionMarks: has("question-marks"),
	}
	if has("policy") {
		return InspectPolicy(c.sql)
	} else if has("view") {
		return Inspect(c.sql, syn)
	}
	return Analyze(c.sql, syn)
}

func TestGolden(t *testing.T) {
	for name, flavor := range flavorNames {
		t.Run(name, func(t *testing.T) {
			var blocks []string
			for _, c := range readGolden(t, name) {
				s := c.run(flavor)
				checkSpans(t, s)
				blocks = append(blocks, c.sql+"\n----"+c.options+"\n"+render(s))
			}
			golden.Check(t, name, strings.Join(blocks, "\n\n"))
		})
	}
}

// report is lines of the form "label: a | b".
type report []string

func (r *report) add(label string, values ...string) {
	if line := strings.Join(values, " | "); line != "" {
		*r = append(*r, label+": "+line)
	}
}

func each[T any](list []T, show func(T) string) (shown []string) {
	for _, v := range list {
		shown = append(shown, show(v))
	}
	return shown
}

func when(ok bool, s string) string {
	if ok {
		return s
	}
	return ""
}

func render(s *Statement) string {
	var r report
	r.add("writes", when(s.Writes, "yes"))
	r.add("refused", s.Refusal)
	r.add("params", each(s.Params, func(p Param) string {
		return fmt.Sprintf("%s is %d%s", s.Slice(p.Span), p.Ordinal, when(p.Name != "", " named "+p.Name))
	})...)
	if s.Refusal == "" {
		r.add("tables", each(s.Tables, Name.String)...)
	}
	r.add("functions", each(s.Functions, Name.String)...)
	r.add("clocks", each(s.Clocks, func(c Clock) string { return s.Slice(c.Span) })...)
	r.add("fickle", each(s.Fickle, func(start int) string { return fmt.Sprint("at ", start) })...)
	if s.Select != nil {
		r.addSelect(s, s.Select)
	}
	return strings.Join(r, "\n")
}

func (r *report) addSelect(s *Statement, sel *Select) {
	r.add("whole", when(s.Slice(sel.Whole) != s.Text, s.Slice(sel.Whole)))
	r.add("with", s.Slice(sel.With))
	r.add("head", when(s.Slice(sel.Head) != "SELECT", s.Slice(sel.Head)))
	r.add("is", strings.Fields(when(sel.Distinct, "distinct ")+when(sel.Nested, "nested"))...)
	r.add("items", each(sel.Items, func(i Item) string {
		what := i.Column.String() + when(i.Star, "*") + when(!i.Star && i.Column == nil, "expr")
		return what + when(i.Alias.Name != "", " as "+i.Alias.Name)
	})...)
	r.add("qualified", each(sel.Qualified, Name.String)...)
	for _, src := range sel.Sources {
		r.add("source", fmt.Sprintf("{%s} table=%s ref=%s alias=%s", s.Slice(src.Span), src.Table, s.Slice(src.Ref), src.Alias.Name)+
			when(src.Only, " only")+when(src.Optional, " optional")+when(src.Lateral, " lateral"))
	}
	for _, f := range sel.Filters {
		r.add("filter", "{"+s.Slice(f.Span)+"}"+when(f.Op != "", fmt.Sprintf(" %s %s %q", f.Column, f.Op, each(f.Values, s.Slice))))
	}
	term := func(t Term) string {
		return "{" + s.Slice(t.Span) + "}" + when(t.Column != nil, " "+t.Column.String()) +
			when(t.Position > 0, fmt.Sprint(" #", t.Position)) + when(t.Desc, " down") +
			when(t.NullsFirst, " nulls-first") + when(t.NullsLast, " nulls-last")
	}
	r.add("grouping", s.Slice(sel.Grouping))
	r.add("group", each(sel.GroupBy, term)...)
	r.add("order", each(sel.OrderBy, term)...)
	r.add("limit", when(!sel.Limit.Span.Empty(), fmt.Sprintf("{%s} after {%s}", s.Slice(sel.Limit.Count), s.Slice(sel.Limit.Skip))))
	r.add("links", each(sel.Links, func(l Link) string { return s.Slice(l.Span) + when(l.Outer, fmt.Sprint(" outer ", l.Joined)) })...)
	r.add("arms", each(sel.Arms, s.Slice)...)
	for _, w := range sel.Windows {
		r.add("window", append([]string{"by"}, each(w.PartitionBy, term)...)...)
	}
	r.add("tail", s.Slice(sel.Tail))
	r.add("may aggregate", when(sel.MayAggregate, "yes"))
}
