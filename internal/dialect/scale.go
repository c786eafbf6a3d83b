package dialect

import "math/big"

// Scale numbers the values of a key column, so that a bound can be found by arithmetic. Of two
// values with different numbers, the database sorts that with the lower one first. Values with the
// same number may differ.
type Scale struct {
	// Number returns the number of a key value, or nil if it has none.
	Number func(v any) *big.Int
	// Value returns a valid bound that has the number n, or nil if there is none.
	Value func(n *big.Int) any
}

// Numbering returns the form's Scale, or nil if it has none.
func (f *Form) Numbering() *Scale {
	if f.Scale != nil || f.Max == 0 {
		return f.Scale
	}
	return &Scale{
		Number: func(v any) *big.Int {
			if n, ok := v.(int64); ok {
				return big.NewInt(n)
			}
			return nil
		},
		Value: func(n *big.Int) any {
			if !n.IsInt64() || n.Int64() > f.Max || n.Int64() < -f.Max {
				return nil
			}
			return n.Int64()
		},
	}
}
