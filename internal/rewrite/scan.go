package rewrite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rowbuf"
)

// Scan makes the statements that read a query in ranges of a key. It is immutable.
type Scan struct {
	Key
	query *Query
	// list has the query's columns and then the hidden ones. places has each key column's place there.
	list   dialect.SQL
	places []int
	width  int
	// window restricts the rows beyond the query's own filter. bounds is all that restricts the key.
	window, bounds dialect.SQL
	// pivot is a column that a statement with LIMIT must not fix as it reads backwards, or -1.
	// outline is then as much of bounds as does not.
	pivot   int
	outline dialect.SQL
	// ties follows the key in ORDER BY.
	ties dialect.SQL
	// anyOrder drops the ORDER BY of a chunk.
	anyOrder bool
	sorting  dialect.Form
	inline   bool
	echoes   []echo
	// behind finds the bounds in its place, if it is not nil.
	behind *Scan
}

// Window is a further condition on one column.
type Window struct {
	Column    Ref
	Condition dialect.SQL
}

// Scan returns the scan of q by key, within a window that may be the zero one.
func (q *Query) Scan(key Key, window Window) *Scan {
	s := &Scan{Key: key, query: q, list: q.list(), width: len(q.columns), window: window.Condition, pivot: q.pivot(&key)}
	for i, column := range key.Columns {
		ref := Ref{key.Source, column.Name}
		if i == s.pivot {
			s.outline = dialect.And(s.bounds, q.notBeyond(ref, column))
		}
		bounds := []dialect.SQL{s.bounds}
		for _, filter := range q.filtersOn(ref) {
			bounds = append(bounds, dialect.Format("(%s)", q.text(filter.Span)))
		}
		s.bounds = dialect.And(bounds...)
		if ref == window.Column {
			s.bounds = dialect.And(s.bounds, window.Condition)
		}
		if column.Form.Prefix != "" || column.Form.Hint != "" {
			s.sorting = *column.Form
		}
	}
	if s.behind = s.findBehind(); !q.spliced {
		return s
	} else if key.Unique {
		s.selectKey()
	}
	s.echoes = q.echoes(Ref{key.Source, key.Columns[0].Name})
	s.inline = q.spelledByProtocol() && window.Condition.Inlines()
	return s
}

// selectKey adds hidden columns for those of the key that the result does not have as they are needed.
func (s *Scan) selectKey() {
	for _, column := range s.Columns {
		place := slices.Index(s.query.outputs, Ref{s.Source, column.Name})
		if place < 0 || column.Form.Select != nil {
			hidden := fmt.Sprintf("%s AS splitsql_key_%d", column.Form.Expression(column.SQL), len(s.places))
			s.list, place = dialect.Join(", ", s.list, dialect.Text(hidden)), s.width
			s.width++
		}
		s.places = append(s.places, place)
	}
}

// Width returns the number of columns in a chunk, with the hidden ones.
func (s *Scan) Width() int { return s.width }

// FitsParams reports whether the database takes the parameters of the longest statements, which are
// for bounds that differ in every column.
func (s *Scan) FitsParams() bool {
	after, through := slices.Repeat([]any{"100000"}, len(s.Columns)), slices.Repeat([]any{"200000"}, len(s.Columns))
	return !slices.ContainsFunc(append(s.Chunk(after, through, 1), s.Walk(after, through, 1)), func(statement dialect.Statement) bool {
		return len(statement.Args) > s.query.grammar.MaxParams
	})
}

// KeyOf returns the key of a row of a chunk. The key must be Unique, or the scan Marks.
func (s *Scan) KeyOf(batch *rowbuf.Batch, row int) ([]any, error) {
	values := make([]any, len(s.places))
	for i, place := range s.places {
		var err error
		if values[i], err = batch.Value(row, place); err != nil {
			return nil, err
		}
	}
	return s.Decode(values)
}

// Marks reports whether the key is not Unique, and yet MarkOf can tell how far a chunk has come.
func (s *Scan) Marks() bool { return !s.Unique && s.places != nil }

// MarkOf returns the key of the last of the first n rows that has no NULL in it, or nil. No other
// row has that key, so nothing up to it comes later.
func (s *Scan) MarkOf(batch *rowbuf.Batch, n int) ([]any, error) {
	for row := n - 1; row >= 0; row-- {
		if key, err := s.KeyOf(batch, row); err != nil || !slices.Contains(key, nil) {
			return key, err
		}
	}
	return nil, nil
}

