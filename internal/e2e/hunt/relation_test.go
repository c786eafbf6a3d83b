package hunt

import (
	"slices"
	"strings"
)

// term is a column, or an expression.
type term struct {
	sql string
	// name is a column's own, and is empty for an expression.
	name string
	typ  *columnType
	// Terms of one family can be compared with each other.
	family   string
	nullable bool
	// vague is true of a value that stands for a group, in which 'a' may stand for 'A'.
	vague bool
}

func computed(sql string) term { return term{sql: sql, typ: small, family: "int"} }

func (x term) is(y term) bool { return x.sql == y.sql }

// sortKey is an entry of an index or an ORDER BY.
type sortKey struct {
	term
	descending       bool
	nulls, collation string
}

func (k sortKey) String() string {
	sql := k.sql
	if k.collation != "" {
		sql += " COLLATE " + k.collation
	}
	if k.descending {
		sql += " DESC"
	}
	if k.nulls != "" {
		sql += " NULLS " + k.nulls
	}
	return sql
}

func (k sortKey) reversed() sortKey {
	k.descending, k.nulls = !k.descending, map[string]string{"FIRST": "LAST", "LAST": "FIRST"}[k.nulls]
	return k
}

func spell(keys []sortKey) string { return strings.Join(mapped(keys, sortKey.String), ", ") }

func list(terms []term) string {
	return strings.Join(mapped(terms, func(x term) string { return x.sql }), ", ")
}

func termsOf(keys []sortKey) []term { return mapped(keys, func(k sortKey) term { return k.term }) }

func covers(terms, key []term) bool {
	return !slices.ContainsFunc(key, func(x term) bool { return !slices.ContainsFunc(terms, x.is) })
}

// order is what is known about the order of some rows.
type order struct {
	// indexes are the orders that an index of a table beneath may give.
	indexes [][]sortKey
	// Each of keys tells all the rows apart.
	keys [][]term
}

// through returns what is left once terms are renamed, and some are dropped.
func (o order) through(rename func(term) (term, bool)) (out order) {
	for _, index := range o.indexes {
		var kept []sortKey
		for _, k := range index {
			var ok bool
			if k.term, ok = rename(k.term); !ok {
				break
			}
			if k.vague {
				k.collation = "" // which could tell spellings apart
			}
			kept = append(kept, k)
		}
		if kept != nil {
			out.indexes = append(out.indexes, kept)
		}
	}
	for _, key := range o.keys {
		var kept []term
		for _, x := range key {
			if y, ok := rename(x); ok {
				kept = append(kept, y)
			}
		}
		if len(kept) == len(key) {
			out.keys = append(out.keys, kept)
		}
	}
	return out
}

// relation is what can follow FROM.
type relation struct {
	from    string
	columns []term
	order
	// alias is empty for a join.
	alias string
	// where has the conditions of a join that is written with a comma.
	where []string

	// A view passes these on to the query that reads it.
	shapes  shapes
	vague   bool
	nesting int
}

// as gives a table, view or subquery an alias.
func (r *relation) as(alias string) *relation {
	qualify := func(x term) (term, bool) {
		x.sql = alias + "." + x.name
		return x, true
	}
	out := &relation{from: r.from, alias: alias, order: r.through(qualify)}
	if alias != r.from {
		out.from += " " + alias
	}
	for _, c := range r.columns {
		c, _ = qualify(c)
		out.columns = append(out.columns, c)
	}
	return out
}

// block is a SELECT without its ORDER BY, or several under UNION ALL.
type block struct {
	distinct bool
	// In items, name is that of the result's column, or is empty.
	items []term
	// star, if any, follows the items.
	star   string
	source *relation
	// rest is all that follows the source.
	rest string
	// order is in the source's terms.
	order
	// closed is true if an ORDER BY may name only the result's columns.
	closed bool
}

func (b *block) String() string {
	items := mapped(b.items, func(x term) string {
		if x.name == "" || strings.HasSuffix(x.sql, "."+x.name) {
			return x.sql
		}
		return x.sql + " AS " + x.name
	})
	if b.star != "" {
		items = append(items, b.star)
	}
	return map[bool]string{false: "SELECT ", true: "SELECT DISTINCT "}[b.distinct] + strings.Join(items, ", ") + " FROM " + b.source.from + b.rest
}

// result is the block as a table, which from names. Its items must have names that differ.
func (b *block) result(from string) *relation {
	output := func(x term) (term, bool) {
		i := slices.IndexFunc(b.items, x.is)
		if i < 0 {
			return x, false
		}
		x = b.items[i]
		x.sql = x.name
		return x, true
	}
	r := &relation{from: from, order: b.through(output)}
	for _, x := range b.items {
		x.sql = x.name
		r.columns = append(r.columns, x)
	}
	return r
}
