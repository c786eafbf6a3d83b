package dialects

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/splitsql/splitsql/internal/dialect"
)

var (
	errNoNumber = errors.New("give a number")
	errNoTime   = errors.New("give a time, such as 2026-01-31, 2026-01-31 09:30:00 or 2026-01-31T09:30:00Z")
)

// typedMark is a Marks.Key for a database whose columns have types. instant spells a value of a
// zoned column, and is nil if times are to be bound as they were given.
func typedMark(instant func(time.Time) string) func(dialect.Column, any, any) (any, error) {
	return func(column dialect.Column, _, after any) (any, error) {
		switch {
		case column.Tick > 0 && instant != nil:
			return timeKey(column, instant, after)
		case column.Form.Max == 0:
			return nil, nil
		}
		if n := integerOf(after); n != nil {
			return n, nil
		}
		return nil, errors.New("give a whole number")
	}
}

// wallClock cuts a time to microseconds, which no column exceeds. Rounding up would skip a row.
const wallClock = "2006-01-02 15:04:05.000000"

var postgresMark = typedMark(func(t time.Time) string { return t.UTC().Format(wallClock + "Z07:00") })

// mysqlMark checks numbers itself, since MySQL takes text that is no number for 0.
func mysqlMark(column dialect.Column, sample, after any) (any, error) {
	if name := column.Form.Name; name == "decimal" || name == "float" || name == "double" {
		if _, err := strconv.ParseFloat(fmt.Sprint(after), 64); err != nil {
			return nil, errNoNumber
		}
	}
	return typedMark(func(t time.Time) string { return fmt.Sprintf("%d.%06d", t.Unix(), t.Nanosecond()/1000) })(column, sample, after)
}

// integerOf returns an int64, a uint64 above the range of that, or nil.
func integerOf(v any) any {
	text := strings.TrimSpace(fmt.Sprint(v))
	if f, ok := v.(float64); ok {
		text = strconv.FormatFloat(f, 'f', -1, 64)
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return n
	}
	return nil
}

func timeKey(column dialect.Column, instant func(time.Time) string, after any) (any, error) {
	t, _, ok := timeOf(after)
	_, given := after.(time.Time)
	switch _, offset := t.Zone(); {
	case !ok:
		return nil, errNoTime
	case column.Zoned:
		return instant(t), nil
	case given:
		return nil, nil // the driver knows which wall clock it writes for a time.Time
	case offset != 0:
		return nil, errors.New("the column has no time zone, so give the time without one")
	}
	return t.Format(wallClock), nil
}

// timeOf reads a time.Time or its text. Text without a zone is in UTC, and is not zoned.
func timeOf(v any) (t time.Time, zoned, ok bool) {
	if t, ok := v.(time.Time); ok {
		return t, true, true
	}
	text, _ := v.(string)
	text, _, _ = strings.Cut(strings.TrimSpace(text), " m=") // the end of time.Time.String
	if n := len(time.DateOnly); len(text) > n && text[n] == 'T' {
		text = text[:n] + " " + text[n+1:]
	}
	for _, layout := range []string{
		time.DateOnly, "2006-01-02 15:04", time.DateTime,
		time.DateTime + "Z07:00", time.DateTime + "Z07", time.DateTime + " Z07:00", time.DateTime + " -0700 MST",
	} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, len(layout) > len(time.DateTime), true
		}
	}
	return time.Time{}, false, false
}

// sqliteMark goes by the sample, since SQLite compares times by their spelling.
func sqliteMark(_ dialect.Column, sample, after any) (any, error) {
	switch sample := sample.(type) {
	case int64, float64:
		if n, ok := integerOf(after).(int64); ok {
			return n, nil
		}
		if f, err := strconv.ParseFloat(fmt.Sprint(after), 64); err == nil && !math.IsNaN(f) {
			return f, nil
		}
		return nil, errNoNumber
	case string:
		if _, _, ok := timeOf(sample); ok {
			return spellLike(sample, after)
		}
	case dialect.Blob:
		if text, ok := after.(string); ok {
			return dialect.Blob(text), nil
		}
	}
	return nil, nil
}

// spellLike returns text that sorts after the times up to after and before all later ones, if they
// are spelt like sample.
func spellLike(sample string, after any) (any, error) {
	t, zoned, ok := timeOf(after)
	if !ok {
		return nil, errNoTime
	}
	if like, _, _ := timeOf(sample); zoned {
		_, offset := like.Zone()
		t = t.In(time.FixedZone("", offset))
	}
	layout := time.DateTime
	if n := len(time.DateOnly); len(sample) > n && sample[n] == 'T' {
		layout = "2006-01-02T15:04:05"
	}
	// "Z" sorts after a digit, so here the fraction must be as long as the sample's.
	if rest, ok := strings.CutSuffix(sample, "Z"); ok {
		if _, fraction, ok := strings.Cut(rest, "."); ok {
			layout += "." + strings.Repeat("0", len(fraction))
		}
		return t.Format(layout) + "Z", nil
	}
	// Any other ending sorts before a digit, and "~" sorts after every ending.
	return t.Format(layout+".000000000") + "~", nil
}

// mysqlShown corrects what the driver gave for a MySQL TIMESTAMP, which is in the session's zone, by the
// seconds since 1970 that are its key. Other values stay as they are.
func mysqlShown(column dialect.Column, key, shown any) any {
	text, _ := key.(string)
	whole, fraction, _ := strings.Cut(text, ".")
	micros, err := strconv.ParseInt(whole+fraction, 10, 64)
	if err != nil || !column.Zoned || len(fraction) != 6 {
		return shown
	}
	t := time.UnixMicro(micros).UTC()
	if spelt, ok := dialect.PlainValue(shown).(string); ok {
		full := t.Format(time.DateTime + ".000000")
		return full[:min(len(spelt), len(full))]
	}
	return t
}