// Decode turns a row of Walk or Last into a bound, in place.
func (s *Scan) Decode(values []any) ([]any, error) {
	for i, column := range s.Columns {
		var err error
		if values[i], err = column.Form.Value(values[i]); err != nil {
			return nil, fmt.Errorf("key column %s: %w", column.Name, err)
		}
	}
	if s.Numbered && !slices.Contains(values, nil) {
		return values[:len(values)-1], nil
	}
	return values, nil
}

// conditions returns the range as one condition for each statement that it takes.
func (s *Scan) conditions(after, through []any) []dialect.SQL {
	arms := s.Arms(after, through)
	if len(arms) > 1 && (s.query.grammar.SeeksOr || !s.Indexed) {
		return []dialect.SQL{dialect.Or(arms...)}
	}
	return arms
}

// Chunk returns the statements that read a range in key order. If limit is above 0, each may stop at so many rows.
func (s *Scan) Chunk(after, through []any, limit int64) []dialect.Statement {
	render := s.query.grammar.Render
	if s.inline {
		render = s.query.grammar.RenderInline
	}
	var statements []dialect.Statement
	conditions := s.conditions(after, through)
	if q := s.query; q.grammar.RepeatsGroupsUnderOr && s.Indexed && (q.Distinct || len(q.GroupBy) > 0) {
		conditions = s.Arms(after, through)
	}
	settled := s.settled(after, through)
	if settled <= s.pivot && (s.index == nil || s.backwards()) || !s.TakesLimit() {
		limit = 0
	}
	echoed := *s
	echoed.query = s.echoed(after, through)
	for _, condition := range conditions {
		statements = append(statements, render(echoed.chunk(condition, settled, limit)))
	}
	return statements
}

// Bare returns the scan with its statements in a form that can follow EXPLAIN.
func (s *Scan) Bare() *Scan {
	bare := *s
	bare.sorting, bare.index = dialect.Form{}, nil
	if s.behind != nil {
		bare.behind = s.behind.Bare()
	}
	if s.query.frame != nil {
		bare.query = s.query.alone()
	}
	return &bare
}

// Sample returns the text of a statement that reads a middle chunk, near a bound.
func (s *Scan) Sample(near []any) string {
	var condition dialect.SQL
	if last := len(near) - 1; last >= 0 && near[last] != nil {
		condition = s.under(near[:last], s.Columns[last].between(near[last], near[last], true))[0]
	} else if last >= 0 {
		condition = dialect.Or(s.upTo(near, 0)...)
	}
	var limit int64
	if s.Unique {
		limit = 1
	}
	echoed := *s
	echoed.query = s.echoed(near, near)
	return s.query.grammar.Render(echoed.chunk(condition, 0, limit)).Text
}

func (s *Scan) chunk(condition dialect.SQL, settled int, limit int64) dialect.SQL {
	ending := s.orderBy(settled, false)
	if s.ownOrder {
		ending = dialect.Clause("ORDER BY", s.query.text(s.query.Order))
	}
	if ending = dialect.Join(", ", ending, s.ties); s.anyOrder || s.query.frame != nil && s.followsIndex() {
		ending = nil
	} else if s.query.frame != nil {
		ending = s.query.byPlace()
	}
	if limit > 0 {
		ending = dialect.Join(" ", ending, s.query.grammar.Limit(dialect.Bind(limit), nil))
	}
	return s.query.splice(&s.sorting, s.list, s.from(s.query), dialect.And(condition, s.window), ending)
}

func (s *Scan) orderBy(settled int, backwards bool) dialect.SQL {
	var terms []string
	for _, c := range s.Columns[settled:] {
		if terms = append(terms, c.SQL); c.Desc != backwards {
			terms[len(terms)-1] += " DESC"
		}
		if c.Sorting.OtherNulls && c.nullsLast() != backwards {
			terms[len(terms)-1] += " NULLS LAST"
		} else if c.Sorting.OtherNulls {
			terms[len(terms)-1] += " NULLS FIRST"
		}
	}
	return dialect.Text("ORDER BY " + strings.Join(terms, ", "))
}

func (s *Scan) each(text func(int, KeyColumn) string) dialect.SQL {
	texts := make([]string, len(s.Columns))
	for i, column := range s.Columns {
		texts[i] = text(i, column)
	}
	return dialect.Text(strings.Join(texts, ", "))
}

func (s *Scan) keyList() dialect.SQL {
	return s.each(func(i int, c KeyColumn) string {
		return fmt.Sprintf("%s AS splitsql_key_%d", c.Form.Expression(c.SQL), i)
	})
}

// keys selects from the driving source alone, which an index can answer by itself.
func (s *Scan) keys(list, condition, ending dialect.SQL) dialect.SQL {
	return dialect.Join(" ", dialect.Text("SELECT"), optional(s.sorting.Hint), list,
		dialect.Clause("FROM", s.source(s.query)),
		dialect.Clause("WHERE", dialect.And(condition, s.bounds)), ending)
}

