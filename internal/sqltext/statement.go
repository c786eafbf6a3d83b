// Package sqltext reads just enough SQL to say whether a statement may be split, and where
// its parts lie in the text. It works from an allow-list: a shape that it does not know is
// refused, never guessed at.
package sqltext

// Flavor selects the lexical rules and built-in functions of a database.
type Flavor int

// The flavors. Standard is for an unknown database.
const (
	Standard Flavor = iota
	Postgres
	MySQL
	SQLite
	SQLServer
)

// Syntax is a flavor and the settings that change how its text is read. The zero value of each
// setting is the database's default.
type Syntax struct {
	Flavor Flavor
	// FlipBackslash is NO_BACKSLASH_ESCAPES on MySQL, and standard_conforming_strings = off on PostgreSQL.
	FlipBackslash bool
	// ANSIQuotes makes "x" a name on MySQL.
	ANSIQuotes bool
	// AtNames makes @name a parameter on PostgreSQL, as pgx.NamedArgs does.
	AtNames bool
	// QuestionMarks makes ?, ?n, $n and :n parameters on SQL Server, as the driver named mssql does.
	QuestionMarks bool
}

// Span is the bytes [Start, End) of the text. It starts and ends on a token, so no comment
// trails it. The zero Span is an absent part.
type Span struct{ Start, End int }

// Empty reports whether the part is absent.
func (s Span) Empty() bool { return s.Start == s.End }

// Ident is one name, without its quotes. On PostgreSQL an unquoted name is folded to lower case.
type Ident struct{ Name string }

// Name is a dotted name, such as schema.table or table.column.
type Name []Ident

// Param is a placeholder.
type Param struct {
	Span Span
	// Ordinal counts from 1. It is the number in $2, ?2 or @p2, and for a bare ? the number that
	// the database gives it. A named parameter has its number on SQLite, and 0 elsewhere.
	Ordinal int
	// Name is the x of :x, @x or $x, or empty.
	Name string
}

// Statement is what Analyze learns.
type Statement struct {
	Text string
	// Writes is true if the text may write or lock: anything but queries, and queries with INTO,
	// a locking clause or hint, a writing CTE, or a built-in with effects, such as nextval.
	Writes bool
	// Isolation is a table hint that overrides the isolation level, in upper case, or empty. Of several it is READPAST.
	Isolation string
	// Query is true if the text is one statement that starts with SELECT or WITH.
	Query bool
	// Ordered is true if the result may have an order: there is an ORDER BY, and if Select is set, at the top level.
	Ordered bool
	// Compound is true if there is a UNION, INTERSECT, EXCEPT or VALUES at any depth.
	Compound bool
	// Refusal says why the statement cannot be split and what would help. Select is nil if it is set.
	Refusal string
	Select  *Select

	// Params are all placeholders, in the order of the text.
	Params []Param
	// Tables are the distinct tables and views named at any depth, less the CTEs in scope.
	Tables []Name
	// Functions are the distinct functions, at any depth, that are not on the flavor's lists. They
	// do not set Refusal, because a catalog may vouch for them. It is filled for refused statements too.
	Functions []Name
	// TableUses counts the places in which each of Tables is named.
	TableUses []int
	// Clocks are the uses of the statement's clock. A view's are refused.
	Clocks []Clock
	// Aliases are those that chunks need, and the text lacks. They change nothing in the result.
	Aliases []Alias
	// Fickle has the start of each derived table, CTE or view whose windows or DISTINCT ON depend on how ties fall.
	// Two runs of one may differ, so each of its partitions must be read by only one chunk.
	Fickle []int
	// Assumed are the distinct calls, at any depth, that were taken for built-ins or columns.
	Assumed []Call
	// Comparisons are kept for MySQL alone, whose indexes convert a constant in ways of their own.
	Comparisons []Comparison
	Traits

	// Body is the query of a view's definition, for Block.
	Body    Span
	reading reading
}

// Alias is a name for the derived table or the item that ends at an offset.
type Alias struct {
	End  int
	Name string
}

