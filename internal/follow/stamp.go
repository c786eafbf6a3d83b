package follow

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/splitsql/splitsql/internal/dialect"
)

// stamp is a value of a time column.
type stamp struct {
	// seconds counts from 1970, in UTC if zoned and else in a zone that only the writer knows.
	seconds float64
	zoned   bool
	tick    time.Duration
	// guessed is true for an integer that looks like the time, and may be an id after all.
	guessed bool
}

// readStamp reads a key value as a time. If sampled, there is no time type, and the text shows the tick.
// An integer near the present's seconds since 1970 is taken for those.
func readStamp(column dialect.Column, key any, sampled bool) (stamp, bool) {
	s := stamp{zoned: column.Zoned, tick: column.Tick}
	if n, ok := key.(int64); ok && time.Since(time.Unix(n, 0)).Abs() < 24*time.Hour {
		return stamp{seconds: float64(n), zoned: true, tick: time.Second, guessed: true}, true
	}
	text, ok := key.(string)
	if !ok || s.tick == 0 && !sampled {
		return stamp{}, false
	}
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && s.zoned {
		s.seconds = seconds
		return s, true
	}
	text = strings.Replace(text, "T", " ", 1)
	for layout, tick := range map[string]time.Duration{
		time.DateOnly: 24 * time.Hour, "2006-01-02 15:04": time.Minute, time.DateTime: time.Second,
		time.DateTime + "Z07:00": time.Second, time.DateTime + " -0700 MST": time.Second,
	} {
		t, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		if s.tick == 0 {
			_, fraction, _ := strings.Cut(text, ".")
			s.zoned, s.tick = len(layout) > len(time.DateTime), tick
			if digits := len(fraction) - len(strings.TrimLeft(fraction, "0123456789")); digits > 0 {
				s.tick = dialect.TickOfDigits(digits)
			}
		}
		s.seconds = float64(t.Unix()) + float64(t.Nanosecond())/1e9
		return s, true
	}
	return stamp{}, false
}

// mayTie reports whether a row stamped at the database's time now could still get this value. A
// stamp without a zone may be in any, and zones lie a multiple of 15 minutes apart, from 12 hours
// west of UTC to 14 hours east.
func (s stamp) mayTie(now, sessionZone float64) bool {
	const zoneStep, farthestWest, farthestEast = 15 * 60, 12 * 3600, 14 * 3600
	age, tick := now-s.seconds, s.tick.Seconds()
	if s.zoned {
		return age < tick && (!s.guessed || age > -tick)
	}
	current := math.Mod(age+farthestEast+tick, zoneStep) < 2*tick && age < farthestWest+tick
	return current || age+max(sessionZone, 0) < tick
}
