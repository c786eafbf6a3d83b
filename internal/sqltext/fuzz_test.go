package sqltext

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func syntaxOf(bits uint8) Syntax {
	return Syntax{
		Flavor: Flavor(bits & 7), FlipBackslash: bits&8 != 0, ANSIQuotes: bits&16 != 0,
		AtNames: bits&32 != 0, QuestionMarks: bits&64 != 0,
	}
}

func FuzzAnalyze(f *testing.F) {
	for name, flavor := range flavorNames {
		for _, c := range readGolden(f, name) {
			f.Add(c.sql, uint8(flavor)) //nolint:gosec // A flavor is small.
		}
	}
	f.Add("SELECT '\xff\x00' FROM t", uint8(Postgres))
	f.Fuzz(func(t *testing.T, text string, bits uint8) { checkText(t, text, syntaxOf(bits)) })
}

// TestDamagedStatements cuts each golden statement short at every byte, and drops each of its tokens.
func TestDamagedStatements(t *testing.T) {
	for name, flavor := range flavorNames {
		syn := Syntax{Flavor: flavor}
		for _, c := range readGolden(t, name) {
			for n := range len(c.sql) {
				checkText(t, c.sql[:n], syn)
			}
			var l lexer
			l.lex(c.sql, syn)
			for _, k := range l.list {
				checkText(t, c.sql[:k.start]+c.sql[k.end:], syn)
			}
		}
	}
}

// TestShuffledStatements puts tokens of other statements into known ones, which reaches deeper
// into the parser than random bytes do.
func TestShuffledStatements(t *testing.T) {
	var statements [][]string
	for _, want := range slices.Sorted(maps.Keys(verdicts)) {
		for line := range strings.Lines(strings.TrimSpace(verdicts[want])) {
			spaced := strings.NewReplacer("(", " ( ", ")", " ) ", ",", " , ").Replace(line)
			statements = append(statements, strings.Fields(spaced)[1:])
		}
	}
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // The test must repeat.
	pick := func() []string { return statements[random.IntN(len(statements))] }
	for range 10000 {
		words := slices.Clone(pick())
		for range 1 + random.IntN(3) {
			donor, at := pick(), random.IntN(len(words)+1)
			from := random.IntN(len(donor))
			to := min(len(donor), from+1+random.IntN(3))
			words = slices.Replace(words, at, min(len(words), at+random.IntN(2)), donor[from:to]...)
		}
		checkText(t, strings.Join(words, " "), Syntax{Flavor: Flavor(1 + random.IntN(4))})
	}
}

func checkText(t *testing.T, text string, syn Syntax) {
	t.Helper()
	var p parser
	s := p.analyze(text, syn, false)
	checkSpans(t, s)
	if (s.Select == nil) == (s.Refusal == "") || s.Writes && s.Refusal == "" {
		t.Fatalf("%q: Select %v, Refusal %q, Writes %v", text, s.Select, s.Refusal, s.Writes)
	}
	if p.steps > stepsPerByte*(len(text)+1) {
		t.Fatalf("%q took %d steps", text, p.steps)
	}
	if !ModeMatters(text, syn.Flavor) {
		other := syn
		other.FlipBackslash, other.ANSIQuotes = !syn.FlipBackslash, !syn.ANSIQuotes
		if a, b := render(s), render(Analyze(text, other)); a != b {
			t.Fatalf("%q: the mode matters:\n%s\n%s", text, a, b)
		}
	}
	if Inspect(text, syn).Select != nil {
		t.Fatalf("%q: Inspect set Select", text)
	}
	if name, err := ParseName(text, syn); (err == nil) == (len(name) == 0) {
		t.Fatalf("%q: ParseName gave %v, %v", text, name, err)
	}
}

// checkSpans requires that spans lie within their parents and follow one another.
func checkSpans(t *testing.T, s *Statement) {
	t.Helper()
	within := func(parent Span, spans ...Span) {
		t.Helper()
		at := parent.Start
		for _, span := range slices.DeleteFunc(spans, func(s Span) bool { return s == Span{} }) {
			if span.Start < at || span.End <= span.Start || span.End > parent.End {
				t.Fatalf("%q: %v is out of order, or outside %v", s.Text, span, parent)
			}
			at = span.End
		}
	}
	all := Span{0, len(s.Text)}
	within(all, spansOf(s.Params, func(p Param) Span { return p.Span })...)
	sel := s.Select
	if sel == nil {
		return
	}
	if within(sel.Whole, slices.Clone(sel.Arms)...); sel.Arms != nil {
		for _, arm := range sel.Arms {
			s.Block(arm)
		}
		return
	}
	if sel.Head.Empty() || sel.List.Empty() || sel.From.Empty() || len(sel.Items) == 0 || len(sel.Sources) == 0 {
		t.Fatalf("%q: a part is missing from %+v", s.Text, sel)
	}
	within(all, sel.Whole, sel.Tail)
	within(sel.Whole, sel.With, sel.Head, sel.List, sel.From, sel.Where, sel.Grouping, sel.Order, sel.Limit.Span)
	within(sel.From, spansOf(sel.Sources, func(s Source) Span { return s.Span })...)
	within(sel.Where, spansOf(sel.Filters, func(f Filter) Span { return f.Span })...)
	within(sel.Grouping, spansOf(sel.GroupBy, func(t Term) Span { return t.Span })...)
	within(sel.Order, spansOf(sel.OrderBy, func(t Term) Span { return t.Span })...)
	for _, src := range sel.Sources {
		if within(src.Span, src.Ref); src.Inner != nil {
			s.Block(src.Inner.Span)
		}
	}
	for _, f := range sel.Filters {
		within(f.Span, slices.Clone(f.Values)...)
	}
}

