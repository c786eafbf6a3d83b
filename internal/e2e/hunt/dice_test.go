package hunt

import (
	"math/rand/v2"
	"slices"
)

// dice makes every choice, and records it. Hundreds of queries share one schema, so a query must
// shrink by itself: it is drawn again from an edited record. Everywhere 0 is the plainest choice.
type dice struct {
	// random is nil in a replay, which rolls 0 once the script runs out.
	random         *rand.Rand
	script, rolled []int
}

func seeded(seed, stream uint64) *dice { return &dice{random: rand.New(rand.NewPCG(seed, stream))} }

// roll gives a number from 0 to n-1.
func (d *dice) roll(n int) (face int) {
	if d.random != nil {
		face = d.random.IntN(n)
	} else if len(d.rolled) < len(d.script) {
		face = d.script[len(d.rolled)] % n
	}
	d.rolled = append(d.rolled, face)
	return face
}

func (d *dice) oneIn(n int) bool { return d.roll(n) == n-1 }

func pick[T any](d *dice, choices ...T) T { return choices[d.roll(len(choices))] }

// some gives n of the choices, or all if there are fewer, in any order.
func some[T any](d *dice, n int, choices []T) (chosen []T) {
	for left := slices.Clone(choices); len(chosen) < n && len(left) > 0; {
		i := d.roll(len(left))
		chosen = append(chosen, left[i])
		left = slices.Delete(left, i, i+1)
	}
	return chosen
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(x T) bool { return !keep(x) })
}

func mapped[T, U any](all []T, f func(T) U) (out []U) {
	for _, x := range all {
		out = append(out, f(x))
	}
	return out
}
