package splitsql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fingerprint"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// Split is a statement of the caller's that reads one part of a result.
type Split struct {
	// ID names the split in errors and in Checkpoint.Offsets.
	ID    string
	Query string
	Args  []any
}

// Enumerator returns split number n, counted from 0, or io.EOF itself after the last. It may block
// until that split exists, and must return when ctx ends. It must give the same split for the same n; a
// resume checks that. It is called by one goroutine at a time, a few splits ahead of the consumer.
type Enumerator func(ctx context.Context, n int64) (Split, error)

// QuerySplits runs the statements that next gives, on any driver, Options.Workers at a time, and
// delivers their rows in no order. They must all have the same columns. It resumes from a
// checkpoint of its own, or starts from the zero one.
//
// A worker keeps its connection until its statement is read. The splits share a snapshot only
// under SnapshotRequired, as one would hide from a later split what was written for it.
func (db *DB) QuerySplits(ctx context.Context, from Checkpoint, next Enumerator) (*Cursor, error) {
	r, err := db.newRequest(ctx, "", nil)
	if err != nil {
		return nil, err
	} else if next == nil {
		return nil, misuse("QuerySplits was given a nil Enumerator")
	}
	by := &bySplits{next: next, syntax: r.syntax()}
	work := state{Strategy: BySplits, Growing: true}
	if from.state != nil {
		work = *from.state
		if err := by.resume(ctx, r, &work); err != nil {
			return nil, err
		}
	}
	s := newSessions(r)
	anchor, err := s.prepareSplits(ctx)
	if err != nil {
		s.closeAll()
		return nil, err
	}

	c := newCursor(ctx, r.Guarantee)
	plan := Plan{Strategy: BySplits, Reason: "the caller gives the splits", Workers: s.workers(), Snapshot: s.shared.Load()}
	if s.limit != "" {
		plan.Reason += "; " + s.limit
	}
	e := newEngine(c.scope, r, plan, by, s, work)
	e.growing, c.source = work.Growing, e
	e.group.Go(func() error { return by.enumerate(e) })
	e.start(anchor)
	return c, nil
}

// prepareSplits takes the snapshot if one is required, and finds out whether connections are alike.
func (s *sessions) prepareSplits(ctx context.Context) (*session, error) {
	required := s.Snapshot == SnapshotRequired && !s.Mock
	if s.Spec == nil && required {
		return nil, fmt.Errorf("%w: the database is unknown; set Options.Dialect", ErrNoSnapshot)
	} else if s.Spec == nil || !required && s.Spec.Private == nil {
		return nil, nil
	}
	anchor, err := s.open(ctx)
	if err == nil && s.Spec.Private != nil {
		s.alone, err = s.Spec.Private(ctx, anchor)
	}
	switch {
	case err != nil || !required:
		return anchor, err
	case s.Spec.Snapshots.Export != nil:
		return anchor, s.share(ctx, anchor)
	}
	return anchor, s.pin(ctx, anchor, false)
}

// bySplits reads the caller's statements, each as one chunk.
type bySplits struct {
	next   Enumerator
	syntax sqltext.Syntax
	// open has the Split of each number that the ledger holds.
	open sync.Map
}

func (s Split) fingerprint() fingerprint.Hash {
	return fingerprint.Of(append([]any{s.ID, s.Query}, s.Args...)...)
}

var errNoMoreSplits = errors.New("no more splits")

func (b *bySplits) fetch(ctx context.Context, n int64) (Split, error) {
	split, err := b.next(ctx, n)
	if err == io.EOF { //nolint:errorlint // one that wraps it is a failure, such as a lost connection
		return split, cmp.Or(ctx.Err(), errNoMoreSplits)
	} else if err != nil {
		return split, fmt.Errorf("splitsql: enumerating split %d: %w", n, err)
	}
	split.Args = fingerprint.Copy(split.Args)
	return split, nil
}

