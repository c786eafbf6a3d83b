package dialects

import (
	"context"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
)

// Estimate counts the rows that nested loops examine. Steps with one id are joined in turn.
func (mysqlCatalog) Estimate(ctx context.Context, c dialect.Conn, query dialect.Statement) (dialect.Estimate, error) {
	steps, err := dialect.Records(ctx, c, "EXPLAIN FORMAT=TRADITIONAL "+query.Text, query.Args...)
	if err != nil || len(steps) == 0 {
		return dialect.Estimate{}, err
	} else if _, ok := steps[0]["rows"]; !ok {
		return dialect.Estimate{}, nil // TiDB has columns of its own
	}
	estimate := dialect.Estimate{Known: true, Outermost: steps[0]["table"]}
	top, loops := steps[0]["id"], map[string]float64{}
	// InnoDB doubles its count of a range, up to half the table, and so all the loops that it drives.
	doubled := map[string]bool{}
	for _, step := range steps {
		id, rows := step["id"], max(step.Number("rows"), 1)
		if step["type"] == "ref" && strings.HasPrefix(step["table"], "<derived") {
			rows = 1 // the server's guess of ten would dwarf the work of building the table
		}
		if loops[id] == 0 {
			loops[id] = 1
			if strings.HasPrefix(step["select_type"], "DEPENDENT") {
				loops[id], doubled[id] = loops[top], doubled[top]
			}
		}
		if loops[id] == 1 && mysqlReadsRange(step, steps) {
			doubled[id] = true
		}
		work := rows // with a join buffer the table is read once, not once a row
		if !strings.Contains(step["extra"], "join buffer") {
			loops[id] *= rows
			if work = loops[id] * mysqlSeeks(step); doubled[id] {
				estimate.Excess += work / 2
			}
		}
		if strings.HasPrefix(step["select_type"], "DEPENDENT") {
			estimate.Repeated = max(estimate.Repeated, loops[id])
		}
		estimate.Work += work
		if id == top || step["select_type"] == "DERIVED" {
			estimate.Read = max(estimate.Read, loops[id], rows)
		}
	}
	estimate.Rows = estimate.Read
	if first := steps[0]; strings.HasPrefix(first["table"], "<derived") || strings.Contains(first["extra"], "Using filesort") {
		estimate.Startup = estimate.Work
	}
	return estimate, nil
}

// mysqlReadsRange reports whether a step reads a range of an index, or a derived table that starts with one.
func mysqlReadsRange(step dialect.Record, steps []dialect.Record) bool {
	first := slices.IndexFunc(steps, func(inner dialect.Record) bool { return step["table"] == "<derived"+inner["id"]+">" })
	return step["type"] == "range" || first >= 0 && mysqlReadsRange(steps[first], steps[first+1:])
}

// mysqlSeeks returns the indexes in which a step finds each row. A join through a secondary index
// that lacks a column goes on to the primary one.
func mysqlSeeks(step dialect.Record) float64 {
	if step["type"] == "ref" && step["key"] != "PRIMARY" && !strings.HasPrefix(step["table"], "<") && !strings.Contains(step["extra"], "Using index") {
		return 2
	}
	return 1
}

func (mysqlCatalog) Buffers(ctx context.Context, c dialect.Conn, query dialect.Statement) (bool, error) {
	steps, err := dialect.Records(ctx, c, "EXPLAIN FORMAT=TRADITIONAL "+query.Text, query.Args...)
	return slices.ContainsFunc(steps, func(step dialect.Record) bool {
		return step["id"] == steps[0]["id"] && strings.Contains(step["extra"], "Using temporary")
	}), err
}
