package property

import (
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"

	"github.com/splitsql/splitsql/internal/testdb"
)

// query reads the table t, and perhaps u (id, m), in which some values of t.n are m twice and others never.
type query struct {
	text string
	args []any
	key  []string
	// sorted is how many leading columns of the result its ORDER BY fixes.
	sorted int
	// merges is true if 'a' may stand for 'A' in the result.
	merges bool
}

func drawQuery(t *rapid.T, kind testdb.Kind, tab *table) query {
	var q query
	from := pick(t, "from", "t", "t", "t", "t JOIN u ON u.m = t.n", "t LEFT JOIN u ON u.m = t.n", "u RIGHT JOIN t ON u.m = t.n",
		"u LEFT JOIN t ON u.m = t.n", "t, u", "(SELECT * FROM t WHERE n <> 3) t")
	columns := rapid.Permutation([]string{"a", "b", "c", "n"}).Draw(t, "columns")
	if flip(t, "by index") || flip(t, "by index after all") {
		first := tab.indexed()
		if tab.numbered && !slices.Contains(first, "n") {
			first = append(first, "n")
		}
		columns = slices.Concat(first, slices.DeleteFunc(columns, func(name string) bool { return slices.Contains(first, name) }))
	}
	columns = columns[:rapid.IntRange(1, 4).Draw(t, "width")]
	if from[0] == '(' || pick(t, "named key", false, false, true) {
		q.key = columns[:rapid.IntRange(1, len(columns)).Draw(t, "key")]
	}

	list, grouping := "t."+strings.Join(columns, ", t."), ""
	switch pick(t, "shape", "plain", "plain", "star", "group", "distinct", "group", "distinct", "renamed", "subquery") {
	case "plain":
		list += ", t.n + 1"
	case "star":
		list += ", t.*"
	case "group":
		q.merges, grouping, list = true, " GROUP BY "+list, list+pick(t, "aggregates", ", count(*), max(t.n)", ", min(t.n)", "")
	case "distinct":
		q.merges, list = true, "DISTINCT "+list
	case "renamed":
		list += " AS x, 0 - t.n AS " + columns[len(columns)-1]
	case "subquery":
		list += ", (SELECT count(*) FROM u w WHERE w.m < t.n)"
	}
	var filters []string
	if from == "t, u" {
		filters = append(filters, "u.id < 3")
	}
	for range pick(t, "filters", 0, 0, 1, 2) {
		filters = append(filters, q.drawFilter(t, tab))
	}
	q.text = "SELECT " + list + " FROM " + from
	if len(filters) > 0 {
		q.text += " WHERE " + strings.Join(filters, pick(t, "joint", " AND ", " AND ", " OR "))
	}
	q.text = kind.Rebind(q.text + grouping + q.drawOrder(t, kind, tab, columns))
	return q
}

func (q *query) drawFilter(t *rapid.T, tab *table) string {
	c := pick(t, "filtered", tab.columns...)
	value := func() string {
		literal := pick(t, "value", c.values...)
		if n, err := strconv.ParseInt(literal, 10, 64); err == nil && strings.HasSuffix(c.sqlType, "int") && flip(t, "bound") {
			q.args, literal = append(q.args, n), "?"
		}
		return literal
	}
	switch op := pick(t, "op", "=", ">", "<=", "<>", "IN", "BETWEEN", "IS NULL", "IS NOT NULL", "EXISTS"); op {
	case "IN":
		return c.name + " IN (" + value() + ", " + value() + ")"
	case "BETWEEN":
		return c.name + " BETWEEN " + value() + " AND " + value()
	case "IS NULL", "IS NOT NULL":
		return c.name + " " + op
	case "EXISTS":
		return "NOT EXISTS (SELECT 1 FROM u w WHERE w.id = n + 7)"
	default:
		return c.name + " " + op + " " + value()
	}
}

// drawOrder mostly runs with the index or against it.
func (q *query) drawOrder(t *rapid.T, kind testdb.Kind, tab *table, columns []string) string {
	if q.sorted = rapid.IntRange(0, len(columns)).Draw(t, "sorted"); q.sorted == 0 {
		return ""
	}
	var terms []string
	backwards := flip(t, "backwards")
	for i, name := range columns[:q.sorted] {
		term := pick(t, "term", "t."+name, strconv.Itoa(i+1))
		if slices.Contains(tab.index, name+" DESC") != backwards != (rapid.IntRange(0, 9).Draw(t, "astray") == 5) {
			term += " DESC"
		}
		if (kind == testdb.Postgres || kind == testdb.SQLite) && rapid.IntRange(0, 9).Draw(t, "nulls") == 5 {
			term += pick(t, "place", " NULLS FIRST", " NULLS LAST")
		}
		terms = append(terms, term)
	}
	return " ORDER BY " + strings.Join(terms, ", ")
}
