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
	// Caveats say how a row could still be missed.
	Caveats []string
}

// locateMark finds the watermark among the query's tables, and offers it as the start of a key.
func (p *planner) locateMark(ctx context.Context) error {
	m := *p.req.Window
	ref, err := p.findColumn(ctx, "Watermark.Column", m.Name, -1)
	if err != nil {
		return err
	}
	column := p.query.Column(ref)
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
	if m.Caveats, err = p.inspectFeed(ctx, ref); err != nil {
		return err
	}
	m.Stamp, m.Ref, m.Column, p.plan.Window = stored, ref, column, &m
	preferMark(p.query.Tables[ref.Source], ref.Name)
	return nil
}

// inspectFeed refuses a mark that a cached sequence feeds, and returns what it can only warn of.
// A mark that cannot be followed to a table may come from any column of any.
func (p *planner) inspectFeed(ctx context.Context, mark rewrite.Ref) (caveats []string, err error) {
	if p.req.Spec.Marks.Feed == nil {
		return nil, nil
	}
	origins := p.query.Origins(mark)
	if origins == nil {
		for _, table := range p.plan.Statement.Tables {
			origins = append(origins, rewrite.Origin{Table: table})
		}
	}
	const cure = ", whose CACHE hands out values out of order; ALTER SEQUENCE it to CACHE 1"
	for _, origin := range origins {
		feed, err := p.req.Spec.Marks.Feed(ctx, p.db, origin.Table, origin.Column)
		switch {
		case err != nil:
			return nil, err
		case feed.CachedSequence != "" && origin.Column != "":
			return nil, fault.Misuse("Watermark.Column %s is fed by the sequence %s"+cure, mark.Name, feed.CachedSequence)
		case feed.CachedSequence != "" && p.query.Column(mark).Tick == 0:
			caveats = append(caveats, "rows will be missed if the watermark comes from the sequence "+feed.CachedSequence+cure)
		}
		if feed.Copy != "" {
			caveats = append(caveats, "the transactions that wrote the rows of "+feed.Copy+" cannot be waited for, so a row is missed if it takes longer than the lag to appear")
		}
	}
	return caveats, nil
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
	unfit := func(c dialect.IndexColumn) bool {
		return table.Column(c.Name).Denied || table.Column(c.Name).Form == nil
	}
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
