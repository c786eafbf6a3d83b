package merge

import (
	"fmt"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rewrite"
	"github.com/splitsql/splitsql/internal/rowbuf"
)

// top merges top rows. The best rows of the whole are among the best of each chunk, so the last
// statement is the caller's own, restricted to their keys.
type top struct {
	*Query
	keys [][]any
	// seen has the keys as text. Through a join, several rows can share one.
	seen  map[string]bool
	bytes int64
}

// mostKeyValues keeps the last statement within what an optimizer turns into lookups. Past its
// limit it would test every row of the table against every key.
const mostKeyValues = 12_000

const errTooManyKeys = rewrite.Refusal("the chunks give too many keys for one statement; lower LIMIT and OFFSET, or make the chunks longer")

func (*top) admit(*rewrite.Query, []string) error { return nil }

func (*top) group([]any) (string, error) { return "", nil }

func (t *top) add(scan *rewrite.Scan, rows *rowbuf.Batch, row int) error {
	key, err := scan.KeyOf(rows, row)
	if err != nil {
		return err
	}
	var text string
	for _, value := range key {
		text += fmt.Sprintf("%T%#[1]v,", value) // on SQLite, a column may hold a text and a blob of the same bytes
	}
	if t.seen[text] {
		return nil
	} else if t.seen == nil {
		t.seen = map[string]bool{}
	}
	t.seen[text], t.keys = true, append(t.keys, key)
	if t.bytes += 2 * int64(len(text)); len(t.keys)*len(key) > mostKeyValues {
		return errTooManyKeys
	} else if t.bytes > t.Memory/2 {
		return rewrite.Refusal("the keys of the chunks' top rows do not fit in Options.Memory; raise it")
	}
	return nil
}

func (t *top) last(scan *rewrite.Scan) dialect.SQL {
	return scan.Among(t.keys, t.text.SQL(t.summary.Limit))
}

func (t *top) fewest() int64 {
	skip, _ := t.text.Integer(t.summary.Skip)
	return min(int64(len(t.keys)), t.Best()) - skip
}
