package rewrite

import (
	"cmp"
	"slices"

	"github.com/splitsql/splitsql/internal/dialect"
)

// A bound is a tuple of key values, and stands just after the rows that start with it. It may be
// shorter than the key: in a key (order, line), (7) stands after every line of order 7. A range
// (after, through] holds the rows between two bounds, and an empty bound leaves that end open.

// Arms returns conditions that select a range between them, each row once, in the order of the
// scan. Each fixes some columns and bounds the next, which is the form that an index can seek.
func (k *Key) Arms(after, through []any) []dialect.SQL {
	p := 0
	for p < len(after) && p < len(through) && after[p] == through[p] {
		p++
	}
	switch {
	case len(after) == 0 && len(through) == 0:
		return []dialect.SQL{nil}
	case len(after) == 0:
		return k.upTo(through, 0)
	case p == len(after):
		return nil
	case p == len(through):
		return k.beyond(after, p)
	}

	column, low, high := k.Columns[p], after[p], through[p]
	lower, upper := k.beyond(after, p+1), k.upTo(through, p+1)
	// Values that differ in Go may be equal to the database, as 'a' and 'A' can be. The lower arms
	// would then run past the end of the range, and the upper arms repeat them.
	if !surelyDiffer(low, high) {
		guard(lower, dialect.Or(k.upTo(through, p)...))
		guard(upper, column.compare(">", low))
	}
	middle := column.between(low, high, p == len(through)-1)
	return slices.Concat(lower, k.under(after[:p], middle), upper)
}

func surelyDiffer(a, b any) bool {
	_, aInteger := a.(int64)
	_, bInteger := b.(int64)
	return a == nil || b == nil || aInteger && bInteger
}

func guard(arms []dialect.SQL, condition dialect.SQL) {
	for i, arm := range arms {
		arms[i] = dialect.And(arm, condition)
	}
}

// beyond selects the rows after a bound, among those that share its first n values.
func (k *Key) beyond(bound []any, n int) []dialect.SQL {
	var arms []dialect.SQL
	for i := len(bound) - 1; i >= n; i-- {
		arms = append(arms, k.under(bound[:i], k.Columns[i].after(bound[i]))...)
	}
	return arms
}

// upTo selects the rows before a bound, among those that share its first n values.
func (k *Key) upTo(bound []any, n int) []dialect.SQL {
	var arms []dialect.SQL
	for i := n; i < len(bound); i++ {
		arms = append(arms, k.under(bound[:i], k.Columns[i].before(bound[i], i == len(bound)-1))...)
	}
	return arms
}

// under restricts each condition to the rows that start with prefix.
func (k *Key) under(prefix []any, conditions []dialect.SQL) []dialect.SQL {
	var fixed dialect.SQL
	for i, v := range prefix {
		fixed = dialect.And(fixed, k.Columns[i].equal(v))
	}
	for i, condition := range conditions {
		conditions[i] = dialect.And(fixed, condition)
	}
	return conditions
}

// nullsLast reports whether the scan meets NULL after every value.
func (c KeyColumn) nullsLast() bool { return c.nullsHigh != c.Desc }

func (c KeyColumn) isNull() dialect.SQL {
	return dialect.Text(c.SQL + " " + cmp.Or(c.Form.Null, "IS NULL"))
}

func (c KeyColumn) isNotNull() dialect.SQL { return dialect.Text(c.SQL + " IS NOT NULL") }

// directed takes op in the direction of the scan.
func (c KeyColumn) directed(op string) string {
	if c.Desc {
		return map[string]string{">": "<", "<": ">", "<=": ">=", ">=": "<="}[op]
	}
	return op
}

func (c KeyColumn) compare(op string, v any) dialect.SQL {
	return c.Form.Condition(c.SQL, c.directed(op), v)
}

func (c KeyColumn) equal(v any) dialect.SQL {
	if v == nil {
		return c.isNull()
	}
	return c.Form.Condition(c.SQL, "=", v)
}

func (c KeyColumn) after(v any) []dialect.SQL {
	switch {
	case v == nil && c.nullsLast():
		return nil
	case v == nil:
		return []dialect.SQL{c.isNotNull()}
	case c.nullsLast() && !c.NotNull:
		return []dialect.SQL{c.compare(">", v), c.isNull()}
	}
	return []dialect.SQL{c.compare(">", v)}
}

func (c KeyColumn) before(v any, inclusive bool) []dialect.SQL {
	var arms []dialect.SQL
	switch {
	case v != nil && !c.nullsLast() && !c.NotNull:
		return []dialect.SQL{c.isNull(), c.below(v, inclusive)}
	case v != nil:
		return []dialect.SQL{c.below(v, inclusive)}
	case c.nullsLast():
		arms = append(arms, c.isNotNull())
	}
	if inclusive {
		arms = append(arms, c.isNull())
	}
	return arms
}

func (c KeyColumn) below(v any, inclusive bool) dialect.SQL {
	if inclusive {
		return c.compare("<=", v)
	}
	return c.compare("<", v)
}

// between selects the values after low and before high, which differ in Go.
func (c KeyColumn) between(low, high any, inclusive bool) []dialect.SQL {
	switch {
	case low == nil:
		return []dialect.SQL{c.below(high, inclusive)}
	case high == nil && inclusive:
		return []dialect.SQL{c.compare(">", low), c.isNull()}
	case high == nil:
		return []dialect.SQL{c.compare(">", low)}
	}
	return []dialect.SQL{dialect.And(c.compare(">", low), c.below(high, inclusive))}
}
