package chunker

import (
	"context"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/engine"
	"github.com/splitsql/splitsql/internal/rewrite"
)

// lastPage is the highest number that a page can have.
const lastPage = 1<<32 - 2

// ByPage reads a query on one table in ranges of its pages, of which there are size.Units. The range
// that reaches the last of them has no upper end, since a server may understate a table's size.
func ByPage(query *rewrite.Query, pages dialect.Pages, size Size) engine.Job {
	statements := func(span checkpoint.Span, _ int64) []dialect.Statement {
		if after, through := span.Pages(); float64(through+1) >= size.Units {
			span = checkpoint.PageRange(after, lastPage, span.Since)
		}
		return []dialect.Statement{PageStatement(query, pages, span)}
	}
	return sized(planned{statements: statements}, size, cutPages)
}

// PageStatement returns the statement that reads a range of pages.
func PageStatement(query *rewrite.Query, pages dialect.Pages, span checkpoint.Span) dialect.Statement {
	after, through := span.Pages()
	return query.Within(pages.Range(query.Qualifier(0), after, through, span.Since))
}

func cutPages(_ context.Context, _ dialect.Conn, rest checkpoint.Span, units int64) (cut, error) {
	after, through := rest.Pages()
	if through-after <= units {
		return cut{through: rest.Through}, nil
	}
	return cut{through: checkpoint.Tuple{after + units}, measured: rest.Since == 0}, nil
}
