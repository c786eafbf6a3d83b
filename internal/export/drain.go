package export

import (
	"context"
	"sync"
	"time"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/tabular"
)

// tick is how often a drain may stop to make its work durable.
const tick = 500 * time.Millisecond

// outlet hands out the encoders of the current file, and writes their blocks one at a time.
type outlet struct {
	open  func() (tabular.File, error)
	stats *Stats

	mu       sync.Mutex
	file     tabular.File // nil until a row needs one
	idle     []tabular.Encoder
	rows     int64 // written to file
	formulas int64 // written to any file
}

func (o *outlet) take() (tabular.Encoder, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := o.ensureFile(); err != nil {
		return nil, err
	}
	if n := len(o.idle) - 1; n >= 0 {
		e := o.idle[n]
		o.idle = o.idle[:n]
		return e, nil
	}
	return o.file.NewEncoder(), nil
}

// commit writes a sealed block, and takes its encoder back.
func (o *outlet) commit(e tabular.Encoder) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	tally, err := e.Commit()
	o.rows += tally.Rows
	o.formulas += tally.Formulas
	o.stats.Formulas.Add(tally.Formulas)
	o.idle = append(o.idle, e)
	return err
}

// ensureFile and closeFile need mu, or a feeder that is flushed and at rest.
func (o *outlet) ensureFile() error {
	if o.file != nil {
		return nil
	}
	file, err := o.open()
	if err == nil {
		o.file = file
	}
	return err
}

func (o *outlet) closeFile() error {
	file := o.file
	o.file, o.idle, o.rows = nil, nil, 0
	return file.Close()
}

// feeder moves rows from a cursor to an outlet.
type feeder interface {
	run(ctx context.Context, cur *splitsql.Cursor) error
	// flush writes every row that has been read. It is called between rows, or after run.
	flush() error
}

// drain writes all rows of cur to out. At each tick it calls pause, if that is set, while no row is
// being read or encoded: once pause has called flush, out holds exactly what the checkpoint has handled.
func drain(ctx context.Context, cur *splitsql.Cursor, out *outlet, columns []tabular.Column, opts Options,
	pause func(at splitsql.Checkpoint, flush func() error) error,
) error {
	var f feeder = &scattered{out: out, opts: opts, columns: columns, lanes: make([]lane, opts.encoders())}
	// One plain query may have an order that the plan cannot see, such as a view's. And a batch is
	// handled whole, which under a low rate would put checkpoints minutes apart.
	if plan := cur.Plan(); plan.Ordered || plan.Strategy == splitsql.Single || opts.Rate > 0 {
		f = &sequential{out: out, opts: opts, columns: columns, block: new(tabular.Block)}
	}
	if pause != nil {
		cur.OnCheckpoint(tick, func(at splitsql.Checkpoint) error { return pause(at, f.flush) })
	}
	if err := f.run(ctx, cur); err != nil {
		return err
	}
	return f.flush()
}

// scattered scans and encodes on every goroutine of Each, and writes blocks as they fill.
type scattered struct {
	out     *outlet
	opts    Options
	columns []tabular.Column
	lanes   []lane
}

type lane struct {
	scanner *tabular.Scanner
	encoder tabular.Encoder // nil while the lane holds no rows
}

func (s *scattered) run(_ context.Context, cur *splitsql.Cursor) error {
	for i := range s.lanes {
		s.lanes[i].scanner = tabular.NewScanner(s.opts.Driver, s.columns, s.opts.Encoding.Format)
	}
	return cur.Each(len(s.lanes), func(_ context.Context, batch *splitsql.Batch) error {
		l, rows := &s.lanes[batch.Worker()], int64(0)
		for ; batch.Next(); rows++ {
			row, err := l.scanner.Scan(batch)
			if err != nil {
				return err
			}
			if err := s.add(l, row); err != nil {
				return err
			}
		}
		s.opts.Stats.Rows.Add(rows)
		return batch.Err()
	})
}

func (s *scattered) add(l *lane, row []tabular.Value) (err error) {
	if l.encoder == nil {
		if l.encoder, err = s.out.take(); err != nil {
			return err
		}
	}
	if err := l.encoder.Add(row); err != nil || !l.encoder.Full() {
		return err
	}
	return s.write(l)
}

func (s *scattered) write(l *lane) error {
	e := l.encoder
	if e == nil {
		return nil
	}
	l.encoder = nil
	if err := e.Seal(); err != nil {
		return err
	}
	return s.out.commit(e)
}

func (s *scattered) flush() error {
	for i := range s.lanes {
		if err := s.write(&s.lanes[i]); err != nil {
			return err
		}
	}
	return nil
}

// sequential keeps the cursor's order. It copies rows into blocks, encodes each block on a
// goroutine of its own, and writes the blocks oldest first.
type sequential struct {
	out     *outlet
	opts    Options
	columns []tabular.Column
	block   *tabular.Block
	queue   []encoding
}

// encoding is a block in flight.
type encoding struct {
	block   *tabular.Block
	encoder tabular.Encoder
	done    chan error
}

func (s *sequential) run(ctx context.Context, cur *splitsql.Cursor) error {
	// Rows are counted and paced in steps: a hundredth of a second's worth, under a rate.
	step := 256
	if s.opts.Rate > 0 {
		step = min(step, max(s.opts.Rate/100, 1))
	}
	scanner, size, uncounted := tabular.NewScanner(s.opts.Driver, s.columns, s.opts.Encoding.Format), s.opts.Encoding.BlockSize(), 0
	defer func() { s.opts.Stats.Rows.Add(int64(uncounted)) }()
	for cur.Next() {
		row, err := scanner.Scan(cur)
		if err != nil {
			return err
		}
		if s.block.Add(row); s.block.Size() >= size {
			if err := s.submit(); err != nil {
				return err
			}
		}
		if uncounted++; uncounted == step {
			s.opts.Stats.Rows.Add(int64(step))
			uncounted = 0
			if err := s.opts.Pace.WaitN(ctx, step); err != nil {
				return err
			}
		}
	}
	if err := cur.Err(); err != nil {
		return err
	}
	return s.opts.Pace.WaitN(ctx, uncounted) // or many small tables would escape the rate
}

// submit starts encoding the current block, after making room in the queue.
func (s *sequential) submit() error {
	job := encoding{block: s.block, done: make(chan error, 1)}
	s.block = new(tabular.Block)
	if len(s.queue) >= s.opts.encoders() {
		if err := s.writeOldest(); err != nil {
			return err
		}
	}
	var err error
	if job.encoder, err = s.out.take(); err != nil {
		return err
	}
	s.queue = append(s.queue, job)
	go func() {
		err := job.block.Drain(job.encoder, len(s.columns))
		if err == nil {
			err = job.encoder.Seal()
		}
		job.done <- err
	}()
	return nil
}

// writeOldest also reuses the oldest block's memory as the current block, which must be empty.
func (s *sequential) writeOldest() error {
	job := s.queue[0]
	s.queue = s.queue[1:]
	if err := <-job.done; err != nil {
		return err
	}
	s.block = job.block
	return s.out.commit(job.encoder)
}

func (s *sequential) flush() error {
	if s.block.Len() > 0 {
		if err := s.submit(); err != nil {
			return err
		}
	}
	for len(s.queue) > 0 {
		if err := s.writeOldest(); err != nil {
			return err
		}
	}
	return nil
}
