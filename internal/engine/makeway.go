package engine

import (
	"time"

	"github.com/splitsql/splitsql/internal/rowbuf"
)

// consumerStall is how long the consumer may take no rows, before a reader that waits for it in
// mid-statement supposes that it is waiting for that reader's connection.
const consumerStall = time.Second

// onLoan reports whether the reader waits for the consumer on a connection that a plain query would
// have left to others: it is a helper, or its cursor shares the connections of a transaction.
func (r *reader) onLoan() bool { return !r.anchor || r.sessions.Borrows() }

// nextLook returns when a reader without space looks again: at giveWay, or sooner if it is on loan.
func (r *reader) nextLook(giveWay time.Time) time.Time {
	if soon := time.Now().Add(linger); r.onLoan() && (giveWay.IsZero() || soon.Before(giveWay)) {
		return soon
	}
	return giveWay
}

// blocksOthers reports whether the reader should free its connection. It sets since when it is first
// asked. The caller holds the engine's lock.
func (r *reader) blocksOthers(since *time.Time) bool {
	if !r.onLoan() {
		return false
	}
	if since.IsZero() {
		*since = time.Now()
	}
	wait := consumerStall
	if r.job.Cutter != nil || r.canStartAgain() {
		wait = linger // little is at stake
	}
	return time.Since(*since) >= wait && r.session.Wanted()
}

func (r *reader) canStartAgain() bool {
	return !r.anchor && !r.chunk.Begun && r.job.Chunker.Repeatable(r.chunk.Span)
}

// makeWay gives the chunk back if no row of it was delivered. Otherwise it has the rest read beyond
// the limit on memory, which is better than a deadlock. The caller holds the engine's lock.
func (r *reader) makeWay() (*rowbuf.Batch, error) {
	if r.canStartAgain() {
		return nil, errOvertaken
	}
	r.overflows = true
	return r.buffers.emptyArena(), nil
}
