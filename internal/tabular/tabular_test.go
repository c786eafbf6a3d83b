package tabular

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"
)

// boxedRow is a Row as *sql.Rows would scan it.
type boxedRow []any

func (r boxedRow) Scan(dest ...any) error {
	for i, d := range dest {
		if err := d.(sql.Scanner).Scan(r[i]); err != nil {
			return err
		}
	}
	return nil
}

// encode writes rows as SQL Server's driver would give them, a block for each, by way of a Block.
func encode(e Encoding, columns []Column, rows ...boxedRow) ([]byte, Tally, error) {
	var out bytes.Buffer
	var total Tally
	file, err := e.Create(&out, columns)
	if err != nil {
		return nil, total, err
	}
	scanner, encoder := NewScanner(Driver{Offsets: true}, columns, e.Format), file.NewEncoder()
	for _, r := range rows {
		row, err := scanner.Scan(r)
		if err != nil {
			return nil, total, err
		}
		var block Block
		block.Add(row)
		if err := block.Drain(encoder, len(columns)); err != nil {
			return nil, total, err
		}
		if err := encoder.Seal(); err != nil {
			return nil, total, err
		}
		tally, err := encoder.Commit()
		if err != nil {
			return nil, total, err
		}
		total.Rows, total.Formulas = total.Rows+tally.Rows, total.Formulas+tally.Formulas
	}
	err = file.Close()
	return out.Bytes(), total, err
}

func TestChoose(t *testing.T) {
	for _, c := range []struct{ path, format, codec, want string }{
		{"a.csv", "", "", ".csv"},
		{"a.PARQUET", "", "", ".parquet"},
		{"a.JsonL.GZ", "", "", ".jsonl.gz"},
		{"a.ndjson.zst", "", "", ".jsonl.zst"},
		{"a.gz", "", "", ".csv.gz"},
		{"a.parquet/", "", "", ".parquet"},
		{"a.jsonl.gz/", "", "", ".jsonl.gz"},
		{"a.parquet/b/", "", "", ".csv"},
		{"-", "JSONL", "zstd", ".jsonl.zst"},
		{"a.parquet", "csv", "", ".csv"},
		{"a.csv.gz", "", "none", ".csv"},
		{"a.parquet.gz", "", "", "compressed inside"},
		{"a", "xml", "", `unknown format "xml"`},
		{"a", "", "rar", `unknown compression "rar"`},
	} {
		e, err := Choose(c.path, c.format, c.codec, false)
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && e.Extension() != c.want {
			t.Errorf("%v: got %q, %v", c, e.Extension(), err)
		}
	}
}

func TestSpellings(t *testing.T) {
	india := time.Date(2024, 2, 29, 1, 2, 3, 100, time.FixedZone("", 19800))
	for _, c := range []struct {
		typ       Type
		value     any
		csv, json string
	}{
		{Text, nil, ``, `null`},
		{Text, "", `""`, `""`},
		{Text, `\.`, `"\."`, `"\\."`},
		{Text, "a,\"b\"\r\n\x00", "\"a,\"\"b\"\"\r\n\x00\"", `"a,\"b\"\r\n\u0000"`},
		{Bytes, []byte{}, `\x`, `""`},
		{Bytes, []byte{0, 255}, `\x00ff`, `"AP8="`},
		{Bool, true, `true`, `true`},
		{Int64, int64(math.MinInt64), `-9223372036854775808`, `-9223372036854775808`},
		{Uint64, []byte("18446744073709551615"), `18446744073709551615`, `18446744073709551615`},
		{Float32, float64(float32(0.1)), `0.1`, `0.1`},
		{Float64, math.Copysign(0, -1), `-0`, `-0`},
		{Float64, 1e300, `1e+300`, `1e+300`},
		{Float64, math.Inf(-1), `-Infinity`, `"-Infinity"`},
		{Decimal, []byte("000.50"), `000.50`, `0.50`},
		{Decimal, "NaN", `NaN`, `"NaN"`},
		{JSON, []byte("[1,\n2]"), "\"[1,\n2]\"", `[1, 2]`},
		{UUID, []byte{4, 3, 2, 1, 6, 5, 8, 7, 9, 10, 11, 12, 13, 14, 15, 16}, `01020304-0506-0708-090a-0b0c0d0e0f10`, `"01020304-0506-0708-090a-0b0c0d0e0f10"`},
		{Instant, india, `2024-02-29 01:02:03.0000001+05:30`, `"2024-02-29T01:02:03.0000001+05:30"`},
		{Clock, time.Date(1, 1, 1, 23, 59, 59, 5e8, time.UTC), `23:59:59.5`, `"23:59:59.5"`},
		{Date, time.Date(-43, 3, 15, 0, 0, 0, 0, time.UTC), `0044-03-15 BC`, `"0044-03-15 BC"`},
		{Date, []byte("2023-02-29"), `2023-02-29`, `"2023-02-29"`},
		{Instant, []byte("0000-00-00 00:00:00"), `0000-00-00 00:00:00`, `"0000-00-00 00:00:00"`},
		{Instant, []byte("2024-01-02 03:04:05.060"), `2024-01-02 03:04:05.06+00:00`, `"2024-01-02T03:04:05.06Z"`},
	} {
		for format, want := range map[Format]string{CSV: "v\n" + c.csv + "\n", JSONL: `{"v":` + c.json + "}\n"} {
			got, _, err := encode(Encoding{Format: format}, []Column{{Name: "v", Type: c.typ}}, boxedRow{c.value})
			if err != nil || string(got) != want {
				t.Errorf("%s %#v: got %q, %v; want %q", c.typ, c.value, got, err, want)
			}
		}
	}
}

func TestTimesAgreeWithTheStandardLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := time.Unix(rapid.Int64Range(-62135500000, 253402200000).Draw(t, "seconds"), rapid.Int64Range(0, 1e9-1).Draw(t, "nanos"))
		at = at.In(time.FixedZone("", 60*rapid.IntRange(-840, 840).Draw(t, "zone")))
		var v, parsed Value
		v.setTime(at, true)
		if got, want := string(v.appendTime(nil, Instant, true)), at.Format(time.RFC3339Nano); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
		if text := at.Format("2006-01-02 15:04:05.999999999"); !parsed.parseDateTime([]byte(text)) || parsed.n != v.n || parsed.nanos != v.nanos {
			t.Fatalf("%s was read as %+v", text, parsed)
		}
	})
}

func TestDateCacheTellsDaysApart(t *testing.T) {
	var cache dateCache
	for _, days := range []int64{0, 0, 4096, 0, -4096, -1, -1, 3_000_000, 3_000_000} {
		v := Value{class: classTime, n: days * secondsPerDay}
		if got, want := string(cache.append(nil, &v)), time.Unix(v.n, 0).UTC().Format(time.DateOnly); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTextReadsBack(t *testing.T) {
	columns := []Column{{Name: "a", Type: Text}, {Name: "b", Type: Text}}
	rapid.Check(t, func(t *rapid.T) {
		// encoding/csv drops a carriage return before a line feed, so TestSpellings covers that.
		text := rapid.StringOf(rapid.OneOf(rapid.Rune(), rapid.RuneFrom([]rune("\",\n\\.=-")))).Filter(func(s string) bool { return !strings.Contains(s, "\r") })
		a, b := text.Draw(t, "a"), text.Draw(t, "b")
		data, _, _ := encode(Encoding{Format: CSV}, columns, boxedRow{a, b})
		if records, err := csv.NewReader(bytes.NewReader(data)).ReadAll(); err != nil || len(records) != 2 || !slices.Equal(records[1], []string{a, b}) {
			t.Fatalf("%q reads as %q, %v", data, records, err)
		}
		data, _, _ = encode(Encoding{Format: JSONL}, columns, boxedRow{a, b})
		var got struct{ A, B string }
		if err := json.Unmarshal(data, &got); err != nil || got.A != a || got.B != b || bytes.Count(data, []byte("\n")) != 1 {
			t.Fatalf("%q reads as %q, %v", data, got, err)
		}
	})
}

func TestFormulas(t *testing.T) {
	columns := []Column{{Name: "v", Type: Text}}
	for text, formula := range map[string]bool{
		"=1+1": true, "+1": true, "-2+3": true, "@SUM(A1)": true, "\tx": true, "\rx": true, "  =1": true, "＝1": true, "-": true,
		"-12.5": false, "a=1": false, " ": false, "\uFFFD": false,
	} {
		exact, tally, _ := encode(Encoding{Format: CSV}, columns, boxedRow{text})
		inert, left, _ := encode(Encoding{Format: CSV, Spreadsheet: true}, columns, boxedRow{text})
		if bytes.Contains(exact, []byte("'")) || tally.Formulas == 1 != formula {
			t.Errorf("%q: exact CSV is %q with %d formulas", text, exact, tally.Formulas)
		}
		if !bytes.HasPrefix(inert, []byte("\uFEFFv\n")) || bytes.Contains(inert, []byte(`"'`+text)) != formula || left.Formulas != 0 {
			t.Errorf("%q: spreadsheet CSV is %q", text, inert)
		}
	}
}

func TestCompressedBlocksFormOneStream(t *testing.T) {
	readers := map[Compression]func(io.Reader) (io.Reader, error){
		Gzip: func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
		Zstd: func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
	}
	for codec, open := range readers {
		for want, rows := range map[string][]boxedRow{"": nil, "{\"n\":1}\n{\"n\":2}\n": {{int64(1)}, {int64(2)}}} {
			data, _, _ := encode(Encoding{Format: JSONL, Compression: codec}, []Column{{Name: "n", Type: Int64}}, rows...)
			r, err := open(bytes.NewReader(data))
			if err != nil || len(data) == 0 {
				t.Fatalf("%s: %d bytes, %v", codec, len(data), err)
			}
			if got, err := io.ReadAll(r); err != nil || string(got) != want {
				t.Errorf("%s: got %q, %v; want %q", codec, got, err, want)
			}
		}
	}
}

func TestUniqueNames(t *testing.T) {
	var columns []Column
	for _, name := range []string{"id", "id", "id_2", "", "id"} {
		columns = append(columns, Column{Name: name})
	}
	if got, want := uniqueNames(columns), []string{"id", "id_3", "id_2", "column_4", "id_4"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMisfitsNameTheirColumn(t *testing.T) {
	for _, c := range []struct {
		format Format
		column Column
		value  any
	}{
		{JSONL, Column{Type: Text}, "\xff"},
		{Parquet, Column{Type: Text}, "\xff"},
		{Parquet, Column{Type: Int64}, "many"},
		{Parquet, Column{Type: Int64}, 1.5},
		{Parquet, Column{Type: Float64}, int64(1<<53 + 1)},
		{Parquet, Column{Type: Decimal, Precision: 5, Scale: 2}, "NaN"},
		{Parquet, Column{Type: Decimal, Precision: 5, Scale: 2}, "1.234"},
		{Parquet, Column{Type: Decimal, Precision: 5, Scale: 2}, "1000"},
		{Parquet, Column{Type: Date}, "infinity"},
		{Parquet, Column{Type: Clock}, "24:00:00"},
		{Parquet, Column{Type: Timestamp, Scale: 7}, time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)},
	} {
		c.column.Name = "odd"
		if _, _, err := encode(Encoding{Format: c.format}, []Column{c.column}, boxedRow{c.value}); err == nil || !strings.Contains(err.Error(), `column "odd"`) {
			t.Errorf("%v: got %v", c, err)
		}
	}
}

func TestParquetDecimalsKeepEveryDigit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		precision := rapid.IntRange(1, maxDecimalDigits).Draw(t, "precision")
		scale := rapid.IntRange(0, precision).Draw(t, "scale")
		digits := rapid.OneOf(rapid.Just(strings.Repeat("9", precision)), rapid.StringMatching(fmt.Sprintf("[0-9]{%d}", precision))).Draw(t, "digits")
		sign := rapid.SampledFrom([]string{"", "-"}).Draw(t, "sign")
		var v Value
		v.setText(strings.TrimSuffix(sign+"0"+digits[:precision-scale]+"."+digits[precision-scale:], "."))
		out, ok := leafOf(Column{Type: Decimal, Precision: precision, Scale: scale}).convert(&v, new(arena))
		got := big.NewInt(out.Int64())
		if out.Kind() == parquet.FixedLenByteArray {
			b := out.ByteArray()
			if got.SetBytes(b); b[0] >= 0x80 {
				got.Sub(got, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
			}
		}
		if want, _ := new(big.Int).SetString(sign+digits, 10); !ok || got.Cmp(want) != 0 {
			t.Fatalf("%s became %s, %t", v.b, got, ok)
		}
	})
}
