package engine

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// Scope is what the engines of one cursor share.
type Scope struct {
	// Caller is the caller's context. Ctx also ends with the cursor.
	Caller, Ctx context.Context
	Meter       *Meter
}

// Meter counts what a cursor has done. Any goroutine may use it.
type Meter struct {
	Rows, Chunks, Retries atomic.Int64
	// Steps grows whenever the checkpoint moves by more than a row.
	Steps atomic.Int64
}

// ErrPause says that a checkpoint is to be saved, after which the call is made again.
var ErrPause = errors.New("a checkpoint is to be saved")

// Pause tells a source when to stop waiting, so that a checkpoint can be saved. A nil one never does.
type Pause struct {
	meter *Meter
	every time.Duration
	due   time.Time
	// rows and steps are the meter's at the last save.
	rows, steps int64
}

// NewPause returns one that is wanted when every has passed, and the meter has moved.
func NewPause(meter *Meter, every time.Duration) *Pause {
	return &Pause{meter: meter, every: every, due: time.Now().Add(every)}
}

// Wanted reports whether to save now. idle is true before a wait of unknown length.
func (p *Pause) Wanted(idle bool) bool {
	return p != nil && (idle || time.Until(p.due) <= 0) && (p.meter.Rows.Load() != p.rows || p.meter.Steps.Load() != p.steps)
}

// Take calls save, and starts the next interval when that returns.
func (p *Pause) Take(save func() error) error {
	p.rows, p.steps = p.meter.Rows.Load(), p.meter.Steps.Load()
	err := save()
	p.due = time.Now().Add(p.every)
	return err
}

// deadline returns when Wanted may turn true without any other event, or the zero time.
func (p *Pause) deadline() time.Time {
	if p == nil || time.Until(p.due) <= 0 && !p.Wanted(false) {
		return time.Time{}
	}
	return p.due
}
