package jobs

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/splitsql/splitsql/internal/redact"
)

// Claim is a run's exclusive hold on its job. It is good until the function given
// to [Store.Run] returns, and is safe for concurrent use.
type Claim struct {
	store  *Store
	name   string
	job    Job
	number int64

	// token tells this run from one with the same number in a job that was
	// deleted and created again.
	token string

	mu    sync.Mutex // held throughout a Save, so that saves commit in the order of their stamps
	saved stamp
}

// Progress is what a run has achieved so far.
type Progress struct {
	Inputs  map[string]any // new values for inputs that the job may edit
	Outputs []Output       // added to the run's, or in place of those with the same side and name
	Rows    int64          // the run's row count so far; 0 leaves it as it is
}

// Job returns the job as it was when the run started.
func (c *Claim) Job() Job { return c.job }

// Number returns the number of the run.
func (c *Claim) Number() int64 { return c.number }

// Save stores p in one transaction. It stands whatever becomes of the run, so the
// next run can go on from there. An input that the user has edited since the run
// started keeps the user's value. Once another run has taken over, Save stores
// nothing and gives [ErrClaimLost].
func (c *Claim) Save(ctx context.Context, p Progress) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.saved.step++
	return c.fenced(ctx, func(q session) error {
		if err := q.writeInputs(ctx, c.name, p.Inputs, JobOnly, c.saved); err != nil {
			return err
		}
		if err := q.writeOutputs(ctx, c.name, c.number, p.Outputs); err != nil || p.Rows == 0 {
			return err
		}
		return q.Exec(ctx, `UPDATE splitsql_runs SET row_count = ? WHERE job = ? AND run = ?`, p.Rows, c.name, c.number)
	})
}

func (s *Store) claim(ctx context.Context, job string, opts RunOptions) (*Claim, error) {
	c := &Claim{store: s, name: job, token: rand.Text()}
	holder := storable(opts.Holder)
	err := s.change(ctx, job, func(q session) (err error) {
		if err := q.requireIdle(ctx, job, holder); err != nil {
			return err
		}
		if c.saved.revision, err = q.nextRevision(ctx, job); err != nil {
			return err
		}
		if c.job, err = q.job(ctx, job); err != nil {
			return err
		}
		if c.number, err = q.nextRun(ctx, job); err != nil {
			return err
		}
		inputs, err := encode(c.job.values())
		if err != nil {
			return err
		}
		return q.Exec(ctx, `INSERT INTO splitsql_runs (job, run, status, token, holder, started_ms, seen_ms, lease_ms, row_count, error, inputs)
			VALUES (?, ?, 'running', ?, ?, {now}, {now}, ?, 0, '', ?)`,
			job, c.number, c.token, holder, opts.Lease.Milliseconds(), inputs)
	})
	return c, err
}

func (q session) nextRun(ctx context.Context, job string) (number int64, err error) {
	if err := q.Exec(ctx, `UPDATE splitsql_jobs SET last_run = last_run + 1 WHERE name = ?`, job); err != nil {
		return 0, err
	}
	err = q.Scan(ctx, `SELECT last_run FROM splitsql_jobs WHERE name = ?`, []any{job}, &number)
	return number, err
}

// requireIdle gives ErrRunning if a live run holds the job's claim. It marks a
// dead one abandoned, which fences it. Only a job's last run can hold the claim.
func (q session) requireIdle(ctx context.Context, job, holder string) error {
	var (
		number, left int64
		heldBy       string
	)
	err := q.Scan(ctx, `SELECT r.run, r.holder, r.seen_ms + r.lease_ms - {now}
		FROM splitsql_jobs j JOIN splitsql_runs r ON r.job = j.name AND r.run = j.last_run
		WHERE j.name = ? AND r.status = 'running'`, []any{job}, &number, &heldBy, &left)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil
	case err != nil:
		return err
	case left > 0 && (holder == "" || holder != heldBy):
		wait := (time.Duration(left) * time.Millisecond).Truncate(time.Second) + time.Second
		return fmt.Errorf("%w as run %d; if that run has died, its claim expires within %v", ErrRunning, number, wait)
	}
	return q.Exec(ctx, `UPDATE splitsql_runs SET status = 'abandoned' WHERE job = ? AND run = ?`, job, number)
}

// fenced renews the claim and calls write in the same transaction, unless the
// claim is gone. A claim that expired and that nobody took is still good.
func (c *Claim) fenced(ctx context.Context, write func(session) error) error {
	held := false
	err := c.store.change(ctx, c.name, func(q session) error {
		var n int
		err := q.Scan(ctx, `SELECT COUNT(*) FROM splitsql_runs WHERE job = ? AND run = ? AND token = ? AND status = 'running'`,
			[]any{c.name, c.number, c.token}, &n)
		if err != nil {
			return err
		}
		if held = n > 0; !held {
			return ErrClaimLost
		}
		if err := q.Exec(ctx, `UPDATE splitsql_runs SET seen_ms = {now} WHERE job = ? AND run = ?`, c.name, c.number); err != nil {
			return err
		}
		return write(q)
	})
	if !held && errors.Is(err, ErrNotFound) {
		return wrap(c.name, fmt.Errorf("%w: the job was deleted", ErrClaimLost))
	}
	return err
}

// keep renews the claim until ctx ends, or returns why it was lost.
func (c *Claim) keep(ctx context.Context, lease time.Duration) error {
	ticker := time.NewTicker(lease / 3)
	defer ticker.Stop()
	for renewed := time.Now(); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		began := time.Now()
		// A renewal that has begun may finish: cancelling costs the pool a connection.
		tryCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), max(lease, time.Second))
		err := c.fenced(tryCtx, func(session) error { return nil })
		cancel()
		switch {
		case err == nil:
			renewed = began
		case errors.Is(err, ErrClaimLost):
			return err
		case time.Since(renewed) >= lease:
			return fmt.Errorf("jobs: %w, as it could not be renewed: %w", ErrClaimLost, err)
		}
	}
}

// finish records the end of the run, which releases the claim.
func (c *Claim) finish(ctx context.Context, failure error) (Run, error) {
	status, message := Succeeded, ""
	if failure != nil {
		status, message = Failed, storable(redact.Passwords(failure.Error()))
	}
	run := Run{Number: c.number, Status: Abandoned}
	var ended Run
	err := c.fenced(ctx, func(q session) (err error) {
		err = q.Exec(ctx, `UPDATE splitsql_runs SET status = ?, error = ? WHERE job = ? AND run = ?`,
			string(status), message, c.name, c.number)
		if err != nil {
			return err
		}
		ended, err = q.run(ctx, c.name, c.number)
		return err
	})
	if err == nil {
		run = ended
	}
	return run, err
}
