package checkpoint

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/fingerprint"
)

// samples are what the files in testdata hold. The files are never rewritten: each
// release must read them as these states.
func samples() map[string]*State {
	id := Identity{Query: fingerprint.Of("SELECT * FROM t WHERE a > $1"), Args: fingerprint.Of(7)}
	extremes := Tuple{nil, true, int64(math.MinInt64), uint64(math.MaxUint64), math.Inf(-1), 5e-324, "é<\x00\"", "\xff\xfe", dialect.Blob(""), dialect.Blob("\x00\x80")}
	wide := &Key{Source: 1, Unique: true}
	for range extremes {
		wide.Columns = append(wide.Columns, Column{Name: "k", Form: "value", Desc: true})
	}
	mark := Column{Name: "at", Form: "timestamptz"}
	return map[string]*State{
		"v1-single": {Identity: id, Guarantee: ExactlyOnce, Spans: []Span{{Set: 1, Begun: true, Tally: Tally{3, math.MaxUint64}}}},
		"v1-key": {Identity: id, Strategy: ByKey, Next: 9, Key: wide, Spans: []Span{
			{ID: 4, After: extremes, Through: Tuple{int64(7)}, Begun: true, Tally: Tally{Rows: 12}}, {After: Tuple{int64(9)}, Through: extremes},
		}},
		"v2-arms": {
			Identity: id, Strategy: ByKey, Spans: []Span{{After: Tuple{int64(3)}, Through: Tuple{int64(9)}}, {Arm: 1}},
			Since2: Since2{Arms: []*Key{{Columns: []Column{{Name: "id", Form: "integer"}}}, nil}, Clock: []string{"2026-01-31T09:30:00.25+00:00"}},
		},
		"v2-basis": {
			Identity: id, Strategy: ByKey, Key: &Key{Columns: []Column{{Name: "id", Form: "integer"}}}, Spans: []Span{{Through: Tuple{int64(9)}}},
			Since2: Since2{Basis: &Basis{Columns: fingerprint.Of("id"), Tables: []Table{{
				Name: "public.items", ID: "16390", Key: map[string]fingerprint.Hash{"id": fingerprint.Of("int8")},
				Used: fingerprint.Of("used"), Names: fingerprint.Of("names"), Places: fingerprint.Of("places"),
			}}}},
		},
		"v1-pages": {
			Identity: id, Strategy: ByPage, Pages: &Pages{Count: 90, Identity: fingerprint.Of("files"), Horizon: 1 << 40},
			Spans: []Span{PageRange(-1, 10, 812), PageRange(40, 89, 0)},
		},
		"v1-splits": {
			Strategy: BySplits, Guarantee: AtMostOnce, Next: 3, Growing: true, Latest: fingerprint.Of("third"),
			Spans: []Span{{ID: 1, Name: "day\xff", Split: fingerprint.Of("second"), Begun: true, Tally: Tally{Rows: 2}}},
		},
		"v1-follow": {
			Identity: id, Strategy: ByKey, Key: &Key{Columns: []Column{mark}}, Spans: []Span{{Through: Tuple{"12000-01-02T00:00:00+00:00"}}},
			Follow: &Follow{
				Stamp: mark, Started: true, Low: Tuple{"1969-12-31T23:59:59.5+00:00"}, Shown: Tuple{time.Unix(-1, 5e8).UTC()},
				High: Tuple{"12000-01-02T00:00:00+00:00"}, HighShown: Tuple{time.Date(12000, 1, 2, 0, 0, 0, 0, time.UTC)},
			},
		},
	}
}

func sampleFile(tb testing.TB, name string) []byte {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name+".json"))
	if err != nil {
		tb.Fatal(err)
	}
	return bytes.TrimSpace(data)
}

func TestStoredSamplesOpen(t *testing.T) {
	for name, want := range samples() {
		s, err := Decode(sampleFile(t, name))
		if err != nil || !reflect.DeepEqual(s, want) {
			t.Errorf("%s opens as %+v, %v; want %+v", name, s, err, want)
		}
		if value, err := s.Encode(); err != nil || string(value) != string(sampleFile(t, name)) {
			t.Errorf("%s is stored as %s, %v", name, value, err)
		}
	}
}

func TestBadCheckpoints(t *testing.T) {
	good := sampleFile(t, "v1-key")
	bad := map[string]string{
		"not a checkpoint": `{"a": 1}`,
		"cut short":        string(good[:len(good)/2]),
		"has version 3":    `{"version": 3, "data": {}}`,
		"16 MiB":           strings.Repeat(" ", largestFormat) + string(good),
		"do not fit":       string(seal([]byte(`{"strategy": 1, "spans": [{}]}`))),
	}
	for cause, data := range bad {
		if _, err := Decode([]byte(data)); !errors.Is(err, fault.ErrCheckpointInvalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %q, got %v", cause, err)
		}
	}
	for i := bytes.LastIndexByte(good, ':'); i < len(good); i++ {
		damaged := bytes.Clone(good)
		damaged[i] ^= 1
		if _, err := Decode(damaged); !errors.Is(err, fault.ErrCheckpointInvalid) {
			t.Fatalf("damage at byte %d: %v", i, err)
		}
	}
}

// seal gives any body a right checksum.
func seal(body []byte) []byte {
	body = binary.BigEndian.AppendUint32(bytes.Clone(body), crc32.ChecksumIEEE(body))
	data, _ := json.Marshal(envelope{Version: formatVersion, Data: base64Text.EncodeToString(body)})
	return data
}

func FuzzCheckpoint(f *testing.F) {
	for name, s := range samples() {
		body, _ := json.Marshal(s)
		f.Add(body)
		f.Add(sampleFile(f, name))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, data := range [][]byte{input, seal(input)} {
			c, err := Decode(data)
			if err != nil {
				if !errors.Is(err, fault.ErrCheckpointInvalid) {
					t.Fatal(err)
				}
				continue
			}
			_, _, _ = c.Done(), c.Offsets(), c.Watermark()
			first, err := c.Encode()
			again, second := Decode(first)
			if err = errors.Join(err, second); err != nil {
				t.Fatal(err)
			}
			if second, _ := again.Encode(); !bytes.Equal(first, second) {
				t.Fatalf("%s became %s", first, second)
			}
		}
	})
}
