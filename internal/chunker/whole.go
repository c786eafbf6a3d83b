package chunker

import (
	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/engine"
)

// Whole reads a statement, untouched, as one chunk. A large result that is not split still gains:
// its rows are cheaper, and are read while the consumer works on earlier ones.
func Whole(statement dialect.Statement) engine.Job {
	statements := func(checkpoint.Span, int64) []dialect.Statement { return []dialect.Statement{statement} }
	return engine.Job{Chunker: planned{statements: statements}}
}
