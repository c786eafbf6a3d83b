package sqltext

import (
	"fmt"
	"strings"
	"testing"
)

// outline spells a summary with k, a and i for its keys, aggregates and items.
func (s *Summary) outline() string {
	if s == nil {
		return "other"
	} else if s.Refusal != "" {
		return s.Refusal
	}
	text := func(span Span) string { return s.Text[span.Start:span.End] }
	if s.Top {
		return fmt.Sprintf("top %s after [%s] of %s", text(s.Count), text(s.Skip), text(s.Body))
	}
	var words []string
	spell := func(label string, e Expression) {
		for _, p := range e {
			if words, label = append(words, label), ""; p.Kind == PieceText {
				words = append(words, text(p.Span))
			} else {
				words = append(words, fmt.Sprint(string(" kai"[p.Kind]), p.Index))
			}
		}
	}
	for _, item := range s.Items {
		spell("|", item)
	}
	spell("having", s.Having)
	for _, term := range s.Order {
		spell("order", term.Expression)
	}
	for _, key := range s.Keys {
		words = append(words, map[bool]string{false: "by", true: "implied"}[key.Implied], text(key.Span))
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

// The table has the columns a, b and v.
var summaries = []struct {
	flavor     Flavor
	text, want string
}{
	{MySQL, "SELECT a FROM t ORDER BY b", "other"},
	{MySQL, "SELECT sum(v) OVER () FROM t", "other"},
	{MySQL, "SELECT (SELECT max(v) FROM u) FROM t", "other"},
	{MySQL, "SELECT sum(v) FROM t UNION ALL SELECT 1", "other"},
	{MySQL, "SELECT sum(v) FROM t FOR UPDATE", "other"},
	{SQLite, "SELECT max(a, b) FROM t", "other"},
	{MySQL, "SELECT * FROM t ORDER BY v LIMIT 2, ?;", "top ? after [2] of SELECT * FROM t ORDER BY v"},
	{MySQL, "WITH c AS (SELECT 1) SELECT SUM(v) - sum(t.v) / count(*) x FROM t", "| a0 - a0 / a1"},
	{MySQL, "SELECT sum(v * ?), sum(v * ?) FROM t", "| a0 | a1"},
	{MySQL, "SELECT DISTINCT a + 1, 'x' FROM t ORDER BY a + 1", "| k0 | 'x' order k0 by a + 1"},
	{MySQL, "SELECT upper(date(a)), (a + b) * 2 FROM t GROUP BY DATE(t.a), a + b", "| upper( k0 ) | ( k1 ) * 2 by DATE(t.a) by a + b"},
	{MySQL, "SELECT 2 * a + b FROM t GROUP BY a + b", "| 2 * k1 + k2 by a + b implied a implied b"},
	{MySQL, "SELECT u.a FROM t LEFT JOIN u USING (a) GROUP BY a", "| k1 by a implied u.a"},
	{MySQL, "SELECT a % 2 AS odd, -b AS b FROM t GROUP BY odd, b ORDER BY b, -b", "| k0 | - k1 order i1 order - k1 by a % 2 by b"},
	{MySQL, "SELECT sum(v) AS v FROM t GROUP BY a HAVING v > 1", "| a0 having i0 > 1 by a"},
	{SQLite, "SELECT sum(v) AS v FROM t GROUP BY a HAVING v > 1", "| a0 having k1 > 1 by a implied v"},
	{SQLite, "SELECT rank() OVER (PARTITION BY a ORDER BY sum(v)) FROM t GROUP BY a", "| rank() OVER (PARTITION BY k0 ORDER BY a0 ) by a"},
	{SQLite, `SELECT a + 1 AS "n", count(*) FROM t WHERE "n" > 1 GROUP BY 1`, `the alias "n" is used before`},
	{MySQL, "SELECT a, count(*) FROM t", "a is neither grouped"},
	{MySQL, "SELECT stddev(v) FROM t", "stddev() cannot be made"},
	{MySQL, "SELECT own(sum(v)) FROM t", "own is not known"},
	{MySQL, "SELECT sum(v), (SELECT rand()) FROM t", "rand() gives another value"},
	{MySQL, "SELECT datediff(now(), max(a)), sysdate() FROM t", "sysdate moves"},
	{MySQL, "SELECT 2, count(*) FROM t GROUP BY 1", "GROUP BY has a constant"},
	{SQLite, "SELECT a FROM t ORDER BY b LIMIT 1 + 1", "only LIMIT and OFFSET"},
}

func isTestColumn(name string) bool { return name == "a" || name == "b" || name == "v" }

func TestSummarize(t *testing.T) {
	for _, c := range summaries {
		s := Summarize(c.text, Syntax{Flavor: c.flavor}, isTestColumn)
		if got := s.outline(); got != c.want && (s == nil || s.Refusal == "" || !strings.HasPrefix(got, c.want)) {
			t.Errorf("%s\ngot  %s\nwant %s", c.text, got, c.want)
		}
	}
}

// checkSummary requires spans that lie in the text, and pieces that stand for something.
func checkSummary(t *testing.T, text string, syn Syntax) {
	t.Helper()
	s := Summarize(text, syn, isTestColumn)
	if _ = s.outline(); s == nil || s.Refusal != "" {
		return
	}
	all := append([]Expression{s.Having}, s.Items...)
	for _, term := range s.Order {
		all = append(all, term.Expression)
	}
	for _, e := range all {
		for _, p := range e {
			if n := [...]int{1, len(s.Keys), len(s.Aggregates), len(s.Items)}[p.Kind]; p.Index < 0 || p.Index >= n {
				t.Fatalf("%q has the piece %+v", text, p)
			}
		}
	}
}

func FuzzSummarize(f *testing.F) {
	for _, c := range summaries {
		f.Add(c.text, uint8(c.flavor)) //nolint:gosec // A flavor is small.
	}
	f.Fuzz(func(t *testing.T, text string, bits uint8) { checkSummary(t, text, syntaxOf(bits)) })
}

func TestSummarizeDamagedStatements(t *testing.T) {
	for _, c := range summaries {
		for from := range len(c.text) {
			for to := from; to <= len(c.text); to++ {
				checkSummary(t, c.text[:from]+c.text[to:], Syntax{Flavor: c.flavor})
			}
		}
	}
}
