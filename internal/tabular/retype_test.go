package tabular

import (
	"strings"
	"testing"
	"time"
)

func TestRetype(t *testing.T) {
	for _, c := range []struct {
		from Type
		in   any
		to   string
		want string // in JSON, or empty for an error
	}{
		{Decimal, "12.5", "decimal(6, 2)", "12.50"}, {Decimal, "-0.500", "NUMERIC(1,1)", "-0.5"}, {Decimal, "0", "decimal(3)", "0"},
		{Decimal, "12.345", "decimal(6,2)", ""}, {Decimal, "12345", "decimal(6,2)", ""}, {Decimal, "NaN", "decimal(6,2)", ""},
		{Float64, 1e20, "decimal(30,1)", "100000000000000000000.0"}, {Float64, 1e-7, "decimal(9,8)", "0.00000010"},
		{Decimal, "7.00", "int32", "7"}, {Decimal, "7.5", "int64", ""}, {Int64, int64(1 << 31), "int32", ""},
		{Text, "18446744073709551615", "uint64", "18446744073709551615"}, {Int64, int64(-1), "uint64", ""}, {Text, "", "int64", ""},
		{Decimal, "0.1", "double", "0.1"}, {Float64, 1e300, "float32", ""}, {Text, "cheap", "float64", ""},
		{Int32, int64(1), "bool", "true"}, {Bytes, []byte{0}, "bool", "false"}, {Int32, int64(2), "bool", ""}, {Bool, true, "int32", "1"},
		{Int64, int64(9007199254740993), "text", `"9007199254740993"`}, {Bool, true, "text", `"true"`}, {Text, nil, "int64", "null"},
		{Text, "2024-05-01", "date", `"2024-05-01"`}, {Text, "2024-05-01 10:00", "date", ""}, {Text, "01/05/2024", "date", ""},
		{Text, "2024-05-01T10:00:00.25+05:30", "timestamptz", `"2024-05-01T04:30:00.25Z"`}, {Text, "2024-05-01", "timestamp", `"2024-05-01T00:00:00"`},
		{Instant, time.Unix(86400, 0).UTC(), "date", `"1970-01-02"`}, {Text, "10:00:00", "time", `"10:00:00"`}, {Text, "838:00:00", "time", ""},
		{Text, `{"a": 1}`, "json", `{"a": 1}`}, {Text, `{"a"`, "json", ""}, {Text, "\xff", "bytes", `"/w=="`},
		{Bytes, []byte("0123456789abcdef"), "uuid", `"30313233-3435-3637-3839-616263646566"`}, {Text, "x", "uuid", ""},
	} {
		types, err := ParseTypes([]string{"V=" + c.to})
		columns := []Column{{Name: "v", Type: c.from}}
		if err != nil || (Encoding{Types: types}).Retype(columns) != nil {
			t.Fatalf("%s: %v", c.to, err)
		}
		got, _, err := encode(Encoding{Format: JSONL}, columns, boxedRow{c.in})
		if c.want == "" && (err == nil || !strings.Contains(err.Error(), "--type")) || c.want != "" && string(got) != `{"v":`+c.want+"}\n" {
			t.Errorf("%v as %s: got %s, %v; want %s", c.in, c.to, got, err, c.want)
		}
		if _, _, err := encode(Encoding{Format: Parquet}, columns, boxedRow{c.in}); (err != nil) != (c.want == "") {
			t.Errorf("%v as %s in Parquet: %v", c.in, c.to, err)
		}
	}
}

func TestBadTypes(t *testing.T) {
	for settings, cause := range map[string]string{
		"v": "COLUMN=TYPE", "=text": "COLUMN=TYPE", "v=money": "unknown", "v=decimal": "decimal(P,S)",
		"v=decimal(2,3)": "digits", "v=decimal(77)": "digits", "v=text v=bool": "twice",
	} {
		if _, err := ParseTypes(strings.Fields(settings)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %s", settings, err, cause)
		}
	}
}
