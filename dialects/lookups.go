package dialects

import (
	"math"
	"math/bits"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
)

var (
	postgresLookups  = &dialect.Lookups{Statement: postgresLookup, Keys: 1024, Uses: 1, Bindable: postgresBindable}
	sqliteLookups    = &dialect.Lookups{Statement: sqliteLookup, Keys: 256, Uses: 1}
	mysqlLookups     = &dialect.Lookups{Statement: mysqlLookup, Keys: 128, Uses: 2}
	sqlServerLookups = &dialect.Lookups{Statement: sqlServerLookup, Keys: 128, Uses: 2}
)

// lookupTable writes the pieces of a look-up, in which the table's alias is t.
type lookupTable struct{ dialect.Lookup }

func (t lookupTable) quoted() string { return t.Grammar.QuoteName(t.Name) }

// indexed reports whether an index starts with a matched column.
func (t lookupTable) indexed() bool {
	return slices.ContainsFunc(t.Table.Indexes, func(index dialect.Index) bool {
		return slices.Contains(t.On, index.Columns[0].Name)
	})
}

// ref returns matched column i as SQL.
func (t lookupTable) ref(i int) string { return "t." + t.Grammar.Quote(t.On[i]) }

// selection returns columns as SQL, each behind a comma.
func (t lookupTable) selection(columns []string) string {
	var list strings.Builder
	for _, column := range columns {
		list.WriteString(", t." + t.Grammar.Quote(column))
	}
	return list.String()
}

// list joins a piece of SQL for each matched column.
func (t lookupTable) list(sep string, piece func(i int) string) string {
	pieces := make([]string, len(t.On))
	for i := range pieces {
		pieces[i] = piece(i)
	}
	return strings.Join(pieces, sep)
}

// values returns n rows for VALUES, each an ordinal and a key. Those beyond keys are NULL.
func (t lookupTable) values(keys [][]any, n int) dialect.Statement {
	var text strings.Builder
	args := make([]any, n*len(t.On))
	for row := range n {
		if row < len(keys) {
			copy(args[row*len(t.On):], keys[row])
		}
		if row > 0 {
			text.WriteString(", ")
		}
		text.WriteString("(" + strconv.Itoa(row))
		for i := range t.On {
			text.WriteString(", " + t.Grammar.Placeholder(row*len(t.On)+i+1))
		}
		text.WriteByte(')')
	}
	return dialect.Statement{Text: text.String(), Args: args}
}

// postgresLookup joins a VALUES list whose first row is NULLs read from the table. They give
// the parameters each column's base type and collation, without the length or scale at which a
// cast would cut them. The list is padded to a power of two, so that few statements get prepared.
func postgresLookup(l dialect.Lookup, keys [][]any) dialect.Statement {
	t := lookupTable{l}
	types := t.list(", ", func(i int) string {
		if postgresWidens(t.Matched(i)) {
			return "NULL::bigint"
		}
		return "(SELECT " + t.ref(i) + " FROM " + t.quoted() + " t WHERE false)"
	})
	on := t.list(" AND ", func(i int) string { return t.ref(i) + " = k.column" + strconv.Itoa(i+2) })
	join := "JOIN " + t.quoted() + " t ON " + on
	if t.indexed() {
		// OFFSET keeps the planner from trading the index for a scan of the table in every statement.
		distinct := t.selection(slices.Compact(slices.Sorted(slices.Values(t.Columns))))
		join = "CROSS JOIN LATERAL (SELECT" + strings.TrimPrefix(distinct, ",") + " FROM " + t.quoted() + " t WHERE " + on + " OFFSET 0) t"
	}
	s := t.values(keys, 1<<bits.Len(uint(len(keys)-1)))
	s.Text = "SELECT k.column1" + t.selection(t.Columns) + " FROM (VALUES (NULL, " + types + "), " + s.Text + ") k " + join
	return s
}

// sqliteLookup joins a VALUES list, which the limit on compound selects does not bind. The plus
// leaves a key without affinity or collation, like a parameter, and CROSS fixes the order of loops.
func sqliteLookup(l dialect.Lookup, keys [][]any) dialect.Statement {
	t := lookupTable{l}
	on := t.list(" AND ", func(i int) string { return t.ref(i) + " = +k.column" + strconv.Itoa(i+2) })
	s := t.values(keys, len(keys))
	s.Text = "SELECT k.column1" + t.selection(t.Columns) + " FROM (VALUES " + s.Text + ") k CROSS JOIN " + t.quoted() + " t ON " + on
	return s
}

// mysqlLookup compares each key once to find rows, and again to tell whose they are. In a
// derived table the keys would share one type and take the connection's collation.
func mysqlLookup(l dialect.Lookup, keys [][]any) dialect.Statement {
	t := lookupTable{l}
	equal := t.list(" AND ", func(i int) string { return t.ref(i) + " = ?" })
	var ordinals strings.Builder
	var args []any
	for n, k := range keys {
		ordinals.WriteString(", IF(" + equal + ", " + strconv.Itoa(n) + ", NULL)")
		args = append(args, k...)
	}
	return dialect.Statement{
		Text: "SELECT CONCAT_WS(','" + ordinals.String() + ")" + t.selection(t.Columns) + " FROM " + t.quoted() + " t WHERE " +
			equal + strings.Repeat(" OR "+equal, len(keys)-1),
		Args: append(args, args...),
	}
}

// sqlServerLookup has a query for each key, since VALUES would convert them all to one type.
func sqlServerLookup(l dialect.Lookup, keys [][]any) dialect.Statement {
	t := lookupTable{l}
	rest := t.selection(t.Columns) + " FROM " + t.quoted() + " t WHERE "
	queries := make([]dialect.SQL, len(keys))
	for n, k := range keys {
		var conditions []dialect.SQL
		for i, v := range k {
			conditions = append(conditions, dialect.Compare(t.ref(i), "=", dialect.Bind(v)))
			// Text is sent as nvarchar, which a varchar index may not seek. The converted key finds
			// the rows, and the whole one rejects those that only the conversion made equal.
			c := t.Matched(i)
			if _, text := dialect.DriverValue(v).(string); text && c.Form != nil && (c.Type == "char" || c.Type == "varchar") {
				conditions = append(conditions, c.Form.Condition(t.ref(i), "=", v))
			}
		}
		queries[n] = append(dialect.Text("SELECT "+strconv.Itoa(n)+rest), dialect.And(conditions...)...)
	}
	return t.Grammar.Render(dialect.Join(" UNION ALL ", queries...))
}

// postgresWidens reports whether keys for a column go as bigint. The server would give them the
// column's own integer type, and fail on one that does not fit.
func postgresWidens(c *dialect.Column) bool { return c.Form != nil && c.Form.Max > 0 }

func postgresBindable(c *dialect.Column, v any) any {
	if !postgresWidens(c) {
		return v
	}
	p := dialect.DriverValue(v)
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
