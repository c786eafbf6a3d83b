package tabular

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func TestLongValuesStayOutOfStatistics(t *testing.T) {
	type row struct {
		Short string `parquet:"short,optional"`
		Long  string `parquet:"long,optional"`
		Raw   []byte `parquet:"raw,optional"`
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	e, columns := Encoding{Format: Parquet, Compression: None}, []Column{{Name: "short", Type: Text}, {Name: "long", Type: Text}, {Name: "raw", Type: Bytes}}
	var part, joined bytes.Buffer
	file, err := e.Create(&part, columns)
	check(err)
	scanner, encoder := NewScanner(Driver{}, columns, Parquet), file.NewEncoder()
	var want []row
	size := 0
	// The long values begin in the middle of a block, and a column at a time.
	for i := range 2000 {
		r := row{"s", strings.Repeat("a", i+1), []byte{1}}
		if i > 600 && i%100 == 0 {
			r.Long = strings.Repeat(string(rune('a'+i/100)), 100_000)
		}
		if i == 1300 {
			r.Raw = bytes.Repeat([]byte{255}, 100_000)
		}
		want, size = append(want, r), size+len(r.Long)+len(r.Raw)
		values, err := scanner.Scan(boxedRow{r.Short, r.Long, r.Raw})
		check(err)
		if check(encoder.Add(values)); i%1000 == 999 {
			check(encoder.Seal())
			_, err = encoder.Commit()
			check(err)
		}
	}
	check(file.Close())
	path := filepath.Join(t.TempDir(), "part")
	check(os.WriteFile(path, part.Bytes(), 0o600))
	check(e.JoinParquet(&joined, columns, []string{path}, t.Context().Err))

	for _, data := range [][]byte{part.Bytes(), joined.Bytes()} {
		if footer := binary.LittleEndian.Uint32(data[len(data)-8:]); footer > 16<<10 || len(data) > size+size/20 {
			t.Errorf("%d bytes of values give a file of %d with a footer of %d", size, len(data), footer)
		}
		got, err := parquet.Read[row](bytes.NewReader(data), int64(len(data)))
		if !slices.EqualFunc(got, want, func(a, b row) bool { return a.Short == b.Short && a.Long == b.Long && bytes.Equal(a.Raw, b.Raw) }) {
			t.Errorf("the rows differ: %v", err)
		}
		opened, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
		check(err)
		for _, group := range opened.Metadata().RowGroups {
			if string(group.Columns[0].MetaData.Statistics.MaxValue) != "s" {
				t.Error("the short column has lost its bounds")
			}
			// Bounds that are missing in the page index would read as empty, and make a reader skip the page.
			if long := group.Columns[1]; long.MetaData.Statistics.MaxValue == nil && long.ColumnIndexOffset != 0 {
				t.Error("a column without bounds has a page index")
			}
		}
	}
}
