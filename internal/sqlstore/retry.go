package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/splitsql/splitsql/internal/backoff"
)

// Retry calls try until it succeeds. After each failure, counted from 1, policy says whether to go
// on and how soon. If ctx ends in a pause, the error holds its cause and the last failure.
func Retry(ctx context.Context, try func() error, policy func(failures int, err error) (pause time.Duration, again bool)) error {
	for failures := 1; ; failures++ {
		err := try()
		if err == nil {
			return nil
		}
		pause, again := policy(failures, err)
		if !again {
			return err
		}
		if ended := backoff.Sleep(ctx, pause); errors.Is(err, ended) {
			return err
		} else if ended != nil {
			return fmt.Errorf("%w: %w", ended, err)
		}
	}
}
