package sqltext

import "testing"

func TestWithoutGo(t *testing.T) {
	for script, want := range map[string]string{
		"SELECT 1\r\nGO":              "SELECT 1\r\n",
		"SELECT 1;\n  go -- run\nGO":  "SELECT 1;\n  ",
		"SELECT 1 go":                 "SELECT 1 go",
		"SELECT 'a\nGO'":              "SELECT 'a\nGO'",
		"SELECT 1 AS\n[GO]":           "SELECT 1 AS\n[GO]",
		"SELECT 1\nGO\nSELECT 2\nGO ": "SELECT 1\nGO\nSELECT 2\n",
	} {
		if got := WithoutGo(script, Syntax{Flavor: SQLServer}); got != want {
			t.Errorf("%q became %q", script, got)
		}
	}
}

func TestWhatMayPrecedeTSQL(t *testing.T) {
	for text, splits := range map[string]bool{
		"set nocount on\n;with c as (select a from t) select a from c": true,
		"SELECT a FROM t (NOLOCK)":                                     true,
		"SELECT a FROM dbo.t AS x (NOLOCK)":                            true,
		"SET ROWCOUNT 5; SELECT a FROM t":                              false,
		"SET NOCOUNT ON; DELETE FROM t":                                false,
		"SET NOCOUNT ON;":                                              false,
		";;":                                                           false,
	} {
		if s := Analyze(text, Syntax{Flavor: SQLServer}); (s.Select != nil && s.Functions == nil && !s.Writes) != splits {
			t.Errorf("%s: refusal %q, functions %v", text, s.Refusal, s.Functions)
		}
	}
}
