package rewrite

import (
	"cmp"
	"slices"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// Each SELECT of a statement, and of the views that it reads, is a Query. All are asked one question:
// which columns of which table partition its rows? A view, CTE or derived table then looks to the
// block round it like a table, whose indexes are the answers that show in its output.

// Relation is a table or view that a statement reads.
type Relation struct {
	Table *dialect.Table
	// Definition is nil for a table, and for a view that cannot be read.
	Definition *sqltext.Statement
	// Uses counts the places that name it, in the statement and in views.
	Uses int
}

// tree is what the blocks of one statement share.
type tree struct {
	root     *sqltext.Statement
	relation func(sqltext.Name) *Relation
	// traces is false if views, CTEs and derived tables are to stay opaque.
	traces bool
	// budget is how many more blocks may be read.
	budget int
	// open has the queries that are being read, to tell one that reads itself.
	open []site
}

// site is where a query lies.
type site struct {
	statement *sqltext.Statement
	span      sqltext.Span
}

// inner is the query behind a source.
type inner struct {
	// arms has its one block, or those of its UNION ALL.
	arms []*Query
	// exposes has, by the name that the source gives it, what a column is in each of arms.
	exposes map[string][]Ref
	// names lists the source's columns, with "" for one whose name is not certain. It is nil if even their number is not.
	names []string
	// view is true if it lies outside the text of the block that reads it, and shared if others read it too.
	view, shared bool
	// refusal says why it has no arms.
	refusal string
}

// Resolve ties the query's sources to what the catalog says of their tables. If traces, it follows
// the columns of views, CTEs and derived tables down to the tables behind them.
func (q *Query) Resolve(relation func(sqltext.Name) *Relation, traces bool) {
	const mostBlocks = 64
	q.tree = &tree{root: q.statement, relation: relation, traces: traces, budget: mostBlocks}
	q.edits = q.named().edits
	q.resolveSources()
}

// Traced reports whether the query's keys, or the order of its ties, may rest on Resolve's tracing.
func (q *Query) Traced() bool {
	for source := range q.Sources {
		if q.tree.traces && !q.stored(source) {
			return true
		}
	}
	return false
}

func (q *Query) resolveSources() {
	q.Tables, q.inners = make([]*dialect.Table, len(q.Sources)), make([]*inner, len(q.Sources))
	for i, source := range q.Sources {
		q.Tables[i] = &dialect.Table{}
		var relation *Relation
		if source.Table != nil {
			relation = q.tree.relation(source.Table)
		}
		if relation != nil {
			q.Tables[i] = relation.Table
		}
		switch {
		case !q.tree.traces, source.Lateral:
		case source.Inner != nil:
			q.trace(i, q.enter(q.statement, source.Inner.Span, &inner{shared: source.Inner.Shared}), source.Inner.Names)
		case relation != nil && relation.Definition != nil:
			definition := relation.Definition
			q.trace(i, q.enter(definition, definition.Body, &inner{view: true, shared: relation.Uses > 1}), nil)
		}
	}
}

// enter reads the query in a span of a statement into in.
func (q *Query) enter(statement *sqltext.Statement, span sqltext.Span, in *inner) *inner {
	tree, here := q.tree, site{statement, span}
	if slices.Contains(tree.open, here) {
		in.refusal = "the query is recursive; store its result in a table first"
		return in
	} else if tree.budget--; tree.budget < 0 {
		in.refusal = "the query has too many SELECTs to follow; use fewer"
		return in
	}
	tree.open = append(tree.open, here)
	defer func() { tree.open = tree.open[:len(tree.open)-1] }()
	switch block := statement.Block(span); {
	case block.Refusal != "":
		in.refusal = block.Refusal
	case block.Select != nil:
		in.arms = append(in.arms, q.child(statement, block.Select))
	default:
		for _, arm := range block.Arms {
			if q.enter(statement, arm, in); in.refusal != "" {
				in.arms = nil
				break
			}
		}
	}
	return in
}

// child returns a block of the query's own statement, or of a view's.
func (q *Query) child(statement *sqltext.Statement, block *sqltext.Select) *Query {
	c := &Query{Select: block, Compound: q.Compound, Views: q.Views, grammar: q.grammar, statement: statement, tree: q.tree}
	if statement == q.statement {
		c.args, c.params, c.edits = q.args, q.params, q.edits
	}
	for _, source := range c.Sources {
		c.aliases = append(c.aliases, source.Alias.Name)
	}
	c.resolveSources()
	c.expand()
	return c
}

// expand works out the columns of a block that is never run on its own. It leaves them nil if a star
// stands for columns that are not known.
func (q *Query) expand() {
	var columns []output
	for _, item := range q.Items {
		if !item.Star {
			name := cmp.Or(item.Alias.Name, item.Column.Last().Name)
			columns = append(columns, output{name, q.resolve(item.Column), item})
			continue
		}
		found := false
		for source := range q.Sources {
			if item.Column != nil && q.Source(item.Column.Last().Name) != source {
				continue
			}
			names := q.starOf(source)
			if found = true; names == nil || q.Merges && item.Column == nil {
				return
			}
			for _, name := range names {
				columns = append(columns, output{name: name, ref: q.exactly(source, name)})
			}
		}
		if !found {
			return
		}
	}
	q.setOutputs(columns)
}

// output is a column of a block.
type output struct {
	name string
	ref  Ref
	item sqltext.Item
}

func (q *Query) exactly(source int, name string) Ref {
	if q.Tables[source].Column(name) == nil {
		return Ref{}
	}
	return Ref{source, name}
}

// starOf returns the names that a star stands for in a source, or nil.
func (q *Query) starOf(source int) (names []string) {
	if q.Sources[source].Table == nil && q.inners[source] != nil {
		return q.inners[source].names
	} else if q.Sources[source].Table == nil {
		return nil
	}
	for _, column := range q.Tables[source].Columns {
		if !column.Hidden {
			names = append(names, column.Name)
		}
	}
	return names
}

// inView reports whether the block lies in the definition of a view.
func (q *Query) inView() bool { return q.statement != q.tree.root }

// summarises reports whether a row of the block is made of several of its sources' rows.
func (q *Query) summarises() bool { return q.Distinct || len(q.GroupBy) > 0 || len(q.Windows) > 0 }

// Flat reports whether the query comes down to one table and filters, through any views, CTEs and derived tables.
func (q *Query) Flat() bool {
	named := 0
	for _, statement := range q.statements() {
		for _, uses := range statement.TableUses {
			named += uses
		}
	}
	for block := q; len(block.Sources) == 1 && !block.summarises(); {
		in := block.inners[0]
		if in == nil || len(in.arms) != 1 {
			return block.stored(0) && named == len(q.Views)+1
		}
		block = in.arms[0]
	}
	return false
}

// step is a block on the way from a column down to its table, and what the column is there.
type step struct {
	block *Query
	ref   Ref
	// editable is true if the block's text is the statement's own, and is read in one place.
	editable bool
	// shared is true if the block, or one above it, is read in other places too.
	shared bool
}

// descend returns the blocks that a column comes through, in each arm, if it partitions their rows.
func (q *Query) descend(ref Ref) (steps []step) {
	var visit func(from step)
	visit = func(from step) {
		in := from.block.inners[from.ref.Source]
		if in == nil {
			return
		}
		for i, origin := range in.exposes[from.ref.Name] {
			if arm := in.arms[i]; arm.partitionedBy(origin) {
				next := step{arm, origin, from.editable && !in.view && !in.shared, from.shared || in.shared}
				steps = append(steps, next)
				visit(next)
			}
		}
	}
	visit(step{block: q, ref: ref, editable: true})
	return steps
}

// partitionedBy reports whether a range of the column selects whole rows of the block.
func (q *Query) partitionedBy(ref Ref) bool {
	return q.Drives(ref.Source) && !q.MayAggregate && q.admitRows(ref, q.Column(ref)) == nil
}

// alongside is descend for a column, and for those that joins at any depth equate with it.
func (q *Query) alongside(ref Ref) []step {
	steps := append([]step{{block: q, ref: ref}}, q.descend(ref)...)
	for i := 0; i < len(steps); i++ {
		from := steps[i]
		column := from.block.Column(from.ref)
		from.block.confined(from.ref, column, func(other Ref, p pair) {
			if p.link.Outer && p.link.Joined != other.Source || !q.matchesOnce(column, from.block.Column(other)) {
				return
			}
			for _, next := range from.block.descend(other) {
				if next.shared = next.shared || from.shared; !slices.Contains(steps, next) {
					steps = append(steps, next)
				}
			}
		})
	}
	return steps[1:]
}

// tames checks that every block whose windows depend on how ties fall is read by partition.
func (q *Query) tames(ref Ref) error {
	var steps []step
	for _, statement := range q.statements() {
		for _, start := range statement.Fickle {
			if steps == nil {
				steps = q.alongside(ref)
			}
			own := func(s step) bool { return s.block.statement == statement && s.block.Head.Start == start && !s.shared }
			if !slices.ContainsFunc(steps, own) && !q.framed(statement, start) {
				return Refuse("a window function or DISTINCT ON in a view, CTE or derived table depends on the order of rows, and is not partitioned by %s, "+
					"so chunks could see other values; partition it by an indexed column that it selects, and read it once", ref.Name)
			}
		}
	}
	return nil
}
