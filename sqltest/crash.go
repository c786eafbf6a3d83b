package sqltest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/splitsql/splitsql"
)

// Job is resumable work for [CrashAtEveryRow].
type Job struct {
	// Reset clears the job's effects before each trial. It may be nil.
	Reset func()
	// Run does the work that remains in from, and stores checkpoints with save.
	Run func(ctx context.Context, db *splitsql.DB, from splitsql.Checkpoint, save func(splitsql.Checkpoint) error) error
	// Check says what is wrong with the effects at the end of a trial.
	Check func() error
}

// CrashAtEveryRow makes one trial for each n from 0 to the number of rows that job reads, and a
// last one without a crash. A trial runs the job until it crashes after row n, runs it again from
// the checkpoint that it saved last, and checks it. The result is the error of the first trial
// that fails, with its n.
//
// A crash is [ErrInjected] from the cursor, which Run must return. A dead process stores nothing,
// so from then on save fails too. The time taken grows with the square of the rows.
func CrashAtEveryRow(ctx context.Context, table Table, opts splitsql.Options, job Job, disturbances ...Disturbance) error {
	if job.Run == nil || job.Check == nil {
		return errors.New("sqltest: a Job needs Run and Check")
	}
	for n := 0; ; n++ {
		crash := &countdown{left: n}
		inject := Disturbance{apply: func(r *rehearsal) { r.fault = crash }}
		db, err := Open(table, opts, append(slices.Clip(disturbances), inject)...)
		if err != nil {
			return err
		}
		err = errors.Join(job.trial(ctx, db, crash), db.Close())
		switch {
		case err != nil && crash.hasStruck():
			return fmt.Errorf("sqltest: with a crash after row %d: %w", n, err)
		case err != nil:
			return fmt.Errorf("sqltest: without a crash: %w", err)
		case !crash.hasStruck():
			return nil
		}
	}
}

func (j Job) trial(ctx context.Context, db *splitsql.DB, crash *countdown) error {
	if j.Reset != nil {
		j.Reset()
	}
	var disk store
	err := j.Run(ctx, db, splitsql.Checkpoint{}, func(c splitsql.Checkpoint) error {
		if crash.hasStruck() {
			return ErrInjected
		}
		return disk.save(c)
	})
	if crash.hasStruck() {
		if err == nil {
			return errors.New("the job reported success; it must return the cursor's Err")
		}
		err = j.resume(ctx, db, &disk)
	}
	if err != nil {
		return err
	}
	return j.Check()
}

func (j Job) resume(ctx context.Context, db *splitsql.DB, disk *store) error {
	var from splitsql.Checkpoint
	if err := from.Scan(disk.stored); err != nil {
		return err
	}
	if err := j.Run(ctx, db, from, disk.save); err != nil {
		return fmt.Errorf("resuming: %w", err)
	}
	return nil
}

// store keeps a checkpoint in the form in which it would outlive a process.
type store struct {
	mu     sync.Mutex
	stored any
}

func (s *store) save(c splitsql.Checkpoint) error {
	value, err := c.Value()
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stored = value
	return nil
}
