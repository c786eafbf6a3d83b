package merge

import (
	"context"
	"database/sql"
	"slices"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rewrite"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// expressions returns all that the last statement computes. whole is true of those that it only
// shows or sorts by.
func (t *totals) expressions() (all []sqltext.Expression, whole []bool) {
	all = slices.Clone(t.summary.Items)
	for _, term := range t.summary.Order {
		all = append(all, term.Expression)
	}
	for _, e := range all {
		whole = append(whole, len(e) == 1)
	}
	return append(all, t.summary.Having), append(whole, false)
}

// checkValues refuses a value that would not act in the last statement as it does in the plain one.
func (t *totals) checkValues() error {
	for i, carrier := range t.carriers {
		if !carrier.Float {
			continue
		} else if err := t.checkFloat(i); err != nil {
			return err
		}
	}
	all, whole := t.expressions()
	for n, e := range all {
		for _, piece := range e {
			switch i := t.columnOf(piece); {
			case i < 0 || whole[n]:
			case t.carriers[i].Opaque != "":
				return rewrite.Refuse("an expression over the groups uses %s, which would act otherwise once merged; select it as it is, and filter on it in WHERE", t.carriers[i].Opaque)
			case t.carriers[i].Incomparable && piece.Compared:
				return rewrite.Refusal("an expression over the groups compares a grouped value, which may be converted otherwise once merged; filter on it in WHERE")
			}
		}
	}
	return t.checkQuotients(t.summary.Divides)
}

func (t *totals) checkFloat(column int) error {
	switch function := t.partials.Values[column].Function; {
	case function != "sum" && function != "total":
	case t.Repeatable:
		return rewrite.Refusal("a sum of floats depends on the order of its terms, so a resume under ExactlyOnce would not find the same digits; use another Guarantee, with MustSplit")
	case !t.Floats:
		return rewrite.Refusal("a sum of floats depends on the order of its terms; set MustSplit if its last digits may differ")
	}
	return nil
}

// checkQuotients refuses a value with digits that a chunk would not hand over. If below, any column
// of FROM may be a quotient.
func (t *totals) checkQuotients(below bool) error {
	for i, c := range t.columns {
		if t.carriers[i].HidesDigits && !c.operand.Span.Empty() && (c.operand.Divides || below) {
			return rewrite.Refusal("a quotient has more digits than it shows, and chunks would lose them; ROUND it where it is computed, or divide the total")
		}
	}
	return nil
}

// checkAverages refuses an average whose hidden digits could show. The database keeps them in an
// expression or drops them, depending on whether its plan stores the groups first.
func (t *totals) checkAverages(partial *rewrite.Query) error {
	s := t.summary
	streams := slices.ContainsFunc(s.Aggregates, isDistinct) ||
		slices.ContainsFunc(s.Keys, func(k sqltext.Key) bool { return k.Column != nil && partial.LeadsIndex(k.Column) })
	stores := s.Windows || len(s.Keys) > 0 && (s.Distinct || s.Ordered && streams)
	all, whole := t.expressions()
	for n, e := range all {
		for _, piece := range e {
			if piece.Kind != sqltext.PieceAggregate || s.Aggregates[piece.Index].Function != "avg" {
				continue
			}
			sum := t.parts[piece.Index][0]
			if carrier := t.carriers[sum]; carrier.HidesInAverage && t.columns[sum].operand.Chooses || carrier.Exact && stores && !whole[n] {
				return rewrite.Refusal("an average has more digits than it shows, and here they depend on the database's plan; write it as sum() / count()")
			}
		}
	}
	return nil
}

func (t *totals) admit(partial *rewrite.Query, views []string) error {
	var grouped []sqltext.Name
	for _, key := range t.summary.Keys {
		if !key.Implied {
			grouped = append(grouped, key.Column)
		} else if !partial.Determines(grouped, key.Column) {
			return rewrite.Refusal(sqltext.ReasonUngrouped(key.Column))
		}
	}
	if err := t.checkAverages(partial); err != nil {
		return err
	}
	return t.checkQuotients(slices.ContainsFunc(views, func(view string) bool { return sqltext.Divides(view, t.Spec.Syntax) }))
}

// checkLast tries the last statement over no rows, and holds its columns to the plain query's.
func (t *totals) checkLast(ctx context.Context, c dialect.Conn, plain []*sql.ColumnType) error {
	merged, err := dialect.ColumnTypes(ctx, c, t.render(dialect.Join(" ", t.merged(), dialect.Text(t.Spec.NoRows))))
	switch {
	case err != nil && (ctx.Err() != nil || t.Spec.IsTransient(err)):
		return err
	case err != nil:
		return rewrite.Refusal("the database rejects an expression over the merged groups, such as a subquery that refers to them; select the totals, and compute it after reading")
	}
	return t.checkColumns(plain, merged)
}
