package main

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"
)

// How often progress is shown.
const (
	barInterval  = 200 * time.Millisecond
	lineInterval = 10 * time.Second
)

// display owns standard error while a command runs: a progress bar on a terminal, a line now and
// then elsewhere, and messages in between. Its methods are safe for concurrent use.
type display struct {
	w        io.Writer
	terminal *os.File // nil if w is none
	quiet    bool

	mu       sync.Mutex
	drawn    int    // characters of the bar now on the line
	paused   string // why the read stands still, or empty
	tracking bool
}

// newDisplay returns a display on w. If quiet, it shows warnings only.
func newDisplay(w io.Writer, quiet bool) *display {
	d := &display{w: w, quiet: quiet}
	if os.Getenv("TERM") != "dumb" && isTerminal(w) {
		d.terminal, _ = w.(*os.File)
	}
	return d
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Write prints whole lines above the bar.
func (d *display) Write(p []byte) (int, error) {
	d.draw("")
	return d.w.Write(p)
}

// draw replaces the bar. It uses no escape sequence, so it suits any terminal.
func (d *display) draw(bar string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if bar != "" {
		_, _ = fmt.Fprintf(d.w, "\r%-*s", d.drawn, bar)
	} else if d.drawn > 0 {
		_, _ = fmt.Fprintf(d.w, "\r%*s\r", d.drawn, "")
	}
	d.drawn = len(bar)
}

func (d *display) infof(format string, args ...any) {
	if !d.quiet {
		_, _ = fmt.Fprintf(d, format+"\n", args...)
	}
}

func (d *display) warnf(format string, args ...any) {
	_, _ = fmt.Fprintf(d, "splitsql: warning: "+format+"\n", args...)
}

// logger returns a logger for Options.Logger that shows the library's warnings.
func (d *display) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(d, &slog.HandlerOptions{Level: slog.LevelWarn}))
}

// count words a number of rows: with separators for a person, and without for a log.
func (d *display) count(n int64) string {
	digits := strconv.FormatInt(n, 10)
	if d.terminal != nil {
		digits = humanize.Comma(n)
	}
	if n == 1 {
		return "1 row"
	}
	return digits + " rows"
}

// track shows progress until stop is called. earlier counts the rows of earlier runs, rows returns
// those of this one, and estimate is the expected total, or 0 if that is unknown.
func (d *display) track(earlier, estimate int64, rows func() int64) (stop func()) {
	return d.trackRevised(earlier, func() int64 { return estimate }, rows)
}

// trackRevised is track with an estimate that may change.
func (d *display) trackRevised(earlier int64, estimate, rows func() int64) (stop func()) {
	if d.quiet {
		return func() {}
	}
	interval := lineInterval
	if d.terminal != nil {
		interval = barInterval
	}
	d.setTracking(true)
	start, ticker, done := time.Now(), time.NewTicker(interval), make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				n := rows()
				d.show(status{rows: earlier + n, estimate: estimate(), rate: float64(n) / time.Since(start).Seconds()})
			}
		}
	})
	return sync.OnceFunc(func() {
		ticker.Stop()
		close(done)
		wg.Wait()
		d.setTracking(false)
		d.draw("")
	})
}

// pause shows why the read stands still, until it is called with no reason.
func (d *display) pause(reason string) {
	d.mu.Lock()
	was, hasBar := d.paused, d.tracking && d.terminal != nil
	d.paused = reason
	d.mu.Unlock()
	switch {
	case hasBar:
	case was == "" && reason != "":
		d.infof("Paused: %s.", reason)
	case was != "" && reason == "":
		d.infof("Going on.")
	}
}

func (d *display) setTracking(on bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.tracking = on
}

func (d *display) show(s status) {
	d.mu.Lock()
	state := s.pace()
	if d.paused != "" {
		state = "paused: " + d.paused
	}
	d.mu.Unlock()
	text := d.count(s.rows) + ", " + state
	if d.terminal == nil {
		d.infof("%s", text)
		return
	}
	width, _, err := term.GetSize(int(d.terminal.Fd()))
	if err != nil || width < 2 {
		width = 80
	}
	d.draw(s.bar(text, width-1))
}

// status is the progress at one moment.
type status struct {
	rows, estimate int64
	rate           float64 // rows a second
}

// pace gives the rate, and the time left for as long as the estimate holds.
func (s status) pace() string {
	text := formatRate(s.rate)
	if s.rate > 0 && s.estimate > s.rows {
		seconds := min(float64(s.estimate-s.rows)/s.rate, 1e9)
		text += fmt.Sprintf(", about %s left", time.Duration(seconds+1)*time.Second)
	}
	return text
}

// bar puts a gauge before text if there is an estimate and room, and fits the line to width.
func (s status) bar(text string, width int) string {
	const textRoom = 60 // so that the gauge keeps its size as the numbers change
	if cells := min(width-max(textRoom, len(text)+8), 40); s.estimate > 0 && cells >= 5 {
		share := min(float64(s.rows)/float64(s.estimate), 0.99)
		text = fmt.Sprintf("[%-*s] %2.0f%%  %s", cells, strings.Repeat("=", int(share*float64(cells)))+">", 100*share, text)
	}
	return text[:min(len(text), width)]
}

func formatRate(perSecond float64) string {
	switch {
	case perSecond >= 1e6:
		return fmt.Sprintf("%.2fM rows/s", perSecond/1e6)
	case perSecond >= 1e4:
		return fmt.Sprintf("%.0fk rows/s", perSecond/1e3)
	}
	return fmt.Sprintf("%.0f rows/s", perSecond)
}

// formatElapsed rounds a duration to what a person wants to know.
func formatElapsed(d time.Duration) string {
	switch {
	case d >= time.Minute:
		return d.Round(time.Second).String()
	case d >= time.Second:
		return d.Round(10 * time.Millisecond).String()
	}
	return d.Round(time.Millisecond).String()
}