func (s *Scan) render(sql dialect.SQL) dialect.Statement {
	if with := s.query.with(s.Source); with != nil {
		sql = dialect.Join(" ", with, sql, s.query.text(s.query.Tail)) // a CTE may need its OPTION (MAXRECURSION)
	}
	return s.query.grammar.Render(sql)
}

// one returns a statement for the key that follows so many others.
func (s *Scan) one(condition, order, skip dialect.SQL) dialect.Statement {
	statement := s.render(s.keys(s.keyList(), condition, dialect.Join(" ", order, s.query.grammar.Limit(dialect.Text("1"), skip))))
	statement.Text = strings.TrimPrefix(s.sorting.Prefix+" "+statement.Text, " ")
	return statement
}

// Last returns a statement for a key that no row is beyond. If it finds none, there is no row.
func (s *Scan) Last() dialect.Statement {
	if s.behind != nil {
		return s.behind.Last()
	}
	wide := *s
	if s.pivot >= 0 {
		wide.bounds = s.outline
	}
	return wide.one(nil, s.orderBy(0, true), nil)
}

// Walk returns a statement for the key of the nth row of a range, if it has so many.
func (s *Scan) Walk(after, through []any, n int64) dialect.Statement {
	if s.behind != nil {
		return s.behind.Walk(after, through, n)
	}
	limit := s.query.grammar.Limit
	if arms := s.Arms(after, through); len(arms) > 1 && s.index != nil && s.index.OneRange && s.startsIndex() {
		// As below, but each key takes its form before a UNION can change its type. The forced index
		// gives the order, where an ORDER BY could sort by the columns that an arm fixes.
		for i, arm := range arms {
			arms[i] = dialect.Format("(%s)", s.keys(s.keyList(), arm, limit(dialect.Bind(n), nil)))
		}
		return s.render(dialect.Join(" ", dialect.Join(" UNION ALL ", arms...), limit(dialect.Text("1"), dialect.Bind(n-1))))
	}
	conditions := s.conditions(after, through)
	costly := s.query.grammar.ComputesSkippedRows && slices.ContainsFunc(s.Columns, func(c KeyColumn) bool { return c.Form.Select != nil })
	if len(conditions) == 0 || len(conditions) == 1 && !costly {
		return s.one(dialect.Or(conditions...), s.orderBy(s.settled(after, through), false), dialect.Bind(n-1))
	}
	// The arms run in turn until there are n rows. SQL does not promise that, but any key in the
	// range makes a right bound, and an outer ORDER BY would read every arm.
	inner := s.each(func(i int, c KeyColumn) string { return fmt.Sprintf("%s AS splitsql_key_%d", c.SQL, i) })
	for i, condition := range conditions {
		conditions[i] = dialect.Format("SELECT * FROM (%s) arm", s.keys(inner, condition, dialect.Join(" ", s.orderBy(0, false), limit(dialect.Bind(n), nil))))
	}
	outer := s.each(func(i int, c KeyColumn) string { return c.Form.Expression(fmt.Sprintf("splitsql_key_%d", i)) })
	return s.render(dialect.Format("SELECT %s FROM (%s %s) walk", outer, dialect.Join(" UNION ALL ", conditions...), limit(dialect.Text("1"), dialect.Bind(n-1))))
}

// Cover returns a query with a row for each row of the source that the chunks will pass over.
func (s *Scan) Cover() dialect.Statement {
	if s.behind != nil {
		return s.behind.Cover()
	}
	free := *s
	free.index = nil // for a forced index MySQL makes no estimate
	return s.render(free.keys(dialect.Text("1"), nil, nil))
}

// Count returns a statement that counts the rows of Cover, up to most if that is above 0.
func (s *Scan) Count(most int64) dialect.Statement {
	if s.behind != nil {
		return s.behind.Count(most)
	}
	var ending dialect.SQL
	if most > 0 {
		ending = dialect.Join(" ", dialect.Text("ORDER BY (SELECT 1)"), s.query.grammar.Limit(dialect.Bind(most), nil))
		if s.Indexed {
			ending = dialect.Join(" ", s.orderBy(0, false), s.query.grammar.Limit(dialect.Bind(most), nil))
		}
	}
	count := dialect.Text(cmp.Or(s.query.grammar.CountRows, "count(*)"))
	return s.render(dialect.Format("SELECT %s FROM (%s) covered", count, s.keys(dialect.Text("1 AS one"), nil, ending)))
}
