package rewrite

import (
	"cmp"
	"slices"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// drivers returns the sources from which a key can come. One that is clearly the largest goes first.
func (q *Query) drivers() (sources []int) {
	const clearly = 1.5
	for i := range q.Sources {
		switch {
		case !q.Drives(i):
		case len(sources) > 0 && q.Tables[i].Rows > clearly*q.Tables[sources[0]].Rows:
			sources = slices.Insert(sources, 0, i)
		default:
			sources = append(sources, i)
		}
	}
	return sources
}

// Keys returns the keys that the indexes of one source offer, the best first. That is the preferred
// source if it has any, and otherwise the largest that has. prefer may be -1.
func (q *Query) Keys(prefer int) ([]Key, error) {
	sources := q.drivers()
	if i := slices.Index(sources, prefer); i > 0 {
		sources = slices.Insert(slices.Delete(sources, i, i+1), 0, prefer)
	}
	var refusal error
	for _, source := range sources {
		keys, err := q.keysOf(source)
		if len(keys) > 0 {
			return keys, nil
		}
		refusal = cmp.Or(refusal, err)
	}
	switch {
	case refusal != nil:
		return nil, refusal
	case !slices.ContainsFunc(q.Sources, func(s sqltext.Source) bool { return !s.Lateral }):
		return nil, Refusal("the query reads no table; only SELECT ... FROM a table is split")
	}
	return nil, Refusal("every table is on the optional side of a join; use an inner or left join")
}

func (q *Query) keysOf(source int) ([]Key, error) {
	var unique, others, ownSorting []Key
	var refusal error
	nearest := -1
	for _, index := range q.Tables[source].Indexes {
		switch key, err := q.keyOn(source, index); {
		case err != nil:
			// What stopped the index that came nearest is the cause that decided.
			if near := key.progress(); near > nearest {
				refusal, nearest = err, near
			}
		case key.Unique:
			unique = append(unique, key)
		case key.Columns[0].Sorting != dialect.Sorting{}:
			ownSorting = append(ownSorting, key)
		default:
			others = append(others, key)
		}
	}
	switch {
	case refusal != nil:
	case q.stored(source):
		refusal = Refuse("%s has no index to follow; add one, or name columns in Options.Key", q.Sources[source].Alias.Name)
	default:
		refusal = q.keyless(source)
	}
	return slices.Concat(unique, others, ownSorting), refusal
}

// progress ranks a key that was refused: for its first column, for its order, or after both.
func (k *Key) progress() int {
	switch {
	case len(k.Columns) == 0:
		return 0
	case !k.Indexed:
		return 1
	}
	return 2
}

// keyOn returns the best key that starts as an index does.
func (q *Query) keyOn(source int, index dialect.Index) (Key, error) {
	key, err := q.fit(source, index.Columns, false)
	if err != nil {
		return key, err
	}
	// Over a heap, a range of ties would be read through the primary key, and pass over all other rows.
	breakTies := !q.grammar.Heap || len(q.OrderBy) > 0 || q.Limited()
	if key = q.Number(key); breakTies && !key.Unique && index.Whole && len(key.Columns) == len(index.Columns) {
		if tied, err := q.fit(source, q.withPrimaryKey(source, index), false); err == nil && tied.Unique {
			key = tied
		}
	}
	// If the join is by a unique key of another table, that alone tells how its rows are spread.
	if !key.Unique && len(key.Columns) > 1 && len(q.OrderBy) == 0 && !q.Partial && q.meetsOne(Ref{source, key.Columns[0].Name}) {
		key.Columns = key.Columns[:1]
	}
	return key, q.admitPage(&key)
}

// withPrimaryKey returns the columns of an index, and then the primary key to break their ties.
func (q *Query) withPrimaryKey(source int, index dialect.Index) []dialect.IndexColumn {
	columns, table := slices.Clip(index.Columns), q.Tables[source]
	for _, name := range table.PrimaryKey {
		if table.Column(name) != nil && !slices.ContainsFunc(columns, func(c dialect.IndexColumn) bool { return c.Name == name }) {
			columns = append(columns, dialect.IndexColumn{Name: name, Desc: index.Columns[len(index.Columns)-1].Desc})
		}
	}
	return columns
}

// Untied returns the key without the columns that only break the ties of its index, where a LIMIT
// does not need them. Chunks then come in the index's own order.
func (q *Query) Untied(key Key) Key {
	if !key.Indexed || q.Limited() || key.shares(*key.index) != len(key.index.Columns) || len(key.Columns) == len(key.index.Columns) {
		return key
	} else if untied, err := q.fit(key.Source, key.index.Columns, false); err == nil {
		return untied
	}
	return key
}

// meetsOne reports whether a join equates the column with one that is unique in its table.
func (q *Query) meetsOne(ref Ref) bool {
	return slices.ContainsFunc(q.pairs(), func(p pair) bool {
		if p.b == ref {
			p.a, p.b = p.b, p.a
		}
		return p.a == ref && q.identifies(p.b.Source, func(name string) bool { return name == p.b.Name })
	})
}
