package rewrite

import (
	"errors"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// Key is the columns of one source on which a query can be split, in the order of the scan.
type Key struct {
	Source  int
	Columns []KeyColumn
	// Unique is true if no two rows of the result share a key.
	Unique bool
	// Indexed is true if an index starts with the first column, and Filtered if WHERE restricts that.
	Indexed, Filtered bool
	// Sorts is true if its index cannot be read in the direction of the scan.
	Sorts bool
	index *dialect.Index
	// ownOrder is true if the query's ORDER BY goes on after the key, and so must stay.
	ownOrder bool
}

// KeyColumn is a column of a key.
type KeyColumn struct {
	dialect.Column
	SQL       string
	Desc      bool
	nullsHigh bool
}

// Names returns the names of the columns.
func (k *Key) Names() []string {
	names := make([]string, len(k.Columns))
	for i, column := range k.Columns {
		names[i] = column.Name
	}
	return names
}

// Drives reports whether each row of the result comes from one row of the source.
func (q *Query) Drives(source int) bool {
	return !q.Sources[source].Optional && !q.Sources[source].Lateral
}

// Keys returns the keys that the indexes of the first suitable source offer, the best first.
func (q *Query) Keys() ([]Key, error) {
	var refusal error
	for i, source := range q.Sources {
		if !q.Drives(i) {
			continue
		}
		var unique, others []Key
		for _, index := range q.Tables[i].Indexes {
			switch key, err := q.fit(i, index.Columns, false); {
			case err == nil && key.Unique:
				unique = append(unique, key)
			case err == nil:
				others = append(others, key)
			case refusal == nil:
				refusal = err
			}
		}
		if keys := slices.Concat(unique, others); len(keys) > 0 {
			return keys, nil
		}
		if name := source.Alias.Name; refusal == nil && (source.Table == nil || q.Tables[i].View) {
			refusal = Refuse("%s is a view, CTE or derived table, which has no index; name its key in Options.Key", name)
		} else if refusal == nil {
			refusal = Refuse("%s has no index to follow; add one, or name columns in Options.Key", name)
		}
	}
	if refusal == nil {
		refusal = Refusal("every table is on the optional side of a join; use an inner or left join")
	}
	return nil, refusal
}

// NamedKey returns the key of exactly these columns, in the directions of an index on them if there is one.
func (q *Query) NamedKey(source int, names []string) (Key, error) {
	columns := make([]dialect.IndexColumn, len(names))
	for i, name := range names {
		columns[i].Name = name
	}
	for _, index := range q.Tables[source].Indexes {
		n := min(len(names), len(index.Columns))
		if slices.EqualFunc(index.Columns[:n], names[:n], func(c dialect.IndexColumn, name string) bool { return c.Name == name }) {
			copy(columns, index.Columns)
			break
		}
	}
	return q.ExactKey(source, columns)
}

// ExactKey returns the key of exactly these columns. Only an ORDER BY changes their directions.
func (q *Query) ExactKey(source int, columns []dialect.IndexColumn) (Key, error) {
	if !q.Drives(source) {
		return Key{}, Refuse("the key is in %s, on the optional side of a join; use a key of the other side", q.Sources[source].Alias.Name)
	}
	return q.fit(source, columns, true)
}

// fit makes a key of as many of the columns as will do, or of all if exact.
func (q *Query) fit(source int, columns []dialect.IndexColumn, exact bool) (Key, error) {
	key := Key{Source: source}
	for _, c := range columns {
		ref := Ref{source, c.Name}
		column := q.Column(ref)
		column.Desc = c.Desc
		if err := q.admit(ref, column); err != nil && (exact || len(key.Columns) == 0) {
			return Key{}, err
		} else if err != nil {
			break
		}
		key.Columns = append(key.Columns, column)
	}
	if len(q.OrderBy) > 0 && !q.follow(&key, exact) {
		if exact {
			return Key{}, Refusal("ORDER BY does not start with the key; order by the key, or drop the ORDER BY")
		}
		return Key{}, Refuse("ORDER BY %s follows no index of %s; add one, or drop the ORDER BY", q.orderNames(), q.Sources[source].Alias.Name)
	}
	first := key.Columns[0].Name
	key.index = q.bestIndex(&key)
	key.Indexed = key.index != nil
	key.Sorts = key.Indexed && key.index.OneWay && key.backwards()
	key.Filtered = len(q.filtersOn(Ref{source, first})) > 0
	key.Unique = q.unique(&key)
	return key, nil
}

// orderNames leaves out expressions, whose literals do not belong in a log.
func (q *Query) orderNames() string {
	names := make([]string, len(q.OrderBy))
	for i, term := range q.OrderBy {
		names[i] = "an expression"
		if term.Column != nil || term.Position > 0 {
			names[i] = q.statement.Slice(term.Span)
		}
	}
	return strings.Join(names, ", ")
}

// admit checks that a column's values can be bounds, and that no group spans two of them.
func (q *Query) admit(ref Ref, column KeyColumn) error {
	switch {
	case column.Form == nil:
		return Refuse("%s has the type %s, which is not proven to come back unchanged as a key; name other columns in Options.Key", ref.Name, column.Type)
	case column.Form.Blurs && (q.Distinct || len(q.GroupBy) > 0):
		return Refuse("a group of %s could span chunks when clocks go back; set the session's time zone to UTC", ref.Name)
	case q.GroupsAcross(ref):
		return Refuse("GROUP BY does not contain the key column %s, so a group could span chunks; name a grouped column in Options.Key", ref.Name)
	case q.Distinct && !slices.Contains(q.outputs, ref):
		return Refuse("DISTINCT does not contain the key column %s, so equal rows could span chunks; name a selected column in Options.Key", ref.Name)
	}
	return nil
}

// GroupsAcross reports whether a group may hold rows with several values of a column.
func (q *Query) GroupsAcross(ref Ref) bool {
	return len(q.GroupBy) > 0 && !slices.ContainsFunc(q.GroupBy, func(t sqltext.Term) bool { return q.term(t, true) == ref })
}

// follow turns the key to run in the query's order, and reports whether it can. An index runs
// forwards or backwards as a whole; if free, each column may go its own way.
func (q *Query) follow(key *Key, free bool) bool {
	terms, backwards := q.OrderBy, false
	ordered := make([]bool, len(key.Columns))
	for i := range key.Columns {
		column := &key.Columns[i]
		ref := Ref{key.Source, column.Name}
		if len(terms) == 0 {
			break
		}
		term := terms[0]
		if q.term(term, false) != ref {
			if !q.pinned(ref, *column) {
				return false
			}
			continue
		}
		if against := term.Desc != column.Desc; len(terms) == len(q.OrderBy) {
			backwards = against
		} else if against != backwards && !free {
			return false
		}
		column.Desc, ordered[i], terms = term.Desc, true, terms[1:]
		if !column.NotNull && (term.NullsFirst && column.nullsLast() || term.NullsLast && !column.nullsLast()) {
			return false
		}
	}
	for i := range key.Columns {
		if backwards && !ordered[i] {
			key.Columns[i].Desc = !key.Columns[i].Desc
		}
	}
	key.ownOrder = len(terms) > 0
	return len(terms) < len(q.OrderBy)
}

// unique wants proof. Any join may repeat a row, and a unique index allows many NULLs.
func (q *Query) unique(key *Key) bool {
	if q.Partial || slices.ContainsFunc(q.Qualified, q.mayCall) {
		return false
	}
	column := func(name string) int { return slices.Index(key.Names(), name) }
	if len(q.GroupBy) > 0 && !q.Distinct && !slices.ContainsFunc(q.GroupBy, func(t sqltext.Term) bool {
		ref := q.term(t, true)
		return ref.Source != key.Source || column(ref.Name) < 0
	}) {
		return true
	}
	return len(q.Sources) == 1 && slices.ContainsFunc(q.Tables[0].Indexes, func(index dialect.Index) bool {
		return index.Unique && !slices.ContainsFunc(index.Columns, func(c dialect.IndexColumn) bool {
			return column(c.Name) < 0 || !key.Columns[column(c.Name)].NotNull
		})
	})
}

// mayCall reports whether the database may read t.f or (x).f as a call of f, which can return a set.
func (q *Query) mayCall(name sqltext.Name) bool {
	if q.grammar.MayCall == nil || !q.grammar.MayCall(name.Last().Name) {
		return false
	}
	source := q.Source(name[len(name)-2].Name)
	return source < 0 || q.Sources[source].Table != nil && q.resolve(name) == Ref{}
}

// IsRefusal reports whether err is or wraps a Refusal.
func IsRefusal(err error) bool { return errors.As(err, new(Refusal)) }
