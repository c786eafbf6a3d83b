package cases

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sqlc-dev/teesql/parser"

	"github.com/splitsql/splitsql/internal/testdb"
)

type testCase struct {
	name, dsn string
	on        []testdb.Kind
	setup     string
	queries   []*query
}

type query struct {
	place          string // file and line
	text           string
	on             []testdb.Kind
	split, ordered bool
	merged         bool
	args           []any
	key            []string
}

func (c *testCase) statements() (all []string) {
	for statement := range strings.SplitSeq(c.setup, ";\n") {
		if strings.TrimSpace(statement) != "" {
			all = append(all, statement)
		}
	}
	return all
}

func loadCases(t *testing.T) (all []*testCase) {
	t.Helper()
	paths, err := filepath.Glob("testdata/*.sql")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files of cases: %v", err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var c *testCase
		for i, line := range strings.Split(string(text), "\n") {
			place := fmt.Sprintf("%s:%d", filepath.Base(path), i+1)
			if name, starts := strings.CutPrefix(line, "-- case: "); starts {
				c = &testCase{name: name}
				all = append(all, c)
			} else if c == nil {
				t.Fatalf("%s: text before the first case", place)
			} else if err := c.addLine(place, line); err != nil {
				t.Fatalf("%s: %v", place, err)
			}
		}
	}
	for _, c := range all {
		if len(c.on) == 0 || len(c.queries) == 0 {
			t.Fatalf("%s names no database or has no query", c.name)
		}
		for _, q := range c.queries {
			q.text = strings.TrimSpace(q.text)
		}
	}
	return all
}

func (c *testCase) addLine(place, line string) (err error) {
	directive, value, _ := strings.Cut(line, ": ")
	if directive == "-- query" {
		mode, ordered := strings.CutSuffix(value, " ordered")
		if mode != "split" && mode != "merged" && mode != "any" {
			return fmt.Errorf("a query is split, merged or any, not %q", mode)
		}
		c.queries = append(c.queries, &query{place: place, on: c.on, split: mode == "split", merged: mode == "merged", ordered: ordered})
		return nil
	}
	if len(c.queries) > 0 {
		return c.queries[len(c.queries)-1].addLine(line)
	}
	switch directive {
	case "-- why":
	case "-- on":
		c.on, err = parseKinds(value)
	case "-- dsn":
		c.dsn = value
	default:
		c.setup += line + "\n"
	}
	return err
}

func (q *query) addLine(line string) (err error) {
	switch directive, value, _ := strings.Cut(line, ": "); directive {
	case "-- on":
		q.on, err = parseKinds(value)
	case "-- args":
		q.args, err = parseArgs(value)
	case "-- key":
		q.key = strings.Split(value, ", ")
	default:
		q.text += line + "\n"
	}
	return err
}

func parseKinds(list string) (kinds []testdb.Kind, err error) {
	for name := range strings.FieldsSeq(list) {
		if !slices.Contains(testdb.All, testdb.Kind(name)) {
			return nil, fmt.Errorf("unknown database %q", name)
		}
		kinds = append(kinds, testdb.Kind(name))
	}
	return kinds, nil
}

// parseArgs gives a number as an int64 where it can.
func parseArgs(list string) (args []any, err error) {
	decoder := json.NewDecoder(strings.NewReader(list))
	decoder.UseNumber()
	if err := decoder.Decode(&args); err != nil {
		return nil, err
	}
	for i, arg := range args {
		number, ok := arg.(json.Number)
		if !ok {
			continue
		}
		if n, err := number.Int64(); err == nil {
			args[i] = n
		} else if args[i], err = number.Float64(); err != nil {
			return nil, err
		}
	}
	return args, nil
}

// Without a server, a parser at least keeps other dialects out of SQL Server's cases.
func TestSQLServerCasesParse(t *testing.T) {
	for _, c := range loadCases(t) {
		if !slices.Contains(c.on, testdb.SQLServer) {
			continue
		}
		statements := c.statements()
		for _, q := range c.queries {
			if slices.Contains(q.on, testdb.SQLServer) {
				statements = append(statements, q.text)
			}
		}
		for _, statement := range statements {
			script, err := parser.Parse(t.Context(), strings.NewReader(statement))
			if err != nil || len(script.Batches) != 1 || len(script.Batches[0].Statements) != 1 {
				t.Errorf("%s: not one statement of T-SQL (%v):\n%s", c.name, err, statement)
			}
		}
	}
}
