package splitsql

import (
	"cmp"
	"context"
	"time"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rewrite"
	"github.com/splitsql/splitsql/internal/rowbuf"
)

// wholeQuery reads the caller's statement, untouched, as one chunk. A large result that is not
// split still gains: its rows are cheaper, and are read while the consumer works on earlier ones.
type wholeQuery dialect.Statement

func (wholeQuery) cut(_ context.Context, _ *session, rest span, _ int64) (cut, error) {
	return cut{through: rest.Through}, nil
}

func (w wholeQuery) statements(span, int64) []dialect.Statement {
	return []dialect.Statement{dialect.Statement(w)}
}

func (wholeQuery) repeatable(span) bool { return true }

func (wholeQuery) checkColumns(e *engine, columns []rowbuf.Column) error {
	return ownStatements{len(e.adoptColumns(columns))}.checkColumns(e, columns)
}

// suitsBatches reports whether a query that is not split only reads, has a large result, and may
// run on any connection.
func (p *planner) suitsBatches() bool {
	return p.vetted && !isSmall(p.estimate.Rows, p.width) && !p.mayHaveEffects() &&
		p.whole == nil && p.Snapshot != SnapshotRequired && !p.sessions.alone
}

// startWhole waits for the first rows, so that it fails where QueryContext would.
func (p *planner) startWhole(within scope) (source, error) {
	_, args := rewrite.DriverOptions(p.args)
	e := newEngine(within, p.request, p.plan, wholeQuery{Text: p.text, Args: args}, newSessions(p.request), state{Spans: []span{{}}})
	e.start(nil)

	e.mu.Lock()
	for e.peek() == nil && e.work.Err() == nil {
		e.waitUntil(e.work, time.Time{})
	}
	e.mu.Unlock()
	if e.ctx.Err() != nil {
		err := cmp.Or(within.caller.Err(), causeOf(e.ctx))
		e.close()
		return nil, err
	}
	return e, nil
}
