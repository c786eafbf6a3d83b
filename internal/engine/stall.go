package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/splitsql/splitsql/internal/backoff"
	"github.com/splitsql/splitsql/internal/session"
)

const (
	// usualPatience is how long a connection may be silent before the server is asked about it.
	usualPatience = 10 * time.Second
	// checksPerPatience is how often readers are looked at in that time.
	checksPerPatience = 5
)

// errStalled ends the reading of a chunk as a lost connection does.
var errStalled = fmt.Errorf("the connection has gone silent, and the server is not working on its statement: %w", io.ErrUnexpectedEOF)

// watch interrupts readers whose connection has died without closing. Only the server can tell that
// from a slow statement, so it is asked, and must say twice in a row that it has no such statement.
// If it cannot be asked, the reader waits on.
func (e *Engine) watch() error {
	interval := cmp.Or(e.limits.patience, usualPatience) / checksPerPatience
	for backoff.Sleep(e.work, interval) == nil {
		silent := e.silentReaders()
		if len(silent) == 0 {
			continue
		}
		asked := time.Now()
		ages, known := e.inquire()
		e.mu.Lock()
		for _, r := range silent {
			if !known || !r.silent(asked) || r.isAmong(ages, asked) {
				r.missed = false
			} else if r.missed = !r.missed; !r.missed {
				r.chunk.stalls++
				r.interrupt(errStalled)
				r.session.Sever()
			}
		}
		e.mu.Unlock()
	}
	return nil
}

// confirmSessions gives the anchor's connection a limited time for the last check, since it may have
// died unnoticed while others read. The check is then made on another.
func (w *worker) confirmSessions() error {
	if w.session != nil && w.sessions.CanInquire() {
		limited, cancel := context.WithTimeout(w.ctx, usualPatience)
		defer cancel()
		if err := w.sessions.Confirm(limited, w.session); err == nil || limited.Err() == nil || w.ctx.Err() != nil {
			return err
		}
		w.disconnect(true)
	}
	return w.sessions.Confirm(w.ctx, w.session)
}

func (e *Engine) silentReaders() []*reader {
	e.mu.Lock()
	defer e.mu.Unlock()
	var silent []*reader
	for _, w := range e.team {
		if r := w.current; r != nil && r.silent(time.Now()) && e.job.Chunker.Repeatable(r.span) {
			silent = append(silent, r)
		}
	}
	return silent
}

// inquire returns the ages of the statements that the server is working on. If the pool has no
// connection for that, an idle worker lends its own.
func (e *Engine) inquire() (ages []time.Duration, known bool) {
	if ages, known = e.sessions.Working(e.work, nil); known {
		return ages, true
	}
	var lent *session.Session
	e.mu.Lock()
	defer e.mu.Unlock()
	i := slices.IndexFunc(e.team, func(w *worker) bool { return w.resting })
	if i < 0 {
		return nil, false
	}
	lent, e.team[i].lent = e.team[i].session, true
	e.mu.Unlock()
	ages, known = e.sessions.Working(e.io, lent)
	e.mu.Lock()
	e.team[i].lent = false
	e.changed.Broadcast()
	return ages, known
}

// silent reports whether the reader has waited too long for the server. A wrong verdict, as when
// the question reaches another replica, must not keep a chunk from ever ending, so each stall makes
// the next try far more patient. The caller holds the engine's lock.
func (r *reader) silent(now time.Time) bool {
	patience := cmp.Or(r.limits.patience, usualPatience) << min(2*r.chunk.stalls, 16)
	return r.current == r && !r.heard.IsZero() && now.Sub(r.heard) > patience
}

// isAmong reports whether one of the statements of these ages could be the reader's, which began
// after its chunk did, and has run through most of the silence. The caller holds the engine's lock.
func (r *reader) isAmong(ages []time.Duration, asked time.Time) bool {
	const rounding = time.Second
	least, most := asked.Sub(r.heard)/2, time.Since(r.began.at)+rounding
	return slices.ContainsFunc(ages, func(age time.Duration) bool { return age < 0 || age >= least && age <= most })
}
