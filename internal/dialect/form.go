package dialect

import (
	"fmt"
	"strconv"
)

// Blob is a binary key value. Unlike a []byte it is immutable and comparable.
type Blob string

// Form is the way that values of one type leave the database and come back unchanged. In between
// they are key values: an int64, uint64, float64, bool, string or Blob, or nil for NULL. Two key
// values that are equal in Go are equal in the database. The reverse need not hold.
type Form struct {
	// Name is stored in checkpoints, and differs between forms that order values differently.
	Name string
	// Select returns the expression that reads a column. If it is nil the column itself will do.
	Select func(column string) string
	// Decode turns what the driver gave for that expression, never nil, into a key value.
	Decode func(v any) (any, error)
	// Compare returns "column op v" in a form that an index can seek. op is one of = < <= > >=, and
	// v is not nil. If Compare is nil, v is bound as it is.
	Compare func(column, op string, v any) SQL
	// CompareFiltered, if it is not nil, replaces Compare where the query may restrict the column too.
	CompareFiltered func(column, op string, v any) SQL
	// CompareCompound, if it is not nil, replaces Compare for a column that comes from a set operation.
	CompareCompound func(column, op string, v any) SQL
	// Listed is true if values are members of a list, and sort by their place in it.
	Listed bool
	// Blurs is true if grouping may merge values that compare as different.
	Blurs bool
	// Mixed is true if the column is likely to hold several classes of value, such as numbers and times as text.
	Mixed bool
	// Null follows the column to test for NULL. If it is empty, IS NULL does that.
	Null string
	// Max is above 0 for integers, where every int64 from -Max to Max is a valid bound.
	Max int64
	// Scale lets bounds be found by arithmetic. It is nil for integers, where Max does that.
	Scale *Scale
	// Settled is an expression below which no open transaction has a value. It is empty if there is none.
	Settled string
	// Prefix precedes a statement that sorts by the column, and Hint follows its SELECT.
	Prefix, Hint string
}

// Expression returns the SQL that reads column.
func (f *Form) Expression(column string) string {
	if f.Select == nil {
		return column
	}
	return f.Select(column)
}

// Value is Decode for a value that may be NULL.
func (f *Form) Value(v any) (any, error) {
	if v == nil {
		return v, nil
	}
	return f.Decode(v)
}

// Condition returns "column op v".
func (f *Form) Condition(column, op string, v any) SQL {
	if f.Compare == nil {
		return Compare(column, op, Bind(v))
	}
	return f.Compare(column, op, v)
}

// Compare returns "column op operand".
func Compare(column, op string, operand SQL) SQL {
	return append(Text(column+" "+op+" "), operand...)
}

// Converted is a Form.Compare that binds the value in the %s of pattern.
func Converted(pattern string) func(column, op string, v any) SQL {
	return func(column, op string, v any) SQL { return Compare(column, op, Format(pattern, Bind(v))) }
}

// Wrapped is a Form.Select that puts the column between two texts.
func Wrapped(before, after string) func(string) string {
	return func(column string) string { return before + column + after }
}

// DecodeInteger gives an int64, or a uint64 above the range of that.
func DecodeInteger(v any) (any, error) {
	var digits string
	switch v := v.(type) {
	case int64:
		return v, nil
	case uint64:
		digits = strconv.FormatUint(v, 10)
	case float64:
		digits = strconv.FormatFloat(v, 'f', -1, 64)
	case []byte:
		digits = string(v)
	case string:
		digits = v
	}
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return n, nil
	}
	if n, err := strconv.ParseUint(digits, 10, 64); err == nil {
		return n, nil
	}
	return nil, Unexpected(v)
}

// DecodeText gives a string.
func DecodeText(v any) (any, error) {
	switch v := v.(type) {
	case string:
		return v, nil
	case []byte:
		return string(v), nil
	}
	return nil, Unexpected(v)
}

// DecodeBlob gives a Blob.
func DecodeBlob(v any) (any, error) {
	if b, ok := v.([]byte); ok {
		return Blob(b), nil
	}
	return nil, Unexpected(v)
}

// DecodeAs accepts only the type T.
func DecodeAs[T bool | float64](v any) (any, error) {
	if _, ok := v.(T); !ok {
		return nil, Unexpected(v)
	}
	return v, nil
}

// Unexpected is the error for a value that a Decode does not know. It does not show the value.
func Unexpected(v any) error {
	return fmt.Errorf("the driver gave a key as %T, which may not come back unchanged", v)
}
