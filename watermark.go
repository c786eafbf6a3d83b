package splitsql

import (
	"context"
	"database/sql/driver"
	"slices"
	"time"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rewrite"
)

// markWindow is a watermark, and the window of it that a request reads.
type markWindow struct {
	Watermark
	storedFollow
	// checking is true while the planner only checks the query, before there is a window.
	checking bool

	// locate sets these.
	query  *rewrite.Query
	ref    rewrite.Ref
	column rewrite.KeyColumn
}

// locate finds the column among the planner's tables, and offers it as the start of a key.
func (m *markWindow) locate(ctx context.Context, p *planner) error {
	ref, err := p.findColumn(ctx, "Watermark.Column", m.Column, -1)
	if err != nil {
		return err
	}
	column, source := p.query.Column(ref), p.query.Sources[ref.Source]
	switch {
	case column.Form == nil:
		return misuse("Watermark.Column %s has the type %s, whose values are not proven to come back unchanged", ref.Name, column.Type)
	case !p.query.Drives(ref.Source):
		return misuse("Watermark.Column %s is on the optional side of a join; use a column of the other side", ref.Name)
	case p.query.GroupsAcross(ref):
		return rewrite.Refuse("GROUP BY does not contain the watermark %s, so a group could span windows; group by it too, or add up after reading", ref.Name)
	}
	stored := storedColumn{Name: ref.Name, Form: column.Form.Name}
	if was := m.Stamp; was != (storedColumn{}) && was != stored {
		return mismatch("the key differs: the checkpoint follows %s (%s), and Watermark.Column is %s (%s)", was.Name, was.Form, stored.Name, stored.Form)
	}
	if find := p.Spec.Marks.CachedSequence; find != nil && source.Table != nil {
		if name, err := find(ctx, p.anchor, source.Table, ref.Name); err != nil {
			return err
		} else if name != "" {
			return misuse("Watermark.Column %s is fed by the sequence %s, whose CACHE hands out values out of order; ALTER SEQUENCE it to CACHE 1", ref.Name, name)
		}
	}
	m.Stamp, m.query, m.ref, m.column = stored, p.query, ref, column
	preferMark(p.query.Tables[ref.Source], ref.Name)
	return nil
}

// preferMark puts first a key that starts with the mark, so that a window costs only its own rows.
// It ends in a unique index if there is one, so that a resume can continue from any row. A mark
// without an index comes last, for a table that has no other key.
func preferMark(table *dialect.Table, mark string) {
	key := dialect.Index{Columns: []dialect.IndexColumn{{Name: mark}}}
	if !slices.ContainsFunc(table.Indexes, func(index dialect.Index) bool { return index.Columns[0].Name == mark }) {
		table.Indexes = append(table.Indexes, key)
		return
	}
	if i := slices.IndexFunc(table.Indexes, func(index dialect.Index) bool { return index.Unique }); i >= 0 {
		if unique := table.Indexes[i].Columns; unique[0].Name == mark {
			key.Columns = unique
		} else {
			key.Columns = append(key.Columns, slices.DeleteFunc(slices.Clone(unique), func(c dialect.IndexColumn) bool { return c.Name == mark })...)
		}
	}
	table.Indexes = slices.Insert(table.Indexes, 0, key)
}

// wantsNulls reports whether the window includes the rows that have no mark.
func (m *markWindow) wantsNulls() bool { return !m.Started && m.After == nil && !m.column.NotNull }

// above selects the rows that no window has covered.
func (m *markWindow) above() dialect.SQL {
	switch {
	case m.Low != nil:
		return m.column.Form.Condition(m.column.SQL, ">", m.Low[0])
	case m.After != nil:
		return dialect.Compare(m.column.SQL, ">", dialect.Bind(m.After))
	}
	return nil
}

// window returns the condition on the rows of the window. A nil markWindow has none.
func (m *markWindow) window() rewrite.Window {
	if m == nil {
		return rewrite.Window{}
	}
	var arms []dialect.SQL
	if m.High != nil && !m.checking {
		arms = append(arms, dialect.And(m.above(), m.column.Form.Condition(m.column.SQL, "<=", m.High[0])))
	}
	if m.wantsNulls() && !m.checking {
		arms = append(arms, dialect.Text(m.column.SQL+" IS NULL"))
	}
	return rewrite.Window{Column: m.ref, Condition: dialect.Or(arms...)}
}

// shownValue returns v for Checkpoint.Watermark, in a type that the stored format keeps.
func shownValue(v any) tuple {
	plain, err := driver.DefaultParameterConverter.ConvertValue(v)
	if err != nil || plain == nil {
		return nil
	}
	switch value := plain.(type) {
	case []byte:
		plain = string(value)
	case time.Time:
		plain = value.Round(0).UTC()
	}
	return tuple{plain}
}
