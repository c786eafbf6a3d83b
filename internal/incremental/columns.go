package incremental

import (
	"fmt"
	"slices"

	"github.com/splitsql/splitsql/internal/tabular"
)

// columnChanges says how the columns now differ from those before, which may be unknown. A guessed
// type counts only in a typed format, since no other shows it.
func columnChanges(before, now []tabular.Column, typed bool) (changes []string) {
	if before == nil {
		return nil
	}
	unmatched, reordered := slices.Clone(before), false
	last := 0 // the place in unmatched of the column that matched last
	for _, c := range now {
		i := slices.IndexFunc(unmatched, func(old tabular.Column) bool { return old.Name == c.Name })
		if i < 0 {
			changes = append(changes, "added "+c.Name)
			continue
		}
		if old := unmatched[i]; old.TypeName() != c.TypeName() && (typed || !c.Guessed) {
			changes = append(changes, fmt.Sprintf("changed %s from %s to %s", c.Name, old.TypeName(), c.TypeName()))
		}
		reordered, last = reordered || i < last, i
		unmatched = slices.Delete(unmatched, i, i+1)
	}
	for _, old := range unmatched {
		changes = append(changes, "removed "+old.Name)
	}
	if reordered {
		changes = append(changes, "changed the order")
	}
	return changes
}
