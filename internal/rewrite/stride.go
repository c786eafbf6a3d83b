package rewrite

import (
	"math"
	"math/big"
	"slices"
)

// Stride is how far a column of the key moved on its dialect.Scale for each row of a range. It lets
// the next bound be guessed without a query. Any value of a scale is a valid bound, so a bad guess
// costs only time.
type Stride struct {
	column int
	of     KeyColumn
	perRow float64
}

// number returns the place of a value on the column's scale, or nil.
func (c KeyColumn) number(v any) *big.Int {
	if scale := c.Form.Numbering(); scale != nil && v != nil {
		return scale.Number(v)
	}
	return nil
}

// distance returns how far apart two values are on the column's scale, or 0 if one is not on it.
func (c KeyColumn) distance(from, to any) float64 {
	a, b := c.number(from), c.number(to)
	if a == nil || b == nil {
		return 0
	}
	d, _ := b.Sub(b, a).Float64()
	return d
}

// Stride measures a range of so many rows. It returns nil unless the first column in which the
// bounds differ has a scale, and took many values on the way.
func (k *Key) Stride(after, through []any, rows int64) *Stride {
	const fewestValues = 16
	if len(after) == 0 {
		return k.strideFromZero(through, rows)
	}
	for i := range min(len(after), len(through)) {
		if after[i] == through[i] {
			continue
		}
		moved := k.Columns[i].distance(after[i], through[i])
		if math.Abs(moved) < fewestValues {
			break
		}
		return &Stride{column: i, of: k.Columns[i], perRow: moved / float64(rows)}
	}
	return nil
}

// strideFromZero looks in the first rows of a scan for an id that seems to have counted them.
func (k *Key) strideFromZero(through []any, rows int64) *Stride {
	const mostError = 4
	for i, v := range slices.Backward(through) {
		id, _ := v.(int64)
		perRow := float64(id) / float64(rows)
		if c := k.Columns[i]; c.Form.Max != 0 && !c.Desc && perRow >= 1.0/mostError && perRow <= mostError {
			return &Stride{column: i, of: c, perRow: perRow}
		}
	}
	return nil
}

// Guess returns a bound about so many rows into the range (after, end], or nil if it cannot be
// sure of one that lies inside.
func (k *Key) Guess(stride *Stride, after, end []any, rows int64) []any {
	if stride == nil || stride.column >= len(after) {
		return nil
	}
	i, column := stride.column, k.Columns[stride.column]
	from, move := column.number(after[i]), stride.perRow*float64(rows)
	if from == nil || math.Abs(move) < 1 || (move < 0) != column.Desc {
		return nil
	}
	to, _ := big.NewFloat(move).Int(nil)
	to.Add(to, from)
	var guess []any
	if value := column.Form.Numbering().Value(to); value != nil {
		guess = append(slices.Clone(after[:i]), value)
	}
	for j := range min(i, len(end)) {
		if after[j] == end[j] {
			continue
		} else if !surelyDiffer(after[j], end[j]) && k.Columns[j].distance(after[j], end[j]) == 0 {
			return nil
		}
		return guess
	}
	if i >= len(end) || end[i] == nil && column.nullsLast() {
		return guess
	}
	switch last := column.number(end[i]); {
	case last == nil:
		return nil
	case to.Cmp(last) == 0 || (to.Cmp(last) > 0) != column.Desc:
		return end
	}
	return guess
}

// Rows returns about how many rows the range (after, end] holds, or 0 if its ends are not of one group.
func (s *Stride) Rows(after, end []any) float64 {
	i := s.column
	if i >= min(len(after), len(end)) || !slices.Equal(after[:i], end[:i]) {
		return 0
	}
	return s.of.distance(after[i], end[i]) / s.perRow
}
