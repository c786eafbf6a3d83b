package rowbuf

import (
	"database/sql/driver"
	"testing"
	"time"
)

// valueSink turns what it is given back into a driver's value.
type valueSink struct{ got driver.Value }

func (s *valueSink) Scan(v any) error  { s.got = v; return nil }
func (s *valueSink) Int64(v int64)     { s.got = v }
func (s *valueSink) Float64(v float64) { s.got = v }
func (s *valueSink) Time(v time.Time)  { s.got = v }
func (s *valueSink) Text(v []byte)     { s.got = string(v) }
func (s *valueSink) Bytes(v []byte)    { s.got = v }

func TestSinkGetsTheDriversValue(t *testing.T) {
	for _, v := range sourceValues() {
		b, sink := NewBatch(1<<20), &valueSink{got: "the row before"}
		b.AddValues([]driver.Value{v})
		got := outcome(func(...any) error { return NewScanner(make([]Column, 1)).Scan(b, 0, []any{Into{sink}}) }, []any{&sink.got})
		if want := outcome(func(...any) error { return nil }, []any{&v}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
