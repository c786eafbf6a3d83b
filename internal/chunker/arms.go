package chunker

import (
	"context"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/engine"
	"github.com/splitsql/splitsql/internal/rewrite"
)

// Arm is one SELECT of a UNION ALL. Scan is nil if it is read as one chunk, by Uncut.
type Arm struct {
	Scan  *rewrite.Scan
	Uncut dialect.Statement
}

// ByArms reads a UNION ALL, each arm in ranges of a key of its own.
func ByArms(arms []Arm, size Size) engine.Job {
	statements := func(span checkpoint.Span, _ int64) []dialect.Statement {
		if arm := arms[span.Arm]; arm.Scan != nil {
			return arm.Scan.Chunk(span.After, span.Through, 0)
		}
		return []dialect.Statement{arms[span.Arm].Uncut}
	}
	cutters := make([]keyCutter, len(arms))
	for i, arm := range arms {
		cutters[i].scan, cutters[i].exact = arm.Scan, size.Fixed > 0
	}
	cutArm := func(ctx context.Context, c dialect.Conn, rest checkpoint.Span, rows int64) (cut, error) {
		return cutters[rest.Arm].cut(ctx, c, rest, rows)
	}
	return sized(planned{statements: statements}, size, cutArm)
}
