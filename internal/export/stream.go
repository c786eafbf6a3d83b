package export

import (
	"context"
	"io"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/tabular"
)

// Stream drains cur into w as one file, closes cur, and returns the number of bytes written.
func Stream(ctx context.Context, cur *splitsql.Cursor, w io.Writer, opts Options) (int64, error) {
	defer func() { _ = cur.Close() }()
	opts = opts.withDefaults()
	columns, err := columnsOf(cur, opts, nil)
	if err != nil {
		return 0, err
	}
	counted := &countingWriter{w: w}
	out := &outlet{stats: opts.Stats, open: func() (tabular.File, error) { return opts.Encoding.Create(counted, columns) }}
	var pause func(splitsql.Checkpoint, func() error) error
	if opts.Encoding.Appendable() {
		// The reader of a slow query should not have to wait for a block to fill.
		pause = func(_ splitsql.Checkpoint, flush func() error) error { return flush() }
	}
	if err = drain(ctx, cur, out, columns, opts, pause); err == nil {
		err = out.ensureFile()
	}
	if err == nil {
		err = out.closeFile()
	}
	return counted.n, err
}

type countingWriter struct {
	w io.Writer
	n int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.w.Write(p)
	c.n += int64(n)
	return n, err
}
