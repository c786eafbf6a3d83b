package rewrite

import (
	"cmp"
	"slices"
	"sort"
	"unicode"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// edit puts SQL in the place of a span of the statement, which may be empty.
type edit struct {
	at  sqltext.Span
	sql dialect.SQL
	// filters is true if sql is a condition for a block that has no WHERE, and own if it is for the
	// query that is being spliced.
	filters, own bool
}

func insertion(offset int, sql dialect.SQL) edit {
	return edit{at: sqltext.Span{Start: offset, End: offset}, sql: sql}
}

// edited returns the query with further edits.
func (q *Query) edited(edits []edit) *Query {
	if len(edits) == 0 {
		return q
	}
	edited := *q
	edited.edits = slices.Clone(q.edits)
	for _, e := range edits {
		if e.own {
			edited.conditions = dialect.And(edited.conditions, e.sql)
		} else {
			edited.edits = append(edited.edits, e)
		}
	}
	place := func(e edit) int { return map[bool]int{false: 0, true: 1}[e.filters] }
	slices.SortStableFunc(edited.edits, func(a, b edit) int {
		return cmp.Or(a.at.Start-b.at.Start, a.at.End-b.at.End, place(a)-place(b))
	})
	return &edited
}

// text returns a part of the statement with its arguments and edits.
func (q *Query) text(span sqltext.Span) dialect.SQL {
	if span.Empty() {
		return nil
	}
	var sql dialect.SQL
	keyword := -1 // where a WHERE was last put
	for _, e := range q.edits {
		if e.at.Start < span.Start || e.at.End > span.End {
			continue
		}
		sql = append(sql, q.written(sqltext.Span{Start: span.Start, End: e.at.Start})...)
		if e.filters && keyword == e.at.Start {
			sql = append(sql, dialect.Text(" AND ")...)
		} else if e.filters {
			sql, keyword = append(sql, dialect.Text(" WHERE ")...), e.at.Start
		}
		if sql, span.Start = append(sql, e.sql...), e.at.End; !span.Empty() && q.adjoins(span.Start) {
			sql = append(sql, dialect.Text(" ")...)
		}
	}
	if sql == nil {
		return q.written(span)
	}
	return append(sql, q.written(span)...)
}

// adjoins reports whether a word starts at offset with no space before it, as in "f(x)GROUP BY".
func (q *Query) adjoins(offset int) bool {
	text := q.statement.Text
	return unicode.IsLetter(rune(text[offset])) && !unicode.IsSpace(rune(text[offset-1]))
}

// expression returns an item of the select list without the alias that it may have been given.
func (q *Query) expression(item sqltext.Item) dialect.SQL {
	end, bare := item.Expression.End, *q
	bare.edits = slices.DeleteFunc(slices.Clone(q.edits), func(e edit) bool { return e.at.Start == end })
	return bare.text(item.Expression)
}

// written is text without the edits.
func (q *Query) written(span sqltext.Span) dialect.SQL {
	params := q.paramsIn(span)
	sql := make(dialect.SQL, 0, 2*len(params)+1)
	for _, p := range params {
		sql = append(sql, dialect.Text(q.statement.Text[span.Start:p.Start])...)
		sql = append(sql, dialect.BindShared(p.id, p.value)...)
		span.Start = p.End
	}
	return append(sql, dialect.Text(q.statement.Slice(span))...)
}

func (q *Query) paramsIn(span sqltext.Span) []param {
	from := func(offset int) int {
		return sort.Search(len(q.params), func(i int) bool { return q.params[i].Start >= offset })
	}
	return q.params[from(span.Start):from(span.End)]
}
