package tabular

import (
	"bytes"
	"testing"
	"time"
)

func TestParquetKeepsTimesOfSevenDigits(t *testing.T) {
	own := Column{Name: "v", Type: Timestamp, Scale: 7}
	first, last, usual := time.Time{}, time.Date(9999, 12, 31, 23, 59, 59, 999999900, time.UTC), time.Unix(1e9, 100).UTC()
	for _, c := range []struct {
		chosen []string
		value  time.Time
		fits   bool
	}{
		{nil, first, true}, {nil, last, true},
		{[]string{"v=timestamp"}, first, true}, {[]string{"v=timestamp"}, usual, false},
		{[]string{"v=timestamp(9)"}, usual, true}, {[]string{"v=timestamp(9)"}, first, false},
	} {
		types, err := ParseTypes(c.chosen)
		e, columns := Encoding{Format: Parquet, Types: types}, []Column{own}
		if err != nil || e.Retype(columns) != nil {
			t.Fatal(c.chosen, err)
		}
		if _, _, err := encode(e, columns, boxedRow{c.value}); (err == nil) != c.fits {
			t.Errorf("%v as %v: %v", c.value, c.chosen, err)
		}
		if c.chosen != nil {
			continue
		}
		text, _, _ := encode(Encoding{Format: JSONL}, columns, boxedRow{c.value})
		if !bytes.Contains(text, []byte(c.value.Format("2006-01-02 15:04:05.9999999"))) || len(e.Doubts(columns).Times) != 1 || columns[0].Unspelt() != own {
			t.Errorf("%+v gives %s", columns[0], text)
		}
	}
}
