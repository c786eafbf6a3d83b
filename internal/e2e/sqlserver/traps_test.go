package sqlserver

import (
	"context"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sqlc-dev/teesql/parser"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

func TestGoldenPlansParse(t *testing.T) {
	text, err := os.ReadFile("../../../dialects/testdata/plans/sqlserver.txt")
	must(t, err)
	chunks := regexp.MustCompile(`(?m)^ByKey .*\n(.*)`).FindAllStringSubmatch(string(text), -1)
	if len(chunks) < 40 {
		t.Fatalf("only %d plans were found", len(chunks))
	}
	for _, chunk := range chunks {
		script, err := parser.Parse(t.Context(), strings.NewReader(chunk[1]))
		if err != nil || len(script.Batches) != 1 || len(script.Batches[0].Statements) != 1 || foreign.MatchString(chunk[1]) || repeatsInOrder(chunk[1]) {
			t.Errorf("not one statement of T-SQL (%v): %s", err, chunk[1])
		}
	}
}

func TestUnknownCLRType(t *testing.T) {
	const query = "SELECT id, agent AS clr FROM orders"
	s, pool := newStandIn(t, "sqlserver")
	db := splitsql.Wrap(pool, splitsql.Options{ChunkRows: 4})
	cursor, err := db.ParallelQuery(t.Context(), query)
	must(t, err)
	if _, err := cursor.ColumnTypes(); err == nil || !strings.Contains(err.Error(), "Point") {
		t.Errorf("ColumnTypes: %v", err)
	}
	testdb.SameRows(t, s.data.Rows(t, query), testdb.Collect(t, cursor))
	must(t, cursor.Close())

	cursor, err = db.ParallelQuery(t.Context(), query)
	must(t, err)
	var rows atomic.Int32
	must(t, cursor.Each(2, func(_ context.Context, b *splitsql.Batch) error {
		for b.Next() {
			rows.Add(1)
		}
		return nil
	}))
	if must(t, cursor.Close()); rows.Load() != 12 {
		t.Errorf("Each gave %d rows", rows.Load())
	}
}

func TestBabelfishRunsWhole(t *testing.T) {
	s, pool := newStandIn(t, "sqlserver")
	s.intercept = func(text string) (string, error) {
		return map[bool]string{true: catalogColumn("id", "bigint", 8, 0) + ", 1 AS babelfish"}[strings.Contains(text, "@@VERSION")], nil
	}
	plan, err := splitsql.Wrap(pool, splitsql.Options{ChunkRows: 4}).Explain(t.Context(), everything)
	if must(t, err); plan.Strategy != splitsql.Single || !strings.Contains(plan.Reason, "Babelfish") {
		t.Errorf("%+v", plan)
	}
}

// The catalog gives each type a scale of 2.
func TestFirstWindowStartsAtAValueOfTheColumn(t *testing.T) {
	east := time.FixedZone("", 2*3600)
	for _, c := range []struct {
		sqlType string
		after   any
		want    string
	}{
		{"date", "2024-02-01 23:59:59", `"2024-02-01"`},
		{"smalldatetime", "2024-02-01 12:00:59.9", `"2024-02-01T12:00:00"`},
		{"datetime", "2024-02-01 12:00:00.0069", `"2024-02-01T12:00:00.003"`},
		{"datetime", "2024-02-01 23:59:59.999", `"2024-02-01T23:59:59.997"`},
		{"datetime2", "2024-02-01 12:00:00.129", `"2024-02-01T12:00:00.12"`},
		{"datetime2", time.Date(2024, 2, 1, 12, 0, 0, 999e6, east), `"2024-02-01T12:00:00.99"`},
		{"datetime2", "2024-02-01T12:00:00+02:00", "has no time zone"},
		{"datetimeoffset", "2024-02-01T12:00:00.129+02:00", `"2024-02-01T10:00:00.12+00:00"`},
		{"datetimeoffset", "2024-02-01 12:00", `"2024-02-01T12:00:00+00:00"`},
		{"datetime", "02/01/2024", "give a time"},
		{"timestamp", 2001, "< MIN_ACTIVE_ROWVERSION()"},
		{"timestamp", "0x00000000000007D1", "0x7, 0xd1}"},
		{"timestamp", []byte{0, 0, 0, 0, 0, 0, 7, 0xd1}, "0x7, 0xd1}"},
		{"timestamp", "the last", "give a rowversion"},
	} {
		s, pool := newStandIn(t, "sqlserver")
		s.intercept = func(text string) (string, error) {
			switch {
			case strings.Contains(text, "sys.objects o"):
				return catalogColumn("agent", c.sqlType, 8, 0), nil
			case strings.Contains(text, "splitsql_key_0"), strings.Contains(text, "IS NOT NULL"):
				return "SELECT 1, 1 WHERE 0", nil
			}
			return "", nil
		}
		mark := splitsql.Watermark{Column: "agent", After: c.after, Lag: time.Millisecond}
		cursor, err := splitsql.Wrap(pool, splitsql.Options{}).Follow(t.Context(), splitsql.Checkpoint{}, mark, "SELECT agent FROM orders")
		got := s.log.String()
		if err != nil {
			got = err.Error()
		} else {
			must(t, cursor.Close())
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s after %v: no %s in %s", c.sqlType, c.after, c.want, got[max(0, len(got)-300):])
		}
	}
}

func TestFollowRefusesReadpast(t *testing.T) {
	_, pool := newStandIn(t, "sqlserver")
	_, err := splitsql.Wrap(pool, splitsql.Options{}).Follow(t.Context(), splitsql.Checkpoint{}, splitsql.Watermark{Column: "id", Lag: time.Second}, everything+" WITH (READPAST)")
	if err == nil || !strings.Contains(err.Error(), "READPAST skips") {
		t.Error(err)
	}
}
