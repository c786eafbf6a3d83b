package hunt

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/testdb"
)

// answer is all that a query gives.
type answer struct {
	// columns has what each cursor said.
	columns [][]rowbuf.Column
	rows    [][]any
}

// compare says how got differs, or is empty. The text up to its first colon names the kind of difference.
func (r run) compare(want, got answer, o outcome) string {
	return cmp.Or(r.compareRows(want, got, o), r.compareColumns(want, got, o))
}

func (r run) compareColumns(want, got answer, o outcome) string {
	for n, columns := range got.columns {
		if w, g := r.settled(want.columns[0], n, o), r.settled(columns, n, o); !slices.Equal(w, g) {
			for len(w) > 1 && len(g) > 1 && w[0] == g[0] {
				w, g = w[1:], g[1:]
			}
			return fmt.Sprintf("columns: cursor %d has %+v, want %+v", n+1, g[:min(1, len(g))], w[:1])
		}
	}
	return ""
}

func (r run) compareRows(want, got answer, o outcome) string {
	if r.vague {
		want.rows, got.rows = respell(want.rows, nil), respell(got.rows, nil)
	}
	switch {
	case !o.resumed, r.Guarantee == splitsql.ExactlyOnce, r.Guarantee == splitsql.AtLeastOnce && o.plan.Unique:
		if diff := testdb.DiffRows(want.rows, got.rows); diff != "" {
			return "rows: " + diff
		}
		return r.compareOrder(want.rows, got.rows)
	case r.Guarantee == splitsql.AtMostOnce:
		return surplus("repeated or made up", got.rows, want.rows, 1)
	default:
		return surplus("lost", want.rows, got.rows, 1) + surplus("made up", got.rows, want.rows, len(r.stops)+1)
	}
}

// settled returns as much of the nth cursor's columns as does not depend on the server's plan.
func (r run) settled(columns []rowbuf.Column, n int, o outcome) []rowbuf.Column {
	return mapped(columns, func(c rowbuf.Column) rowbuf.Column {
		switch {
		case r.kind == testdb.SQLite && (n > 0 || r.parts > 0 || !r.ordered || r.vague):
			// The driver takes the rest from the first row.
			return rowbuf.Column{Name: c.Name, DatabaseType: c.DatabaseType}
		case r.kind.IsMySQL() && o.merged() && r.manyPlans:
			// MySQL widens a column that passes through a temporary table.
			return rowbuf.Column{Name: c.Name}
		case r.kind.IsMySQL() && (r.manyPlans || r.shapes["window"]):
			// Its plan also decides whether it calls a column nullable.
			return rowbuf.Column{Name: c.Name, DatabaseType: anyWidth.Replace(c.DatabaseType), Scale: c.Scale}
		}
		return c
	})
}

var anyWidth = strings.NewReplacer("TINY", "", "SMALL", "", "MEDIUM", "", "BIG", "", "LONG", "")

func (r run) compareOrder(want, got [][]any) string {
	if !r.ordered {
		if r.sorted == nil {
			return ""
		}
		want, got = respell(want, r.sorted), respell(got, r.sorted)
	}
	for i := range want {
		if w, g := testdb.FormatRow(want[i]), testdb.FormatRow(got[i]); w != g {
			return fmt.Sprintf("order: row %d is %s, want %s", i+1, g, w)
		}
	}
	return ""
}

// surplus names a row that is in some more often than in so many copies of all.
func surplus(fault string, some, all [][]any, copies int) string {
	left := map[string]int{}
	for _, row := range all {
		left[testdb.FormatRow(row)] += copies
	}
	for _, row := range some {
		text := testdb.FormatRow(row)
		if left[text]--; left[text] < 0 {
			return fault + ": " + text + " "
		}
	}
	return ""
}

var usualSpelling = strings.NewReplacer("A", "a", "B", "b", "ä", "a", "Ä", "a", "ß", "s", "ss", "s", "SS", "s")

// respell gives some columns, or all for nil, with one spelling for values that a database may take for equal.
func respell(rows [][]any, columns []int) [][]any {
	return mapped(rows, func(row []any) []any {
		if columns != nil {
			row = mapped(columns, func(i int) any { return row[i] })
		}
		return mapped(row, func(value any) any {
			switch v := value.(type) {
			case string:
				if v == "1.00" {
					return "1.0"
				}
				return strings.TrimRight(usualSpelling.Replace(v), " ")
			case []byte:
				return []byte(strings.TrimRight(usualSpelling.Replace(string(v)), " "))
			case float64:
				// SQLite's 1.0 is its 1, and everyone's -0 is 0.
				if math.Abs(v) == 1 || v == 0 {
					return int64(v)
				}
			}
			return value
		})
	})
}
