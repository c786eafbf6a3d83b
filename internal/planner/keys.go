package planner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/rewrite"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// keys returns the keys to choose from: the checkpoint's, else that of Options.Key, else the catalog's.
func (p *planner) keys(ctx context.Context) ([]rewrite.Key, error) {
	if p.req.Window != nil {
		if err := p.locateMark(ctx); err != nil {
			return nil, err
		}
	}
	named, err := p.namedColumns(ctx)
	if err != nil {
		return nil, err
	}
	var key rewrite.Key
	switch {
	case p.req.From != nil:
		key, err = p.storedKey(ctx, named)
	case len(named) > 0:
		key, err = p.query.NamedKey(named[0].Source, refNames(named))
	case p.plan.Window != nil:
		return p.query.Keys(p.plan.Window.Ref.Source)
	default:
		return p.query.Keys(-1)
	}
	if err != nil {
		return nil, err
	}
	return []rewrite.Key{key}, nil
}

func refNames(refs []rewrite.Ref) []string {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.Name
	}
	return names
}

// namedColumns finds the columns of Options.Key, which must be of one source.
func (p *planner) namedColumns(ctx context.Context) ([]rewrite.Ref, error) {
	var refs []rewrite.Ref
	for _, name := range p.req.Key {
		prefer := -1
		if len(refs) > 0 {
			prefer = refs[0].Source
		}
		ref, err := p.findColumn(ctx, "Options.Key", name, prefer)
		switch {
		case err != nil && p.req.Sizes != nil && !p.req.MustSplit:
			// A Connector's options meet queries on every table.
			return nil, rewrite.Refuse("the query's tables lack %s of Options.Key", name)
		case err != nil:
			return nil, err
		case slices.Contains(refs, ref):
			return nil, fault.Misuse("Options.Key names %s twice", name)
		case prefer >= 0 && ref.Source != prefer:
			return nil, fault.Misuse("Options.Key names columns of two tables; use those of one")
		}
		refs = append(refs, ref)
	}
	return refs, nil
}

// findColumn resolves a column that an option names, as it is spelt in the catalog or in SQL.
// Of several sources that have it, the preferred one wins, and then one that can drive the query.
func (p *planner) findColumn(ctx context.Context, option, text string, prefer int) (rewrite.Ref, error) {
	readings := []sqltext.Name{{{Name: text}}}
	if table, column, ok := strings.Cut(text, "."); ok {
		readings = append(readings, sqltext.Name{{Name: table}, {Name: column}})
	}
	if parsed, err := sqltext.ParseName(text, p.req.Spec.Syntax); err == nil {
		readings = append(readings, parsed)
	}
	sources := make([]int, len(p.query.Sources))
	for i := range sources {
		sources[i] = i
	}
	rank := func(source int) int {
		return slices.Index([]bool{source == prefer, p.query.Drives(source), true}, true)
	}
	slices.SortStableFunc(sources, func(a, b int) int { return rank(a) - rank(b) })

	for _, source := range sources {
		for _, name := range readings {
			if len(name) > 1 && p.query.Source(name[len(name)-2].Name) != source {
				continue
			}
			if ref, err := p.columnOf(ctx, source, name.Last().Name); err != nil || ref != (rewrite.Ref{}) {
				return ref, err
			}
		}
	}
	return rewrite.Ref{}, fault.Misuse("%s names the column %q, which no table of the query has", option, text)
}

// columnOf returns a column of a source, or the zero Ref. A CTE or derived table has to be asked.
func (p *planner) columnOf(ctx context.Context, source int, name string) (rewrite.Ref, error) {
	if ref := p.query.In(source, name); ref != (rewrite.Ref{}) || p.query.Sources[source].Table != nil {
		return ref, nil
	}
	if p.query.Sources[source].Ref.Empty() || p.query.Sources[source].Lateral {
		return rewrite.Ref{}, rewrite.Refusal("a derived table that is lateral or has no name cannot hold the key; name it, or qualify the key")
	}
	ref := rewrite.Ref{Source: source, Name: name}
	var column dialect.Column
	err := p.db.Attempt(ctx, func() (err error) {
		column, err = p.req.Spec.Catalog.DescribeColumn(ctx, p.db, p.query.Probe(ref))
		return err
	})
	if err != nil {
		if p.req.Spec.IsTransient(err) {
			return rewrite.Ref{}, err
		}
		return rewrite.Ref{}, ctx.Err()
	}
	table := p.query.Tables[source]
	table.Columns = append(table.Columns, column)
	p.query.SetColumns(p.plan.Columns)
	return ref, nil
}

// storedKey rebuilds the key of a checkpoint, whose bounds mean nothing under another.
func (p *planner) storedKey(ctx context.Context, named []rewrite.Ref) (rewrite.Key, error) {
	stored := p.req.From.Key
	if stored == nil || stored.Source >= len(p.query.Sources) {
		return rewrite.Key{}, fmt.Errorf("%w: its key is of no table of the query", fault.ErrCheckpointInvalid)
	}
	var refs []rewrite.Ref
	var columns []dialect.IndexColumn
	declared := stored.Columns
	if stored.Numbered && len(declared) > 1 {
		declared = declared[:len(declared)-1]
	}
	for _, c := range declared {
		ref, err := p.columnOf(ctx, stored.Source, c.Name)
		if err != nil {
			return rewrite.Key{}, err
		} else if ref == (rewrite.Ref{}) {
			return rewrite.Key{}, fault.Mismatch("the key differs: the column %s is gone", c.Name)
		}
		sorting := dialect.Sorting{Collation: c.Collate, OtherNulls: c.OtherNulls}
		refs, columns = append(refs, ref), append(columns, dialect.IndexColumn{Name: ref.Name, Desc: c.Desc, Sorting: sorting})
	}
	if len(named) > 0 && !slices.Equal(named, refs) {
		return rewrite.Key{}, fault.Mismatch("the key differs: the checkpoint has %v, and Options.Key is %v", refNames(refs), refNames(named))
	}
	key, err := p.query.ExactKey(stored.Source, columns)
	if err != nil {
		return key, err
	}
	if stored.Numbered {
		key = p.query.Number(key)
	}
	if stored.Unique && !key.Unique {
		return key, fault.Mismatch("the key differs: %v is no longer proven unique", key.Names())
	}
	key.Unique = stored.Unique
	if !slices.Equal(storeKey(key).Columns, stored.Columns) {
		return key, fault.Mismatch("the key differs: a type or collation of %v has changed", key.Names())
	}
	return key, nil
}

func storeKey(key rewrite.Key) *checkpoint.Key {
	stored := &checkpoint.Key{Source: key.Source, Unique: key.Unique, Numbered: key.Numbered}
	for _, c := range key.Columns {
		stored.Columns = append(stored.Columns, checkpoint.Column{
			Name: c.Name, Form: c.Form.Name, Desc: c.Desc, Collate: c.Sorting.Collation, OtherNulls: c.Sorting.OtherNulls,
		})
	}
	return stored
}
