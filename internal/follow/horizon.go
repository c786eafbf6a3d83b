package follow

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fault"
)

// horizon is the upper end of a window, and when the rows below it will all have been stamped.
type horizon struct {
	// high is nil if no row is above the mark.
	high, shown checkpoint.Tuple
	ready       time.Time
}

// findHorizon reads the highest mark. A row that is stamped later can tie with that for one tick of
// a time column. A short tick is waited out, and with a longer one the value is held back.
func (f *follower) findHorizon(retries *atomic.Int64) (*horizon, error) {
	var h *horizon
	ctx, column := f.scope.Ctx, f.mark.Column
	err := f.call.OnConnection(ctx, retries, func(c dialect.Conn) error {
		if ok, err := f.resolveAfter(c); !ok {
			h = new(horizon)
			return err
		}
		above := f.mark.Above()
		for {
			var err error
			if h, err = f.highest(c, above); err != nil || h.high == nil {
				return err
			}
			stamp, ok := readStamp(column.Column, h.high[0], f.spec.Marks.Sampled)
			if !ok || stamp.tick <= f.lag {
				h.ready = h.ready.Add(stamp.tick)
				return nil
			}
			var now, zone float64
			if err := dialect.ScanRow(ctx, c, dialect.Statement{Text: f.spec.Marks.Clock}, &now, &zone); err != nil || !stamp.mayTie(now, zone) {
				h.ready = time.Now().Add(f.lag) // a row could tie until the clock was read
				return err
			}
			f.explainHold(stamp, now, zone)
			above = dialect.And(f.mark.Above(), column.Form.Condition(column.SQL, "<", h.high[0]), f.notFuture(stamp, h.high[0], now, zone))
		}
	})
	return h, err
}

// explainHold says why the newest rows are not in the window. That is routine for the present tick,
// and a surprise for a stamp ahead of the clock, whose rows may wait for hours.
func (f *follower) explainHold(held stamp, now, sessionZone float64) {
	if !held.zoned {
		now += max(sessionZone, 0)
	}
	ahead := time.Duration(min(held.seconds-now, 1e9)) * time.Second
	if ahead <= held.tick {
		f.sayOnce(slog.LevelInfo, "the newest rows are held back for a later window, since a new row could still get their value", "tick", held.tick)
		return
	}
	f.sayOnce(slog.LevelWarn, "rows stamped ahead of the database's clock are held back until it passes them; "+
		"if the column holds local time, a lag of at least one tick reads them now", "ahead", ahead, "tick", held.tick)
}

// resolveAfter turns Watermark.After into the column's own key value, which becomes the low mark.
// It reports false for a table that has no sample to go by, and so no row to read.
func (f *follower) resolveAfter(c dialect.Conn) (bool, error) {
	if f.mark.After == nil || f.mark.Low != nil {
		return true, nil
	}
	var sample any
	if f.spec.Marks.Sampled {
		h, err := f.highest(c, nil)
		if err != nil || h.high == nil {
			return false, err
		}
		sample = h.high[0]
	}
	key, err := f.spec.Marks.Key(f.mark.Column.Column, sample, dialect.PlainValue(f.mark.After))
	if err != nil {
		return false, fault.Misuse("Watermark.After does not fit the column %s: %v", f.mark.Ref.Name, err)
	}
	if key != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.mark.Low = checkpoint.Tuple{key}
	}
	return true, nil
}

// notFuture leaves out the stamps that lie ahead of the clock. All of them are held back, and
// finding that out one value at a time would take a query for each.
func (f *follower) notFuture(held stamp, sample any, now, sessionZone float64) dialect.SQL {
	if held.guessed {
		return nil
	} else if !held.zoned {
		now += max(sessionZone, 0)
	}
	present, column := time.Unix(int64(now)+1, 0).UTC().Format(time.RFC3339), f.mark.Column
	key, _ := f.spec.Marks.Key(column.Column, sample, present) // a column that takes no time gets no bound
	if key == nil {
		return nil
	}
	return column.Form.Condition(column.SQL, "<=", key)
}

func (f *follower) highest(c dialect.Conn, condition dialect.SQL) (*horizon, error) {
	var key, shown any
	column := f.mark.Column
	err := dialect.ScanRow(f.scope.Ctx, c, f.query.Highest(column, condition), &key, &shown)
	h := &horizon{ready: time.Now().Add(f.lag)}
	if errors.Is(err, sql.ErrNoRows) {
		return h, nil
	} else if err != nil {
		return nil, err
	}
	if key, err = column.Form.Value(key); f.spec.Marks.Shown != nil {
		shown = f.spec.Marks.Shown(column.Column, key, shown)
	}
	h.high, h.shown = checkpoint.Tuple{key}, shownValue(shown)
	return h, err
}

// shownValue returns v for Checkpoint.Watermark, in a type that the stored format keeps.
func shownValue(v any) checkpoint.Tuple {
	plain, err := driver.DefaultParameterConverter.ConvertValue(v)
	if err != nil || plain == nil {
		return nil
	}
	switch value := plain.(type) {
	case []byte:
		plain = string(value)
	case time.Time:
		plain = value.Round(0).UTC()
	}
	return checkpoint.Tuple{plain}
}
