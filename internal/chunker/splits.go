package chunker

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/engine"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/fingerprint"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/session"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// Split is a statement of the caller's. It has the fields of the root's.
type Split struct {
	ID    string
	Query string
	Args  []any
}

func (s Split) fingerprint() fingerprint.Hash {
	return fingerprint.Of(append([]any{s.ID, s.Query}, s.Args...)...)
}

// Enumerator returns split number n, or io.EOF itself after the last.
type Enumerator func(ctx context.Context, n int64) (Split, error)

// BySplits reads the caller's statements, each as one chunk. If from is not nil it first fetches
// that checkpoint's splits again, and the latest one, to see that they are the same.
func BySplits(ctx context.Context, next Enumerator, syntax sqltext.Syntax, from *checkpoint.State) (engine.Job, error) {
	b := &bySplits{next: next, syntax: syntax}
	job := engine.Job{Chunker: b, Feed: b, Work: checkpoint.State{Strategy: checkpoint.BySplits, Growing: true}}
	if from == nil {
		return job, nil
	}
	job.Work = *from
	return job, b.resume(ctx, from)
}

type bySplits struct {
	next   Enumerator
	syntax sqltext.Syntax
	// open has the Split of each span that is not yet read.
	open sync.Map
}

func (b *bySplits) Span(ctx context.Context, n int64) (checkpoint.Span, error) {
	split, err := b.next(ctx, n)
	if fault.IsEnd(err) {
		return checkpoint.Span{}, cmp.Or(ctx.Err(), err)
	} else if err != nil {
		return checkpoint.Span{}, fmt.Errorf("splitsql: enumerating split %d: %w", n, err)
	}
	split.Args = fingerprint.Copy(split.Args)
	b.open.Store(n, split)
	return checkpoint.Span{ID: n, Name: checkpoint.Text(split.ID), Split: split.fingerprint()}, nil
}

func (b *bySplits) Retain(ids []int64) {
	for key := range b.open.Range {
		if n, _ := key.(int64); !slices.Contains(ids, n) {
			b.open.Delete(key)
		}
	}
}

func (b *bySplits) resume(ctx context.Context, from *checkpoint.State) error {
	check := func(n int64, want fingerprint.Hash) error {
		span, err := b.Span(ctx, n)
		if fault.IsEnd(err) {
			return fault.Mismatch("the enumerator no longer gives split %d", n)
		} else if err == nil && span.Split != want {
			return fault.Mismatch("the id, query or arguments of split %d (%q) differ", n, span.Name)
		}
		return err
	}
	checked := int64(-1)
	for _, s := range from.Spans {
		if err := check(s.ID, s.Split); err != nil {
			return err
		} else if split := b.split(s); sqltext.Analyze(split.Query, b.syntax).Writes {
			return fmt.Errorf("%w: split %q", fault.ErrResumedWrite, split.ID)
		}
		checked = s.ID
	}
	if checked < from.Next-1 {
		return check(from.Next-1, from.Latest)
	}
	return nil
}

func (b *bySplits) split(span checkpoint.Span) Split {
	stored, _ := b.open.Load(span.ID)
	split, _ := stored.(Split)
	return split
}

func (b *bySplits) Read(ctx context.Context, s *session.Session, span checkpoint.Span, _ int64, consume func(rowbuf.Stream) error) error {
	split := b.split(span)
	if s.Unguarded() {
		if statement := sqltext.Analyze(split.Query, b.syntax); statement.Writes || statement.Isolation != "" {
			return fmt.Errorf("%w: the split may write or lock, or has an isolation hint, and a snapshot's transaction is rolled back; drop SnapshotRequired", fault.ErrNoSnapshot)
		}
	}
	return s.Read(ctx, dialect.Statement{Text: split.Query, Args: split.Args}, consume)
}

func (b *bySplits) Repeatable(span checkpoint.Span) bool {
	statement := sqltext.Analyze(b.split(span).Query, b.syntax)
	return !statement.Writes && len(statement.Functions) == 0
}

// Check holds each split to the columns of the first.
func (b *bySplits) Check(first, columns []rowbuf.Column) error {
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