func spansOf[T any](list []T, span func(T) Span) (spans []Span) {
	for _, v := range list {
		spans = append(spans, span(v))
	}
	return spans
}

const stepsPerByte = 200

// TestLinearWork holds texts that invite a second look at every token to a fixed number of steps a byte.
func TestLinearWork(t *testing.T) {
	many := func(s string) string { return strings.Repeat(s, 3000) }
	nest := func(open, middle, end string) string {
		return strings.Repeat(open, 450) + middle + strings.Repeat(end, 450)
	}
	texts := map[string]string{
		"signs":            "SELECT 1 " + many("+-") + " 1 FROM t",
		"comments":         "SELECT " + many("/*") + many("*/") + " 1 FROM t",
		"dollars":          "SELECT $" + many("a") + "$" + many("$a") + " FROM t",
		"continuations":    "SELECT " + many("'a' -- b\n") + " FROM t",
		"dots":             "SELECT " + many("a.") + "a FROM t",
		"cases":            "SELECT 1 FROM t WHERE " + many("CASE WHEN a THEN ") + many("1 END "),
		"betweens":         "SELECT 1 FROM t WHERE " + many("a BETWEEN ") + many("1 AND ") + "1",
		"terms":            "SELECT 1 FROM t WHERE " + nest("(a = 1 AND ", many("a = 1 AND ")+"b", ")"),
		"constants":        "SELECT 1 FROM t WHERE a = " + nest("abs(", many("1+")+"1", ")"),
		"right joins":      "SELECT 1 FROM t " + many("RIGHT JOIN t ON a "),
		"join groups":      "SELECT 1 FROM " + nest("(t LEFT JOIN ", "t"+many(",t"), " ON a)"),
		"subqueries":       nest("SELECT (", "SELECT "+many("1,")+"1", ") FROM t"),
		"bare parentheses": "SELECT " + nest("(", "SELECT "+many("1,")+"1", ")") + " FROM t",
		"aggregates":       "SELECT (SELECT " + nest("max(", many("a+")+"a", ")") + " FROM u) FROM t",
		"filters":          "SELECT (SELECT " + nest("f(a) FILTER (", many("a+")+"a", ")") + " FROM u) FROM t",
		"filter chains":    "SELECT (SELECT f(a)" + many(" FILTER (a)") + " FROM u) FROM t",
		"dates":            "SELECT " + nest("date(", many("'a',")+"1", ")") + " FROM t",
		"ctes":             "WITH " + many("a AS (SELECT 1 FROM a), ") + "b AS (SELECT 1) SELECT 1 FROM a",
		"unions":           "SELECT 1 FROM (" + many("SELECT 1 UNION ") + "SELECT 1) s",
		"hints":            "SELECT 1 FROM " + nest("t WITH (", many("a,"), ")"),
		"statements":       many("SELECT 1;"),
	}
	for name, text := range texts {
		for _, flavor := range flavorNames {
			var p parser
			p.analyze(text, Syntax{Flavor: flavor}, false)
			if perByte := p.steps / len(text); perByte > stepsPerByte/2 {
				t.Errorf("%s, flavor %d: %d steps a byte", name, flavor, perByte)
			}
		}
	}
}

func TestLimits(t *testing.T) {
	nested := func(n int) string {
		return "SELECT " + strings.Repeat("(", n) + "1" + strings.Repeat(")", n) + " FROM t"
	}
	syn := Syntax{Flavor: Postgres}
	if s := Analyze(nested(maxDepth), syn); s.Select == nil {
		t.Errorf("1,000 deep: %s", s.Refusal)
	}
	for want, text := range map[string]string{
		"1,000 deep": nested(maxDepth + 1),
		"16 MiB":     "SELECT 1 FROM t" + strings.Repeat(" ", maxText),
	} {
		if s := Analyze(text, syn); !s.Writes || !strings.Contains(s.Refusal, want) {
			t.Errorf("over %s: Writes %v, Refusal %q", want, s.Writes, s.Refusal)
		}
	}
}

func BenchmarkAnalyze(b *testing.B) {
	for _, c := range []struct{ name, text string }{
		{"point", "SELECT * FROM orders WHERE id = $1"},
		{"report", `SELECT o.id, upper(c.name) AS name, (SELECT sum(l.qty) FROM lines l WHERE l.order_id = o.id)
			FROM orders o LEFT JOIN customers c ON c.id = o.customer_id
			WHERE o.placed BETWEEN $1 AND $2 AND o.state IN ('open', 'held') ORDER BY o.id DESC`},
		{"long list", "SELECT * FROM orders WHERE id IN (" + strings.Repeat("12345, ", 10000) + "0)"},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(len(c.text)))
			for b.Loop() {
				Analyze(c.text, Syntax{Flavor: Postgres})
			}
		})
	}
}
