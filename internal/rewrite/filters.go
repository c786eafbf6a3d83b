package rewrite

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// filtersOn returns the terms of WHERE that compare the column with constants, and mean the same
// on their own. One that shares an argument with the rest may not, see Rules.InfersParameters.
func (q *Query) filtersOn(column Ref) []sqltext.Filter {
	var uses map[int]int
	if q.grammar.InfersParameters {
		uses = map[int]int{}
		for _, p := range q.params {
			uses[p.id]++
		}
	}
	var filters []sqltext.Filter
	for _, filter := range q.Filters {
		// A server spells a view's strings with escapes that the session may not take, and with ? for
		// what its character set lacks.
		if !q.spliced && q.inView() && strings.ContainsAny(q.statement.Slice(filter.Span), `\?`) {
			continue
		}
		if filter.Op != "" && q.resolve(filter.Column) == column &&
			!slices.ContainsFunc(q.paramsIn(filter.Span), func(p param) bool { return uses[p.id] > 1 }) {
			filters = append(filters, filter)
		}
	}
	return filters
}

// integer returns the value of a constant that is an integer literal or argument.
func (q *Query) integer(constant sqltext.Span) (int64, bool) {
	if params := q.paramsIn(constant); len(params) == 1 && params[0].Span == constant {
		if v := reflect.Indirect(reflect.ValueOf(params[0].value)); v.CanInt() {
			return v.Int(), true
		} else if v.CanUint() && v.Uint() <= math.MaxInt64 {
			return int64(v.Uint() & math.MaxInt64), true
		}
	}
	n, err := strconv.ParseInt(q.statement.Slice(constant), 10, 64)
	return n, err == nil
}

// pinned reports whether the filter leaves just one value of an integer column. Other types can
// match several: on MySQL both '1' and '01' equal 1.
func (q *Query) pinned(ref Ref, column KeyColumn) bool {
	if column.Form.Max == 0 || column.Form.Mixed {
		return false
	}
	return slices.ContainsFunc(q.filtersOn(ref), func(filter sqltext.Filter) bool {
		if filter.Op != "=" {
			return false
		}
		_, ok := q.integer(filter.Values[0])
		return ok
	})
}

// filledIn reports whether the filter passes no NULL in a column. That proves nothing for a table
// with children, which its indexes do not bind.
func (q *Query) filledIn(column Ref) bool {
	return !q.Tables[column.Source].Inherited && slices.ContainsFunc(q.filtersOn(column), func(filter sqltext.Filter) bool {
		return filter.Op != "IS NULL"
	})
}

// MostRows returns a rough bound on the rows of a one-table query, from its filters on a unique
// index alone. It is infinite if they set none.
func (q *Query) MostRows() float64 {
	most := math.Inf(1)
	if len(q.Sources) > 1 {
		return most
	}
	for _, index := range q.Tables[0].Indexes {
		if !index.Unique {
			continue
		}
		rows := 1.0
		for _, column := range index.Columns {
			rows *= q.mostValues(column)
		}
		most = min(most, rows)
	}
	return most
}

func (q *Query) mostValues(column dialect.IndexColumn) float64 {
	low, high := math.Inf(-1), math.Inf(1)
	for _, filter := range q.filtersOn(Ref{Name: column.Name}) {
		if filter.Op == "=" || filter.Op == "IN" {
			return float64(len(filter.Values))
		}
		for i, constant := range filter.Values {
			switch n, ok := q.integer(constant); {
			case !ok:
			case filter.Op[0] == '>', filter.Op == "BETWEEN" && i == 0:
				low = max(low, float64(n))
			case filter.Op[0] == '<', filter.Op == "BETWEEN":
				high = min(high, float64(n))
			}
		}
	}
	return max(high-low+1, 1)
}
