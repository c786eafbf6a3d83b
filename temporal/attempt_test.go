package temporal

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"go.temporal.io/sdk/testsuite"
)

func TestAHeartbeatKeepsTheLastPositionThatFits(t *testing.T) {
	at := func(rows int64, bytes int) position {
		return position{Rows: rows, State: json.RawMessage(`"` + strings.Repeat("x", bytes) + `"`)}
	}
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(silent)
	env := suite.NewTestActivityEnvironment()
	// An earlier release may have left more than there is room for.
	env.SetHeartbeatDetails(heartbeat{position: at(1, 2000), Farthest: 1})
	read := func(ctx context.Context) error {
		return new(activities).try(ctx, func(a *attempt) error {
			a.limit(1000)
			for _, step := range []struct {
				saved position
				sent  int64
			}{{at(2, 2000), 1}, {at(3, 900), 3}, {at(4, 1000), 3}, {at(5, 10), 5}} {
				if err := a.advance(step.saved); err != nil {
					return err
				}
				if beat := a.nextBeat(); beat.Rows != step.sent || beat.Farthest != step.saved.Rows || a.reached().Rows != step.saved.Rows {
					t.Errorf("after row %d the heartbeat has row %d, and the farthest is %d", step.saved.Rows, beat.Rows, beat.Farthest)
				}
			}
			return nil
		})
	}
	env.RegisterActivity(read)
	if _, err := env.ExecuteActivity(read); err != nil {
		t.Fatal(err)
	}
}

func TestHeartbeatsShareTheMutableState(t *testing.T) {
	const mutableState, bufferedEvents, failure = 8 << 20, 2 << 20, 4 << 10
	for parts := 1; parts <= pageParts; parts++ {
		room, err := Scan{Handler: "h", InFlight: parts}.heartbeatBytes()
		if err != nil || room < 5<<10 || parts*(room+failure)+bufferedEvents > mutableState || parts <= 9 && room <= largestState {
			t.Fatalf("each of %d parts has room for %d bytes: %v", parts, room, err)
		}
	}
}