// resume fetches the checkpoint's splits again, and the latest one, to see that they are the same.
func (b *bySplits) resume(ctx context.Context, r *request, work *state) error {
	if work.Strategy != BySplits {
		return mismatch("the query differs: the checkpoint is not of QuerySplits")
	} else if err := r.mayResume(work); err != nil {
		return err
	}
	check := func(n int64, want fingerprint.Hash) (Split, error) {
		split, err := b.fetch(ctx, n)
		if errors.Is(err, errNoMoreSplits) {
			return split, mismatch("the enumerator no longer gives split %d", n)
		} else if err == nil && split.fingerprint() != want {
			return split, mismatch("the id, query or arguments of split %d (%q) differ", n, split.ID)
		}
		return split, err
	}
	checked := int64(-1)
	for _, s := range work.Spans {
		split, err := check(s.ID, s.Split)
		if err != nil {
			return err
		} else if sqltext.Analyze(split.Query, b.syntax).Writes {
			return fmt.Errorf("%w: split %q", errResumedWrite, split.ID)
		}
		b.open.Store(s.ID, split)
		checked = s.ID
	}
	if checked < work.Next-1 {
		_, err := check(work.Next-1, work.Latest)
		return err
	}
	return nil
}

// enumerate adds splits to the ledger whenever it has room.
func (b *bySplits) enumerate(e *engine) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	for e.growing && e.work.Err() == nil {
		if len(e.ledger.chunks) >= e.mostChunks() {
			e.changed.Wait()
			continue
		}
		n := e.ledger.next
		e.mu.Unlock()
		split, err := b.fetch(e.work, n)
		hash := split.fingerprint()
		e.mu.Lock()
		switch {
		case errors.Is(err, errNoMoreSplits):
			e.growing = false
		case e.work.Err() != nil:
		case err != nil:
			return err
		default:
			b.open.Store(n, split)
			e.ledger.chunks = append(e.ledger.chunks, newChunk(span{ID: n, Name: text(split.ID), Split: hash}))
			e.ledger.next, e.header.Latest = n+1, hash
			b.forgetRead(&e.ledger)
		}
		e.note(false)
	}
	return nil
}

// forgetRead keeps an endless list from filling memory.
func (b *bySplits) forgetRead(l *ledger) {
	for n := range b.open.Range {
		if l.count(func(c *chunk) bool { return n == c.ID }) == 0 {
			b.open.Delete(n)
		}
	}
}

func (b *bySplits) split(n int64) Split {
	stored, _ := b.open.Load(n)
	split, _ := stored.(Split)
	return split
}

func (b *bySplits) cut(_ context.Context, _ *session, rest span, _ int64) (cut, error) {
	return cut{through: rest.Through}, nil
}

func (b *bySplits) statements(s span, _ int64) []dialect.Statement {
	split := b.split(s.ID)
	return []dialect.Statement{{Text: split.Query, Args: split.Args}}
}

func (b *bySplits) repeatable(s span) bool {
	statement := sqltext.Analyze(b.split(s.ID).Query, b.syntax)
	return !statement.Writes && len(statement.Functions) == 0
}

// checkColumns takes the cursor's columns from the first split, and holds the others to them.
func (b *bySplits) checkColumns(e *engine, columns []rowbuf.Column) error {
	first := e.adoptColumns(columns)
	same := len(columns) == len(first)
	for i := 0; same && i < len(columns); i++ {
		got, want := typeFamily(columns[i].DatabaseType), typeFamily(first[i].DatabaseType)
		same = columns[i].Name == first[i].Name && (got == want || got == "" || want == "")
	}
	if !same {
		return fmt.Errorf("its columns are (%s), and those of the first split are (%s)", listColumns(columns), listColumns(first))
	}
	return nil
}

// typeFamily lets splits differ in the width of an integer or a text. An unknown type is empty.
func typeFamily(name string) string {
	name, _, _ = strings.Cut(strings.ToUpper(name), "(")
	switch {
	case strings.HasPrefix(name, "INT") && name != "INTERVAL", strings.HasSuffix(name, "INT") && name != "POINT":
		return "INT"
	case strings.HasSuffix(name, "CHAR"), strings.HasSuffix(name, "TEXT"):
		return "TEXT"
	case name == "NULL":
		return ""
	}
	return name
}

func listColumns(columns []rowbuf.Column) string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = strings.TrimSpace(c.Name + " " + c.DatabaseType)
	}
	return strings.Join(list, ", ")
}
