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

	mu sync.Mutex
	// beat has the latest position, and sent the latest that a heartbeat had room for.
	beat heartbeat
	sent position
	// room is the most bytes of a position that is sent. It is 0 unless a part is being read.
	room   int
	warned bool
}

// try runs fn while heartbeats flow, however slow it is, and words its error for Temporal.
func (a *activities) try(ctx context.Context, fn func(*attempt) error) (err error) {
	t := &attempt{ctx: ctx, number: activity.GetInfo(ctx).Attempt}
	if activity.HasHeartbeatDetails(ctx) {
		if err := activity.GetHeartbeatDetails(ctx, &t.beat); err != nil {
			return permanent(err)
		}
	}
	t.sent = t.beat.position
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

func (t *attempt) limit(room int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.room = room
}

func (t *attempt) send() { activity.RecordHeartbeat(t.ctx, t.nextBeat()) }

// nextBeat repeats the position that the attempt began with until there is a later one that fits.
// An empty heartbeat would erase it.
func (t *attempt) nextBeat() heartbeat {
	t.mu.Lock()
	defer t.mu.Unlock()
	beat := t.beat
	if data, err := json.Marshal(beat.position); err == nil && len(data) <= t.room {
		t.sent = beat.position
	} else if t.room > 0 && !t.warned {
		t.warned = true
		activity.GetLogger(t.ctx).Warn("splitsql: the part's state is too large for a heartbeat, so a retry would repeat more rows; lower Scan.InFlight",
			"bytes", len(data), "most", t.room)
	}
	beat.position = t.sent
	return beat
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
