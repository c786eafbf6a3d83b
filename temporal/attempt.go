package temporal

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/splitsql/splitsql"
)

// position is a point that a part can continue from. The zero value is its start.
type position struct {
	Checkpoint splitsql.Checkpoint `json:"checkpoint"`
	Rows       int64               `json:"rows"`
	State      json.RawMessage     `json:"state,omitempty"`
}

// heartbeat is the detail of every activity's heartbeats.
type heartbeat struct {
	position
	// Farthest is the most rows that any attempt has saved, and Attempt is the one that did.
	Farthest int64 `json:"farthest,omitempty"`
	Attempt  int32 `json:"attempt,omitempty"`
}

// attempt is one execution of an activity.
type attempt struct {
	ctx    context.Context
	number int32

	mu   sync.Mutex
	beat heartbeat
}

// try runs fn while heartbeats flow, however slow it is, and words its error for Temporal.
func (a *activities) try(ctx context.Context, fn func(*attempt) error) (err error) {
	t := &attempt{ctx: ctx, number: activity.GetInfo(ctx).Attempt}
	if activity.HasHeartbeatDetails(ctx) {
		if err := activity.GetHeartbeatDetails(ctx, &t.beat); err != nil {
			return permanent(err)
		}
	}
	if t.stalled() > outageTries {
		return permanent(fmt.Errorf("giving up after %d attempts without progress; workers may be crashing", outageTries))
	}
	stop := t.keepBeating()
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
		stop()
		if err != nil {
			t.send() // the SDK delivers the last heartbeat of an attempt that fails
			err = a.failure(t, err)
		}
	}()
	return fn(t)
}

func (t *attempt) keepBeating() (stop func()) {
	done := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		for tick := time.Tick(heartbeatInterval); ; {
			select {
			case <-tick:
				t.send()
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		beating.Wait()
	}
}

// send repeats the position that the attempt began with until there is a later one. An empty
// heartbeat would erase it.
func (t *attempt) send() {
	t.mu.Lock()
	beat := t.beat
	t.mu.Unlock()
	activity.RecordHeartbeat(t.ctx, beat)
}

func (t *attempt) reached() position {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.beat.position
}

func (t *attempt) advance(to position) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.beat.position = to; to.Rows > t.beat.Farthest {
		t.beat.Farthest, t.beat.Attempt = to.Rows, t.number
	}
	return t.ctx.Err()
}

func (t *attempt) rewind() { _ = t.advance(position{}) }

// stalled counts the attempts since the last progress, this one included.
func (t *attempt) stalled() int32 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.number - t.beat.Attempt
}
