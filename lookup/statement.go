package lookup

import (
	"math"
	"math/bits"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// shape is how a database is asked for many keys at once, such that each compares as it would in
// "WHERE column = ?". A row of the result starts with the ordinals of the keys that it matches.
type shape struct {
	statement func(*table, []*key) dialect.Statement
	// keys is the most in a statement, if its parameters allow as many.
	keys int
	// uses is the most parameters that one value takes.
	uses int
}

var shapes = map[sqltext.Flavor]shape{
	sqltext.Postgres:  {statement: postgresStatement, keys: 1024, uses: 1},
	sqltext.SQLite:    {statement: sqliteStatement, keys: 256, uses: 1},
	sqltext.MySQL:     {statement: mysqlStatement, keys: 128, uses: 2},
	sqltext.SQLServer: {statement: sqlServerStatement, keys: 128, uses: 2},
}

// keysPerStatement is a power of two, so that padding to one never exceeds it.
func (t *table) keysPerStatement() int {
	most := min(t.shape.keys, t.spec.MaxParams/(t.shape.uses*len(t.on)))
	return 1 << (bits.Len(uint(max(most, 1))) - 1)
}

// ref returns matched column i as SQL.
func (t *table) ref(i int) string { return "t." + t.spec.Quote(t.on[i]) }

// selection returns columns as SQL, each behind a comma.
func (t *table) selection(columns []string) string {
	var list strings.Builder
	for _, column := range columns {
		list.WriteString(", t." + t.spec.Quote(column))
	}
	return list.String()
}

// list joins a piece of SQL for each matched column.
func (t *table) list(sep string, piece func(i int) string) string {
	pieces := make([]string, len(t.on))
	for i := range pieces {
		pieces[i] = piece(i)
	}
	return strings.Join(pieces, sep)
}

// values returns n rows for VALUES, each an ordinal and a key. Those beyond keys are NULL.
func (t *table) values(keys []*key, n int) dialect.Statement {
	var text strings.Builder
	args := make([]any, n*len(t.on))
	for row := range n {
		if row < len(keys) {
			copy(args[row*len(t.on):], keys[row].values)
		}
		if row > 0 {
			text.WriteString(", ")
		}
		text.WriteString("(" + strconv.Itoa(row))
		for i := range t.on {
			text.WriteString(", " + t.spec.Placeholder(row*len(t.on)+i+1))
		}
		text.WriteByte(')')
	}
	return dialect.Statement{Text: text.String(), Args: args}
}

// postgresStatement joins a VALUES list whose first row is NULLs read from the table. They give
// the parameters each column's base type and collation, without the length or scale at which a
// cast would cut them. The list is padded to a power of two, so that few statements get prepared.
func postgresStatement(t *table, keys []*key) dialect.Statement {
	types := t.list(", ", func(i int) string {
		if t.widens(i) {
			return "NULL::bigint"
		}
		return "(SELECT " + t.ref(i) + " FROM " + t.quoted() + " t WHERE false)"
	})
	on := t.list(" AND ", func(i int) string { return t.ref(i) + " = k.column" + strconv.Itoa(i+2) })
	join := "JOIN " + t.quoted() + " t ON " + on
	if t.indexed() {
		// OFFSET keeps the planner from trading the index for a scan of the table in every statement.
		distinct := t.selection(slices.Compact(slices.Sorted(slices.Values(t.columns))))
		join = "CROSS JOIN LATERAL (SELECT" + strings.TrimPrefix(distinct, ",") + " FROM " + t.quoted() + " t WHERE " + on + " OFFSET 0) t"
	}
	s := t.values(keys, 1<<bits.Len(uint(len(keys)-1)))
	s.Text = "SELECT k.column1" + t.selection(t.columns) + " FROM (VALUES (NULL, " + types + "), " + s.Text + ") k " + join
	return s
}

// sqliteStatement joins a VALUES list, which the limit on compound selects does not bind. The plus
// leaves a key without affinity or collation, like a parameter, and CROSS fixes the order of loops.
func sqliteStatement(t *table, keys []*key) dialect.Statement {
	on := t.list(" AND ", func(i int) string { return t.ref(i) + " = +k.column" + strconv.Itoa(i+2) })
	s := t.values(keys, len(keys))
	s.Text = "SELECT k.column1" + t.selection(t.columns) + " FROM (VALUES " + s.Text + ") k CROSS JOIN " + t.quoted() + " t ON " + on
	return s
}

// mysqlStatement compares each key once to find rows, and again to tell whose they are. In a
// derived table the keys would share one type and take the connection's collation.
func mysqlStatement(t *table, keys []*key) dialect.Statement {
	equal := t.list(" AND ", func(i int) string { return t.ref(i) + " = ?" })
	var ordinals strings.Builder
	var args []any
	for n, k := range keys {
		ordinals.WriteString(", IF(" + equal + ", " + strconv.Itoa(n) + ", NULL)")
		args = append(args, k.values...)
	}
	return dialect.Statement{
		Text: "SELECT CONCAT_WS(','" + ordinals.String() + ")" + t.selection(t.columns) + " FROM " + t.quoted() + " t WHERE " +
			equal + strings.Repeat(" OR "+equal, len(keys)-1),
		Args: append(args, args...),
	}
}

// sqlServerStatement has a query for each key, since VALUES would convert them all to one type.
func sqlServerStatement(t *table, keys []*key) dialect.Statement {
	rest := t.selection(t.columns) + " FROM " + t.quoted() + " t WHERE "
	queries := make([]dialect.SQL, len(keys))
	for n, k := range keys {
		var conditions []dialect.SQL
		for i, v := range k.values {
			conditions = append(conditions, dialect.Compare(t.ref(i), "=", dialect.Bind(v)))
			// Text is sent as nvarchar, which a varchar index may not seek. The converted key finds
			// the rows, and the whole one rejects those that only the conversion made equal.
			c := t.matched(i)
			if _, text := plain(v).(string); text && c.Form != nil && (c.Type == "char" || c.Type == "varchar") {
				conditions = append(conditions, c.Form.Condition(t.ref(i), "=", v))
			}
		}
		queries[n] = append(dialect.Text("SELECT "+strconv.Itoa(n)+rest), dialect.And(conditions...)...)
	}
	return t.spec.Render(dialect.Join(" UNION ALL ", queries...))
}

// widens reports whether keys for matched column i go as bigint. PostgreSQL would give them the
// column's own integer type, and fail on one that does not fit.
func (t *table) widens(i int) bool {
	form := t.matched(i).Form
	return t.spec.Syntax.Flavor == sqltext.Postgres && form != nil && form.Max > 0
}

// bindable returns what to send for v in matched column i, or nil if it equals nothing there.
func (t *table) bindable(i int, v any) any {
	p := plain(v)
	if p == nil {
		return nil
	}
	if !t.widens(i) {
		return v
	}
	// A driver would round or refuse a number that is no bigint.
	switch r := reflect.Indirect(reflect.ValueOf(p)); {
	case r.CanUint() && r.Uint() > math.MaxInt64:
		return nil
	case r.CanFloat():
		if f := r.Float(); f == math.Trunc(f) && f >= -1<<63 && f < 1<<63 {
			return int64(f)
		}
		return nil
	}
	return p
}
