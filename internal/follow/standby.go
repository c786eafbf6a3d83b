package follow

import (
	"log/slog"
	"time"

	"github.com/splitsql/splitsql/internal/backoff"
	"github.com/splitsql/splitsql/internal/dialect"
)

// outwaitReplay waits, on a standby, for the primary's transactions whose first write has been
// replayed. One that has written nothing yet cannot be seen from there.
func (f *follower) outwaitReplay() error {
	var awaited uint64
	for pause := time.Duration(0); f.spec.Marks.Replay != nil; {
		var oldest, next uint64
		err := f.call.OnConnection(f.scope.Ctx, &f.scope.Meter.Retries, func(c dialect.Conn) (err error) {
			oldest, next, err = f.spec.Marks.Replay(f.scope.Ctx, c)
			return err
		})
		switch {
		case err != nil && (f.spec.IsTransient(err) || f.scope.Ctx.Err() != nil):
			return err
		case err != nil:
			f.sayOnce(slog.LevelWarn, "if the server is a standby, its primary's transactions cannot be waited for, so the lag must cover them", "error", err)
			return nil
		case next == 0:
			return nil
		case pause == 0:
			awaited = next
			f.sayOnce(slog.LevelInfo, "the server is a standby, so the lag must cover the time from a stamp until its transaction's first write is replayed")
		case pause == longestPause && oldest < awaited:
			f.sayOnce(slog.LevelInfo, "waiting for a transaction on the primary, which may write rows below the watermark", "transaction", oldest)
		}
		if oldest >= awaited {
			return nil
		}
		pause = min(2*pause+10*time.Millisecond, longestPause)
		if err := backoff.Sleep(f.scope.Ctx, pause); err != nil {
			return err
		}
	}
	return nil
}
