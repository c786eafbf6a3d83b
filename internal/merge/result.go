package merge

import (
	"database/sql/driver"
	"io"

	"github.com/splitsql/splitsql/internal/rowbuf"
)

// result is the merged rows, under the columns of the plain query.
type result struct {
	rowbuf.Meta
	batches []*rowbuf.Batch
	// next is a row of the first batch.
	next int
}

// add returns the bytes that the row takes.
func (r *result) add(values []any) int64 {
	const batchBytes = 64 << 10
	if len(r.batches) == 0 || r.batches[len(r.batches)-1].Full() {
		r.batches = append(r.batches, rowbuf.NewBatch(batchBytes))
	}
	batch, row := r.batches[len(r.batches)-1], make([]driver.Value, len(values))
	for i, v := range values {
		row[i] = v
	}
	before := batch.Used()
	batch.AddValues(row)
	return int64(batch.Used() - before)
}

func (r *result) Next(dest []driver.Value) (err error) {
	if len(r.batches) > 0 && r.next == r.batches[0].Len() {
		r.batches[0], r.batches, r.next = nil, r.batches[1:], 0
	}
	if len(r.batches) == 0 {
		return io.EOF
	}
	for i := 0; i < len(dest) && err == nil; i++ {
		dest[i], err = r.batches[0].Value(r.next, i)
	}
	r.next++
	return err
}

func (r *result) Close() error {
	r.batches = nil
	return nil
}
