package rewrite

import (
	"fmt"
	"slices"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// Text is a statement of any shape with its arguments, from whose parts others can be put together.
type Text struct{ query Query }

// NewText binds args, which must not start with DriverOptions, to the placeholders of a summary.
func NewText(grammar *dialect.Grammar, s *sqltext.Summary, args []any) (*Text, error) {
	bound, err := bind(&grammar.Rules, s.Params, args)
	return &Text{Query{grammar: grammar, statement: &sqltext.Statement{Text: s.Text, Clocks: s.Clocks}, params: bound}}, err
}

// Moment is that of a Query.
func (t *Text) Moment() (dialect.Statement, error) { return t.query.Moment() }

// At returns the text with the values of Moment in the place of the clock, if they are such values.
func (t *Text) At(moment []string) (*Text, bool) {
	fixed := *t
	return &fixed, fixed.query.FixClock(moment)
}

// SQL returns a part of the text with its arguments.
func (t *Text) SQL(span sqltext.Span) dialect.SQL { return t.query.text(span) }

// Integer returns the value of a number or a placeholder, if that is an integer.
func (t *Text) Integer(span sqltext.Span) (int64, bool) { return t.query.integer(span) }

// Determines reports whether rows that agree in some columns agree in another, because those hold
// a unique key of its table.
func (q *Query) Determines(columns []sqltext.Name, other sqltext.Name) bool {
	ref := q.resolve(other)
	if ref == (Ref{}) {
		return false
	}
	return q.identifies(ref.Source, func(name string) bool {
		return slices.ContainsFunc(columns, func(c sqltext.Name) bool { return q.resolve(c) == Ref{ref.Source, name} })
	})
}

// LeadsIndex reports whether an index starts with a column, or may do so behind a view.
func (q *Query) LeadsIndex(column sqltext.Name) bool {
	ref := q.resolve(column)
	return ref == (Ref{}) || q.Tables[ref.Source].View ||
		slices.ContainsFunc(q.Tables[ref.Source].Indexes, func(index dialect.Index) bool { return index.Columns[0].Name == ref.Name })
}

// identifies reports whether the columns that has accepts tell the rows of a source apart.
func (q *Query) identifies(source int, has func(name string) bool) bool {
	return slices.ContainsFunc(q.Tables[source].Indexes, func(index dialect.Index) bool {
		return index.Unique && !slices.ContainsFunc(index.Columns, func(c dialect.IndexColumn) bool {
			return !has(c.Name) || c.Collation != "" || !q.Column(Ref{source, c.Name}).NotNull
		})
	})
}

// IdentifiesRows reports whether no two rows of the key's own table share a key.
func (s *Scan) IdentifiesRows() bool {
	return s.query.identifies(s.Source, func(name string) bool {
		return slices.ContainsFunc(s.Columns, func(c KeyColumn) bool { return c.Name == name && c.Sorting.Collation == "" })
	})
}

// Partial returns the scan of a partial query with chunks that sort only as the query itself says.
// If keyed, each row ends in its key, for KeyOf.
func (s *Scan) Partial(keyed bool) *Scan {
	partial := *s
	partial.anyOrder, partial.sorting, partial.pivot = true, dialect.Form{}, -1
	for i := 0; keyed && i < len(s.Columns); i++ {
		hidden := fmt.Sprintf("%s AS splitsql_key_%d", s.Columns[i].Form.Expression(s.Columns[i].SQL), i)
		partial.list, partial.places = dialect.Join(", ", partial.list, dialect.Text(hidden)), append(partial.places, partial.width)
		partial.width++
	}
	return &partial
}

// Among returns a partial query restricted to few rows beside those of the keys, and followed by limit.
func (s *Scan) Among(keys [][]any, limit dialect.SQL) dialect.SQL {
	condition := s.inLists(keys)
	if condition == nil {
		condition = s.anyOf(keys)
	}
	return dialect.Join(" ", s.Partial(false).chunk(condition, 0, 0), limit)
}

// ListsKeys reports whether Among can name keys by IN. Otherwise the database takes quadratic time over them.
// Only integers are listed, since a list may convert its values unlike = does: MySQL's finds no TIME.
func (s *Scan) ListsKeys() bool {
	return !slices.ContainsFunc(s.Columns, func(c KeyColumn) bool { return c.Form.Max == 0 || c.Form.Compare != nil })
}

// inLists passes the keys and some others, by a list of values for each leading column, or is nil.
// An index seeks every combination of those.
func (s *Scan) inLists(keys [][]any) (condition dialect.SQL) {
	const mostCombinations = 20_000
	if len(keys) == 0 || !s.ListsKeys() || slices.ContainsFunc(keys, func(key []any) bool { return slices.Contains(key, nil) }) {
		return nil
	}
	for i, combinations := 0, 1; i < len(keys[0]); i++ {
		var values []dialect.SQL
		seen := map[any]bool{}
		for _, key := range keys {
			if !seen[key[i]] {
				seen[key[i]], values = true, append(values, dialect.Bind(key[i]))
			}
		}
		if combinations *= len(values); i > 0 && combinations > mostCombinations {
			break
		}
		condition = dialect.And(condition, dialect.Compare(s.Columns[i].SQL, "IN", dialect.Format("(%s)", dialect.Join(", ", values...))))
	}
	return condition
}

// anyOf nests its terms, since a database may limit the depth of an expression.
func (s *Scan) anyOf(keys [][]any) dialect.SQL {
	switch half := len(keys) / 2; len(keys) {
	case 0:
		return dialect.Or()
	case 1:
		return s.under(keys[0], []dialect.SQL{nil})[0]
	default:
		return dialect.Or(s.anyOf(keys[:half]), s.anyOf(keys[half:]))
	}
}
