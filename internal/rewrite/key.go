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
	// Numbered is true if the last of Columns is the table's RowID, which tells apart the rows that
	// have NULL in a unique index. A bound includes it only among such rows.
	Numbered bool
}

// KeyColumn is a column of a key.
type KeyColumn struct {
	dialect.Column
	SQL       string
	Desc      bool
	Sorting   dialect.Sorting
	nullsHigh bool
}

// Declared returns the columns, less the row's number.
func (k *Key) Declared() []KeyColumn {
	if k.Numbered {
		return k.Columns[:len(k.Columns)-1]
	}
	return k.Columns
}

// Names returns the names of the Declared columns.
func (k *Key) Names() []string {
	names := make([]string, len(k.Declared()))
	for i, column := range k.Declared() {
		names[i] = column.Name
	}
	return names
}

func (k *Key) list() string { return strings.Join(k.Names(), ", ") }

// Drives reports whether each row of the result comes from one row of the source.
func (q *Query) Drives(source int) bool {
	return !q.Sources[source].Optional && !q.Sources[source].Lateral
}

// NamedKey returns the key of exactly these columns, sorted as an index on them is, if one will do.
func (q *Query) NamedKey(source int, names []string) (Key, error) {
	var choices [][]dialect.IndexColumn
	bare := make([]dialect.IndexColumn, len(names))
	for i, name := range names {
		bare[i].Name = name
	}
	for _, index := range q.Tables[source].Indexes {
		n := min(len(names), len(index.Columns))
		if slices.EqualFunc(index.Columns[:n], names[:n], func(c dialect.IndexColumn, name string) bool { return c.Name == name }) {
			choices = append(choices, slices.Concat(index.Columns[:n], bare[n:]))
		}
	}
	for _, columns := range choices {
		if key, err := q.ExactKey(source, columns); err == nil {
			key = q.Number(key)
			return key, q.admitPage(&key)
		}
	}
	key, err := q.ExactKey(source, bare)
	if err != nil {
		return key, err
	}
	return key, q.admitPage(&key)
}

// Number returns the key made unique by the number of each row, if only NULLs keep it from being so.
func (q *Query) Number(key Key) Key {
	if rowID := q.Tables[key.Source].RowID; rowID != nil && !key.Unique && q.uniqueButForNulls(&key) {
		number := KeyColumn{Column: *rowID, SQL: q.SQL(Ref{key.Source, rowID.Name}), Desc: key.Indexed && key.backwards()}
		key.Columns, key.Unique, key.Numbered = append(slices.Clip(key.Columns), number), true, true
	}
	return key
}

// ExactKey returns the key of exactly these columns. Only an ORDER BY changes their directions.
func (q *Query) ExactKey(source int, columns []dialect.IndexColumn) (Key, error) {
	if !q.Drives(source) {
		return Key{}, Refuse("the key is in %s, on the optional side of a join; use a key of the other side", q.Sources[source].Alias.Name)
	}
	return q.fit(source, columns, true)
}

// fit makes a key of as many of the columns as will do, or of all if exact. With an error it returns
// as much of the key as it had made.
func (q *Query) fit(source int, columns []dialect.IndexColumn, exact bool) (Key, error) {
	key := Key{Source: source}
	for _, c := range columns {
		ref := Ref{source, c.Name}
		column := q.sortedAs(source, c)
		err := q.admit(ref, column)
		if err == nil && q.spliced && len(key.Columns) > 0 {
			err = q.tames(ref)
		}
		if err != nil && (exact || len(key.Columns) == 0) {
			return Key{}, err
		} else if err != nil {
			break
		}
		key.Columns = append(key.Columns, column)
	}
	if q.spliced && len(q.OrderBy) > 0 && !q.followSome(&key, exact) {
		if exact {
			return key, Refusal("ORDER BY does not start with the key; order by the key, or drop the ORDER BY")
		}
		return key, Refuse("ORDER BY %s follows no index of %s; add one, or drop the ORDER BY", q.orderNames(), q.Sources[source].Alias.Name)
	}
	first := key.Columns[0].Name
	key.index = q.bestIndex(&key)
	key.Indexed = key.index != nil
	key.Sorts = key.Indexed && key.index.OneWay && key.backwards()
	key.Filtered = len(q.filtersOn(Ref{source, first})) > 0 && key.Columns[0].Sorting.Collation == ""
	if key.Unique = q.unique(&key); !q.spliced {
		return key, nil
	}
	return key, q.tames(Ref{source, first})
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
	case column.Denied:
		return Refuse("the session may not read %s; grant that, or name other columns in Options.Key", ref.Name)
	}
	return q.admitRows(ref, column)
}

