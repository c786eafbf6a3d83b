package lookup

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/splitsql/splitsql/internal/dialect"
)

// fetch looks keys up, in parallel, and sets what each found.
func (t *table) fetch(ctx context.Context, keys []*key) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(t.workers)
	for _, some := range split(keys, t.keysPerStatement(), func(k *key) int { return len(k.id) }) {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return t.retry(ctx, func() error { return t.query(ctx, some) })
		})
	}
	return group.Wait()
}

// query runs one statement. It leaves keys alone unless the whole result came.
func (t *table) query(ctx context.Context, keys []*key) error {
	var owners ordinals
	values, dest := make([]any, len(t.Columns)), []any{&owners}
	for i := range values {
		dest = append(dest, &values[i])
	}
	wanted := make([][]any, len(keys))
	for n, k := range keys {
		wanted[n] = k.values
	}
	found, asked := make([][]byte, len(keys)), time.Now()
	var row []byte
	err := dialect.EachRow(ctx, t.pool, t.spec.Lookups.Statement(t.Lookup, wanted), func(rows *sql.Rows) (err error) {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		if slices.ContainsFunc(owners, func(n int) bool { return n < 0 || n >= len(keys) }) {
			return fmt.Errorf("the database answered for keys %v of %d", owners, len(keys))
		}
		row, err = appendRow(row[:0], values)
		for _, n := range owners {
			found[n] = append(found[n], row...)
		}
		return err
	})
	if err != nil {
		return err
	}
	for n, k := range keys {
		k.found, k.asked = matches(found[n]), asked
	}
	return nil
}

// ordinals is the places in a statement of the keys that a row matches.
type ordinals []int

// Scan reads one number, or a list of them with commas.
func (o *ordinals) Scan(src any) error {
	*o = (*o)[:0]
	if n, ok := src.(int64); ok {
		*o = append(*o, int(n))
		return nil
	}
	var list sql.NullString
	if err := list.Scan(src); err != nil {
		return err
	}
	for digits := range strings.FieldsFuncSeq(list.String, func(r rune) bool { return r == ',' }) {
		n, err := strconv.Atoi(digits)
		if err != nil {
			return err
		}
		*o = append(*o, n)
	}
	return nil
}
