package rewrite

import (
	"slices"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// trace describes a source by the query behind it. A view keeps the columns that the catalog gives
// it; a CTE or derived table gets those that come unchanged from a table.
func (q *Query) trace(source int, in *inner, renamed []sqltext.Ident) {
	table := *q.Tables[source]
	table.Columns, in.exposes = slices.Clone(table.Columns), map[string][]Ref{}
	q.Tables[source], q.inners[source] = &table, in
	if in.names = in.columnNames(&table, renamed); in.names == nil {
		return
	}
	for place, name := range in.names {
		if name == "" || q.grammar.Find(in.names, name) != place {
			continue
		}
		if origins, column, ok := in.origins(place, &table); ok {
			column.Name, in.exposes[name] = name, origins
			if own := table.Column(name); own != nil {
				own.NotNull, own.Scattered, own.Serial = column.NotNull, column.Scattered, column.Serial
			} else {
				table.Columns = append(table.Columns, column)
			}
		}
	}
	for _, arm := range in.arms {
		if largest := arm.drivers(); len(largest) > 0 {
			table.Rows += arm.Tables[largest[0]].Rows
		}
	}
	// People count on the order of such a source, though SQL does not promise it.
	if len(q.OrderBy) == 0 && !q.Partial && slices.ContainsFunc(in.arms, func(arm *Query) bool { return len(arm.OrderBy) > 0 && !arm.picks() }) {
		in.refusal = "there is an ORDER BY that chunks would not keep; move it to the outer query"
		return
	}
	table.Indexes = in.indexes()
}

// columnNames returns the names that the source gives the columns of its query, or nil.
func (in *inner) columnNames(view *dialect.Table, renamed []sqltext.Ident) (names []string) {
	if len(in.arms) == 0 {
		return nil
	}
	first := in.arms[0]
	if slices.ContainsFunc(in.arms, func(arm *Query) bool { return len(arm.outputs) != len(first.outputs) }) {
		return nil
	}
	if in.view {
		if names = view.ColumnNames(); len(names) != len(first.outputs) {
			return nil
		}
		return names
	}
	for place, column := range first.columns {
		if place < len(renamed) {
			column.Name = renamed[place].Name
		}
		names = append(names, column.Name)
	}
	return names
}

// origins returns what a column is in each arm, if it is a table's column of one type in all of them.
func (in *inner) origins(place int, view *dialect.Table) (origins []Ref, column dialect.Column, ok bool) {
	for i, arm := range in.arms {
		ref := arm.outputs[place]
		if ref == (Ref{}) {
			return nil, column, false
		}
		origin := *arm.Tables[ref.Source].Column(ref.Name)
		// A temporary table may lose the order of a list's members, or one of two equal local times.
		if origin.Form == nil || origin.Form.Blurs || origin.Form.Listed && len(in.arms) > 1 {
			return nil, column, false
		}
		if i == 0 {
			column = origin
		}
		if origin.Form.Name != column.Form.Name || origin.Type != column.Type && !in.view {
			return nil, column, false
		}
		column.NotNull = column.NotNull && arm.Column(ref).NotNull && arm.Drives(ref.Source) && in.proves()
		origins = append(origins, ref)
	}
	if in.view {
		own := view.Columns[place].Form
		return origins, column, own != nil && own.Name == column.Form.Name
	}
	return origins, column, true
}

// proves reports whether the constraints of the tables behind it can be relied on.
func (in *inner) proves() bool {
	return !in.view || len(in.arms) > 0 && !in.arms[0].grammar.ViewsNameAsOwner
}

// indexes returns the keys of its query, as far as the source shows their columns, the best first.
// Every arm of a UNION ALL must have one on the same first column.
func (in *inner) indexes() []dialect.Index {
	indexes := in.armIndexes(0)
	for arm := 1; arm < len(in.arms); arm++ {
		others := in.armIndexes(arm)
		indexes = slices.DeleteFunc(indexes, func(index dialect.Index) bool {
			return !slices.ContainsFunc(others, func(other dialect.Index) bool { return other.Columns[0] == index.Columns[0] })
		})
		for i := range indexes {
			indexes[i] = dialect.Index{Columns: indexes[i].Columns[:1]}
		}
	}
	return indexes
}

func (in *inner) armIndexes(place int) (indexes []dialect.Index) {
	arm := in.arms[place]
	for _, source := range arm.drivers() {
		for _, index := range arm.Tables[source].Indexes {
			key, shown := Key{Source: source}, dialect.Index{OneWay: index.OneWay}
			for _, c := range index.Columns {
				ref := Ref{source, c.Name}
				name := in.nameOf(place, ref)
				if name == "" || c.Collation != "" || !arm.partitionedBy(ref) {
					break
				}
				key.Columns = append(key.Columns, arm.sortedAs(source, c))
				c.Name = name
				shown.Columns = append(shown.Columns, c)
			}
			if len(shown.Columns) > 0 {
				shown.Unique = arm.unique(&key) && in.proves()
				indexes = append(indexes, shown)
			}
		}
	}
	return indexes
}

// nameOf returns the source's name for a column of an arm, or "".
func (in *inner) nameOf(arm int, ref Ref) string {
	for _, name := range in.names {
		if origins := in.exposes[name]; origins != nil && origins[arm] == ref {
			return name
		}
	}
	return ""
}

// keyless says why a view, CTE or derived table offers no key.
func (q *Query) keyless(source int) error {
	const otherwise = "name its key in Options.Key"
	name, in := q.Sources[source].Alias.Name, q.inners[source]
	switch {
	case in == nil:
		return Refuse("the columns of %s cannot be followed to a table; %s", name, otherwise)
	case in.refusal != "":
		return Refuse("in %s, %s", name, in.refusal)
	case in.names == nil:
		return Refuse("a * in %s hides which table its columns come from; list them there, or %s", name, otherwise)
	}
	for _, arm := range in.arms {
		if _, err := arm.Keys(-1); err != nil {
			return Refuse("in %s, %v", name, err)
		}
	}
	if len(in.arms) > 1 {
		return Refuse("no column of %s starts an index, and has one type, in every SELECT of its UNION ALL; select such a one there, or %s", name, otherwise)
	}
	return Refuse("%s shows no column that starts an index of its tables; select one there, or %s", name, otherwise)
}

// findBehind returns the scan that finds bounds more cheaply than s would: that of the block behind a view,
// CTE or derived table.
func (s *Scan) findBehind() *Scan {
	in := s.query.inners[s.Source]
	if in == nil || !in.proves() || len(in.arms) != 1 || !s.Indexed {
		return nil
	}
	block := in.arms[0]
	// The filters on the key here say more than those inside, if the server can carry them there.
	if len(s.bounds) > 0 && !block.summarises() {
		return nil
	}
	var key Key
	for i, column := range s.Columns {
		origins := in.exposes[column.Name]
		if origins == nil || i > 0 && origins[0].Source != key.Source || !block.Drives(origins[0].Source) {
			return nil
		}
		// A view's owner may see rows and columns of its tables that the caller does not.
		if table := block.Tables[origins[0].Source]; block.inView() && (table.Guarded || table.Private || block.Column(origins[0]).Denied) {
			return nil
		}
		key.Source = origins[0].Source
		key.Columns = append(key.Columns, block.sortedAs(key.Source, dialect.IndexColumn{Name: origins[0].Name, Desc: column.Desc, Sorting: column.Sorting}))
	}
	key.index = block.bestIndex(&key)
	key.Indexed = key.index != nil
	// A CTE would need the WITH of an outer block, and a view within a view may not be the caller's to read.
	if walker := block.Scan(key, Window{}); walker.behind != nil || block.stored(key.Source) || !block.inView() && block.Sources[key.Source].Table != nil {
		return walker
	}
	return nil
}