// Select is a query of an allowed shape:
//
//	Head List FROM From [WHERE Where] [Grouping] [ORDER BY Order] [Limit] [Tail]
//
// or else a UNION ALL, of which only Whole, With, Arms and Nested are set.
type Select struct {
	// Whole runs from the first token to the last before Tail and any semicolon.
	Whole Span
	// With is the WITH clause. Head runs from the token SELECT through its hints and modifiers.
	With, Head Span
	// List, From, Where and Order exclude their keywords. Grouping is GROUP BY, HAVING and WINDOW with theirs.
	// Tail is SQL Server's OPTION (...).
	List, From, Where, Grouping, Order, Tail Span
	Limit                                    Limit
	// Arms are the SELECTs of a UNION ALL, for Statement.Block.
	Arms []Span

	// Partial is true if it came from AnalyzePartial. Grouping then holds ORDER BY too, and OrderBy is empty,
	// as is GroupBy unless the groups are sorted. Its rows are not those of the source, so no key is unique among them.
	Partial bool

	Distinct bool
	// Nested is true if there is a subquery, derived table or CTE.
	Nested bool
	Items  []Item
	// Qualified are the dotted names that stand as columns in List, GROUP BY and ORDER BY, outside subqueries.
	// PostgreSQL's (x).f has an empty qualifier.
	Qualified []Name
	// Extremes are the columns whose min or max it takes.
	Extremes []Name
	Sources  []Source
	// Filters are the top-level AND terms of Where. With a top-level OR or XOR there is just one.
	Filters []Filter
	GroupBy []Term
	OrderBy []Term
	Windows []Window
	// Links and Using tie columns of the sources together. Merges is true if there is a USING or a
	// NATURAL, which makes one column of two.
	Links  []Link
	Using  []Using
	Merges bool
	// Exists are the subqueries that EXISTS tests in Where, for Statement.Block.
	Exists []Span
	// Expands is true if a function in List makes several rows of one.
	Expands bool
	// MayAggregate is true if List may hide an aggregate over all rows, which only the database can
	// tell. A subquery's max(c) is one unless its own tables have c, and PostgreSQL's t.count is one
	// unless t has such a column.
	MayAggregate bool
}

// Item is one entry of the select list.
type Item struct {
	// Star is true for * and t.*; Column is then the qualifier, if any.
	Star bool
	// Column is set if the expression is nothing but a column.
	Column Name
	// Alias is the name given to the item, with or without AS. Its Name is empty if there is none.
	Alias Ident
	// Expression is the item without its alias, and Traits describes that. A star has neither.
	Expression Span
	Traits
	// Total is true if the expression is nothing but a call of an aggregate, and Window if it is one with OVER.
	Total, Window bool
}

// Source is one table, view, CTE or derived table of the top-level FROM.
type Source struct {
	// Span covers the source with ONLY, its alias and its hints, so that "FROM " + Span is valid.
	Span Span
	// Table is nil for a CTE, a derived table, and a table whose alias renames its columns.
	Table Name
	// Ref is the text that qualifies its columns: the alias, or else the name as written.
	Ref Span
	// Alias is the alias, or else the last part of the name. A derived table with neither has words for a message.
	Alias Ident
	// Only is PostgreSQL's ONLY.
	Only bool
	// Optional is true if an outer join can fill its columns with NULL.
	Optional bool
	// Lateral is true if it may refer to other sources, as any function in FROM may.
	Lateral bool
	// Inner is set for a CTE and a derived table.
	Inner *Inner
}

// Filter is one AND term of a WHERE clause.
type Filter struct {
	Span Span
	// Column, Op and Values are set if the term is exactly "column Op constants", either way round.
	// Op is one of = < <= > >= IN BETWEEN, "IS NULL", "IS NOT NULL" and LIKE, as seen from the column.
	// A constant is any expression without a column or a subquery. PostgreSQL's "= ANY (constant)"
	// has the Op "ANY".
	Column Name
	Op     string
	Values []Span
}

// Term is one entry of GROUP BY or ORDER BY. If it is an expression, Column is nil and Position is 0.
// Span includes ASC, DESC and NULLS FIRST or LAST.
type Term struct {
	Span     Span
	Column   Name
	Position int
	Desc     bool
	// NullsFirst and NullsLast are true only where they are written.
	NullsFirst, NullsLast bool
	// Collated is the column of SQLite's "column COLLATE name", and Collation that name in lower case.
	Collated  Name
	Collation string
}