// admitRows checks that no row of the block is made from rows with several values of the column.
func (q *Query) admitRows(ref Ref, column KeyColumn) error {
	switch {
	case q.picks() && !slices.ContainsFunc(q.Windows[0].PartitionBy, func(t sqltext.Term) bool { return q.term(t, false) == ref }):
		return Refuse("DISTINCT ON does not contain the key column %s, so its rows could span chunks; start it with an indexed column", ref.Name)
	case q.windowsAcross(ref):
		return Refuse("a PARTITION BY does not contain the key column %s, so a window could span chunks; partition every window by an indexed column", ref.Name)
	case column.Sorting.Collation != "" && q.summarises():
		return Refuse("the index on %s has another collation than the column, so a group could span chunks; name a grouped column in Options.Key", ref.Name)
	case column.Form.Blurs && q.summarises():
		return Refuse("a group of %s could span chunks when clocks go back; set the session's time zone to UTC", ref.Name)
	case q.GroupsAcross(ref):
		return Refuse("GROUP BY does not contain the key column %s, so a group could span chunks; group by the first column of an index too, or name a grouped column in Options.Key", ref.Name)
	case q.Distinct && !slices.Contains(q.outputs, ref):
		return Refuse("DISTINCT does not contain the key column %s, so equal rows could span chunks; select the first column of an index too, or name a selected column in Options.Key", ref.Name)
	}
	return nil
}

// picks reports whether the block has a DISTINCT ON.
func (q *Query) picks() bool { return len(q.Windows) > 0 && q.Windows[0].Picks }

func (q *Query) windowsAcross(ref Ref) bool {
	return slices.ContainsFunc(q.Windows, func(w sqltext.Window) bool {
		return !slices.ContainsFunc(w.PartitionBy, func(t sqltext.Term) bool {
			// Some databases let a window name a column of the result, so both readings must agree.
			return (w.Picks || q.resolve(t.Column) == ref) && q.term(t, !w.Picks) == ref
		})
	})
}

// GroupsAcross reports whether a group or a window may hold rows with several values of a column.
func (q *Query) GroupsAcross(ref Ref) bool {
	return q.windowsAcross(ref) || len(q.GroupBy) > 0 && !slices.ContainsFunc(q.GroupBy, func(t sqltext.Term) bool { return q.term(t, true) == ref })
}

// followSome is follow for as many of the key's first columns as will do, or for all if exact.
func (q *Query) followSome(key *Key, exact bool) bool {
	for n := len(key.Columns); n > 0 && (!exact || n == len(key.Columns)); n-- {
		if shorter := (Key{Source: key.Source, Columns: slices.Clone(key.Columns[:n])}); q.follow(&shorter, exact) {
			*key = shorter
			return true
		}
	}
	return false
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
		if column.Sorting.Collation != "" && term.Collation == column.Sorting.Collation {
			term.Column = term.Collated
		} else if column.Sorting.Collation != "" {
			return false
		}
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
		nullsLast := term.NullsLast || !term.NullsFirst && q.grammar.NullsLast != term.Desc
		if !column.NotNull && nullsLast != column.nullsLast() {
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

// repeatsKeys reports whether rows may share a key for a cause other than the query's sources.
func (q *Query) repeatsKeys() bool {
	return q.Partial || q.Expands || q.frame != nil || slices.ContainsFunc(q.Qualified, q.mayCall)
}

// unique wants proof. Any join may repeat a row, and a unique index allows many NULLs.
func (q *Query) unique(key *Key) bool {
	if q.repeatsKeys() {
		return false
	}
	column := func(name string) int { return slices.Index(key.Names(), name) }
	// A key that tells the rows of its table apart also fixes the other grouped columns of that table.
	fixesRow := !q.Tables[key.Source].Inherited && q.identifies(key.Source, func(name string) bool { return column(name) >= 0 })
	if len(q.GroupBy) > 0 && !q.Distinct && !slices.ContainsFunc(q.GroupBy, func(t sqltext.Term) bool {
		ref := q.term(t, true)
		return ref == Ref{} || ref.Source != key.Source || column(ref.Name) < 0 && !fixesRow
	}) {
		return true
	}
	return q.covers(key, false)
}

// uniqueButForNulls reports whether chunks come in the order of the key, and rows share one only if it has a NULL.
func (q *Query) uniqueButForNulls(key *Key) bool {
	return !key.ownOrder && !q.summarises() && len(q.Sources) == 1 && !q.Tables[key.Source].Inherited &&
		!q.repeatsKeys() && q.covers(key, true)
}

// covers reports whether the key has all the columns of a unique index, of a table whose rows come
// once each. Only a LIMIT makes that worth proving of a join, whose chunks would have to be sorted.
func (q *Query) covers(key *Key, nullable bool) bool {
	once := len(q.Sources) == 1 || q.Limited() && q.joinsToOne(key.Source)
	return once && slices.ContainsFunc(q.Tables[key.Source].Indexes, func(index dialect.Index) bool {
		return index.Unique && !slices.ContainsFunc(index.Columns, func(c dialect.IndexColumn) bool {
			return !slices.ContainsFunc(key.Columns, func(k KeyColumn) bool {
				return k.Name == c.Name && k.Sorting.Collation == c.Collation && (nullable || k.NotNull || q.filledIn(Ref{key.Source, k.Name}))
			})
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
