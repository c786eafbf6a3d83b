package rewrite_test

import (
	"math"
	"slices"
	"testing"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rewrite"
)

// keyOf has a column for each letter: i is a bigint, d a descending one, s a smallint, t text, and
// y a number that is no plain integer.
func keyOf(letters string) *rewrite.Key {
	most := map[rune]int64{'i': math.MaxInt64, 'd': math.MaxInt64, 's': math.MaxInt16}
	key := &rewrite.Key{}
	for _, letter := range letters {
		column := dialect.Column{Form: &dialect.Form{Max: most[letter]}}
		key.Columns = append(key.Columns, rewrite.KeyColumn{Column: column, Desc: letter == 'd'})
	}
	return key
}

// of returns a bound with int64 for int.
func of(values ...any) []any {
	for i, v := range values {
		if n, ok := v.(int); ok {
			values[i] = int64(n)
		}
	}
	return values
}

// Each range has 100 rows. Its stride shows in the guess for the next 100.
func TestStride(t *testing.T) {
	for _, c := range []struct {
		name, key            string
		after, through, next []any
	}{
		{"dense", "i", of(0), of(100), of(200)},
		{"sparse", "i", of(-500), of(500), of(1500)},
		{"descending", "d", of(900), of(700), of(500)},
		{"within a group", "ti", of("a", 0), of("a", 100), of("a", 200)},
		{"within NULL", "ii", of(nil, 0), of(nil, 100), of(nil, 200)},
		{"of a leading column", "ii", of(0, 7), of(80, 3), of(160)},
		{"after a short bound", "ii", of(0), of(80, 3), of(160)},
		{"first ids", "ii", nil, of(90, 100), of(90, 200)},
		{"first ids with lines", "ii", nil, of(30, 2), of(60)},
		{"first ids far from zero", "i", nil, of(1_000_000), nil},
		{"first ids descending", "d", nil, of(100), nil},
		{"few values", "ii", of(1, 0), of(3, 500), nil},
		{"across groups", "ti", of("a", 0), of("b", 100), nil},
		{"from NULL", "i", of(nil), of(100), nil},
		{"into unsigned", "i", of(0), of(uint64(math.MaxUint64)), nil},
		{"no plain integer", "y", of(0), of(100), nil},
	} {
		key := keyOf(c.key)
		if got := key.Guess(key.Stride(c.after, c.through, 100), c.through, nil, 100); !slices.Equal(got, c.next) {
			t.Errorf("%s: the next bound is %v, want %v", c.name, got, c.next)
		}
	}
}

// The key's last column moves by one for each row.
func TestGuess(t *testing.T) {
	for _, c := range []struct {
		name, key        string
		after, end, want []any
		rows             int64
	}{
		{"inside", "i", of(5), of(99), of(15), 10},
		{"at the end", "i", of(5), of(15), of(15), 10},
		{"past the end", "i", of(5), of(9), of(9), 10},
		{"descending", "d", of(5), of(-99), of(-5), 10},
		{"descending past the end", "d", of(5), of(2), of(2), 10},
		{"before the last group", "ii", of(1, 5), of(2, 0), of(1, 15), 10},
		{"in the last group", "ii", of(2, 5), of(2, 9), of(2, 9), 10},
		{"before the end of a group", "ii", of(2, 5), of(2), of(2, 15), 10},
		{"before a group of NULL", "ti", of("a", 5), of(nil, 0), of("a", 15), 10},
		{"texts that may be equal", "ti", of("a", 5), of("A", 9), nil, 10},
		{"after a short bound", "ii", of(1), of(2, 9), nil, 10},
		{"from the start", "i", nil, of(99), nil, 10},
		{"from NULL", "i", of(nil), of(99), nil, 10},
		{"to an end of another class", "i", of(5), of(9.5), nil, 10},
		{"no move", "i", of(5), of(99), nil, 0},
		{"beyond the type", "s", of(math.MaxInt16 - 5), of(math.MaxInt16), of(math.MaxInt16), 10},
		{"beyond the type in a group", "is", of(1, math.MaxInt16-5), of(2, 0), nil, 10},
		{"to an end of NULL", "d", of(5), of(nil), of(-5), 10},
		{"overflow", "i", of(int64(math.MaxInt64 - 5)), of(int64(math.MaxInt64)), of(int64(math.MaxInt64)), 10},
		{"underflow", "d", of(int64(math.MinInt64 + 5)), of(int64(math.MinInt64)), of(int64(math.MinInt64)), 10},
		{"too long a leap", "i", of(5), of(99), of(99), math.MaxInt64},
	} {
		key, last := keyOf(c.key), len(c.key)-1
		from := slices.Repeat(of(0), len(c.key))
		to := slices.Concat(from[:last], of(100))
		if key.Columns[last].Desc {
			from, to = to, from
		}
		stride := key.Stride(from, to, 100)
		if got := key.Guess(stride, c.after, c.end, c.rows); stride == nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: the guess by %v is %v, want %v", c.name, stride, got, c.want)
		}
	}
}
