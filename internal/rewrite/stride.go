package rewrite

import (
	"math"
	"slices"
)

// Stride is how far an integer column of the key moved for each row of a range. It lets the next
// bound be guessed without a query. Any integer is a valid bound, so a bad guess costs only time.
type Stride struct {
	column int
	perRow float64
}

// Stride measures a range of so many rows. It returns nil unless the first column in which the
// bounds differ is an integer that took many values on the way.
func (k *Key) Stride(after, through []any, rows int64) *Stride {
	const fewestValues = 64
	if len(after) == 0 {
		return k.strideFromZero(through, rows)
	}
	for i := range min(len(after), len(through)) {
		if after[i] == through[i] {
			continue
		}
		from, fromInteger := after[i].(int64)
		to, toInteger := through[i].(int64)
		moved := float64(to) - float64(from)
		if !fromInteger || !toInteger || k.Columns[i].Form.Max == 0 || math.Abs(moved) < fewestValues {
			break
		}
		return &Stride{column: i, perRow: moved / float64(rows)}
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
			return &Stride{column: i, perRow: perRow}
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
	i := stride.column
	from, ok := after[i].(int64)
	move := stride.perRow * float64(rows)
	if !ok || math.Abs(move) < 1 || math.Abs(move) > math.MaxInt64/2 {
		return nil
	}
	to, limit := from+int64(move), k.Columns[i].Form.Max
	if (to < from) != k.Columns[i].Desc || to > limit || to < -limit {
		return nil
	}
	guess := append(slices.Clone(after[:i]), to)
	for j := range min(i, len(end)) {
		if after[j] != end[j] && !surelyDiffer(after[j], end[j]) {
			return nil
		} else if after[j] != end[j] {
			return guess
		}
	}
	if i >= len(end) {
		return guess
	}
	switch last, ok := end[i].(int64); {
	case !ok:
		return nil
	case to == last || (to > last) != k.Columns[i].Desc:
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
	from, fromInteger := after[i].(int64)
	to, toInteger := end[i].(int64)
	if !fromInteger || !toInteger {
		return 0
	}
	return (float64(to) - float64(from)) / s.perRow
}
