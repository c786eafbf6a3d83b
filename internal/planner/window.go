package planner

import (
	"context"
	"slices"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/rewrite"
)

// Window is a watermark, and the range of it that a request reads.
type Window struct {
	// Name is the column as the caller gave it, and After the value to start above, or nil.
	Name  string
	After any
	checkpoint.Follow
	// Checking is true to only check the query, before there is a range.
	Checking bool

	// The planner finds these.
	Ref    rewrite.Ref
	Column rewrite.KeyColumn
}

// locateMark finds the watermark among the query's tables, and offers it as the start of a key.
func (p *planner) locateMark(ctx context.Context) error {
	m := *p.req.Window
	ref, err := p.findColumn(ctx, "Watermark.Column", m.Name, -1)
	if err != nil {
		return err
	}
	column, source := p.query.Column(ref), p.query.Sources[ref.Source]
	switch {
	case column.Form == nil:
		return fault.Misuse("Watermark.Column %s has the type %s, whose values are not proven to come back unchanged", ref.Name, column.Type)
	case !p.query.Drives(ref.Source):
		return fault.Misuse("Watermark.Column %s is on the optional side of a join; use a column of the other side", ref.Name)
	case p.query.GroupsAcross(ref):
		return rewrite.Refuse("GROUP BY does not contain the watermark %s, so a group could span windows; group by it too, or add up after reading", ref.Name)
	}
	stored := checkpoint.Column{Name: ref.Name, Form: column.Form.Name}
	if was := m.Stamp; was != (checkpoint.Column{}) && was != stored {
		return fault.Mismatch("the key differs: the checkpoint follows %s (%s), and Watermark.Column is %s (%s)", was.Name, was.Form, stored.Name, stored.Form)
	}
	if find := p.req.Spec.Marks.CachedSequence; find != nil && source.Table != nil {
		if name, err := find(ctx, p.db, source.Table, ref.Name); err != nil {
			return err
		} else if name != "" {
			return fault.Misuse("Watermark.Column %s is fed by the sequence %s, whose CACHE hands out values out of order; ALTER SEQUENCE it to CACHE 1", ref.Name, name)
		}
	}
	m.Stamp, m.Ref, m.Column, p.plan.Window = stored, ref, column, &m
	preferMark(p.query.Tables[ref.Source], ref.Name)
	return nil
}

// preferMark puts first a key that starts with the mark, so that a window costs only its own rows.
// It ends in a unique index if one can be read, so that a resume can continue from any row. A mark
// without an index comes last, for a table that has no other key.
func preferMark(table *dialect.Table, mark string) {
	key := dialect.Index{Columns: []dialect.IndexColumn{{Name: mark}}}
	if !slices.ContainsFunc(table.Indexes, func(index dialect.Index) bool { return index.Columns[0].Name == mark }) {
		table.Indexes = append(table.Indexes, key)
		return
	}
	unfit := func(c dialect.IndexColumn) bool { return table.Column(c.Name).Denied || table.Column(c.Name).Form == nil }
	if i := slices.IndexFunc(table.Indexes, func(index dialect.Index) bool { return index.Unique && !slices.ContainsFunc(index.Columns, unfit) }); i >= 0 {
		if unique := table.Indexes[i].Columns; unique[0].Name == mark {
			key.Columns = unique
		} else {
			key.Columns = append(key.Columns, slices.DeleteFunc(slices.Clone(unique), func(c dialect.IndexColumn) bool { return c.Name == mark })...)
		}
	}
	table.Indexes = slices.Insert(table.Indexes, 0, key)
}

// WantsNulls reports whether the window includes the rows that have no mark.
func (m *Window) WantsNulls() bool { return !m.Started && m.After == nil && !m.Column.NotNull }

// Above selects the rows that no window has covered.
func (m *Window) Above() dialect.SQL {
	switch {
	case m.Low != nil:
		return m.Column.Form.Condition(m.Column.SQL, ">", m.Low[0])
	case m.After != nil:
		return dialect.Compare(m.Column.SQL, ">", dialect.Bind(m.After))
	}
	return nil
}

// rows returns the condition on the rows of the window. A nil Window has none.
func (m *Window) rows() rewrite.Window {
	if m == nil {
		return rewrite.Window{}
	}
	var arms []dialect.SQL
	if m.High != nil && !m.Checking {
		arms = append(arms, dialect.And(m.Above(), m.Column.Form.Condition(m.Column.SQL, "<=", m.High[0])))
	}
	if m.WantsNulls() && !m.Checking {
		arms = append(arms, dialect.Text(m.Column.SQL+" IS NULL"))
	}
	return rewrite.Window{Column: m.Ref, Condition: dialect.Or(arms...)}
}
