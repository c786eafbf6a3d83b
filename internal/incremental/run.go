package incremental

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/export"
	"github.com/splitsql/splitsql/jobs"
)

// Source is the open database of an export, and what to read from it.
type Source struct {
	DB    *splitsql.DB // with the guarantee ExactlyOnce
	Query string
	Args  []any
	// Former, if set, is how an earlier release spelled Query. A window that began with it ends with it.
	Former string
}

// Run is one run of an export.
type Run struct {
	claim    *jobs.Claim
	settings Settings
	progress progress

	// Resumed is true if the run finishes a window that an earlier one began.
	Resumed bool
	// LastValue is the mark up to which every row is in the folder, or empty.
	LastValue string
	// ColumnChanges says how the columns of the run's parts differ from those of the parts before.
	ColumnChanges []string
}

// Start takes over from the job's last run, and puts that run's files in order.
func Start(claim *jobs.Claim, settings Settings) (*Run, error) {
	job := claim.Job()
	last, err := decodeProgress(job.Value(Checkpoint))
	if err != nil {
		return nil, err
	}
	if err := last.tidy(); err != nil {
		return nil, err
	}
	r := &Run{claim: claim, settings: settings, progress: last}
	r.LastValue, _ = job.Value(LastValue).(string)
	switch {
	case job.OverriddenBy(LastValue) != "" || last.Column == "":
		r.beginAfterLastValue()
	case last.Column != settings.Column:
		return nil, fmt.Errorf("%w: last_value is a value of the column %s, not of %s", export.ErrStateMismatch, last.Column, settings.Column)
	default:
		r.Resumed = !last.Checkpoint.Done()
	}
	return r, nil
}

func (r *Run) beginAfterLastValue() {
	r.progress.Checkpoint, r.progress.Column, r.progress.After = splitsql.Checkpoint{}, r.settings.Column, r.LastValue
}

// Export adds the new rows to the folder. Each part is saved in the store, together with the
// checkpoint that counts its rows, before it gets its name.
func (r *Run) Export(ctx context.Context, from Source, opts export.Options) error {
	if err := r.claimPrefix(ctx); err != nil {
		return err
	}
	if r.Resumed {
		if err := r.window(ctx, from, opts); err != nil {
			return err
		}
	}
	return r.window(ctx, from, opts)
}

// claimPrefix records where this run will write, so that the next can clear up after it. It leaves
// the stored checkpoint as it is: an edit of value stays in force until a window has got somewhere.
func (r *Run) claimPrefix(ctx context.Context) error {
	if err := os.MkdirAll(r.settings.Out, folderMode); err != nil {
		return err
	}
	stored, err := decodeProgress(r.claim.Job().Value(Checkpoint))
	if err != nil {
		return err
	}
	// The random word keeps apart jobs that share a folder, and a job from a deleted one of its name.
	prefix := fmt.Sprintf("run-%06d-%s", r.claim.Number(), strings.ToLower(rand.Text()[:8]))
	for _, p := range []*progress{&stored, &r.progress} {
		p.Dir, p.Prefix, p.Parts = r.settings.Out, prefix, nil
	}
	text, err := stored.encode()
	if err != nil {
		return err
	}
	return r.claim.Save(ctx, jobs.Progress{Inputs: map[string]any{Checkpoint: text}})
}

func (r *Run) window(ctx context.Context, from Source, opts export.Options) error {
	cur, err := r.follow(ctx, from)
	// Between windows, the query may change and go on from last_value.
	if errors.Is(err, splitsql.ErrCheckpointMismatch) && r.progress.Checkpoint.Done() {
		r.beginAfterLastValue()
		cur, err = r.follow(ctx, from)
	} else if errors.Is(err, splitsql.ErrCheckpointMismatch) && from.Former != "" {
		from.Query = from.Former
		cur, err = r.follow(ctx, from)
	}
	if err != nil {
		return err
	}
	_, err = export.WriteParts(ctx, cur, export.Parts{
		Dir:    r.progress.Dir,
		Prefix: r.progress.Prefix,
		From:   export.State{Checkpoint: r.progress.Checkpoint, Parts: r.progress.Parts},
		Save:   func(state export.State) error { return r.save(context.WithoutCancel(ctx), state) },
	}, opts)
	return err
}

func (r *Run) follow(ctx context.Context, from Source) (*splitsql.Cursor, error) {
	mark := splitsql.Watermark{Column: r.settings.Column, Lag: r.settings.Lag}
	if r.progress.After != "" {
		mark.After = r.progress.After
	}
	at, err := withAnyColumns(r.progress.Checkpoint)
	if err != nil {
		return nil, err
	}
	cur, err := from.DB.Follow(ctx, at, mark, from.Query, from.Args...)
	if err != nil {
		return nil, rewordedError{err, r.progress.After}
	}
	return cur, nil
}

// rewordedError is an error of the library's that names the job's inputs in place of its own fields.
type rewordedError struct {
	error
	after string
}

// keyAdvice is a way out that a job lacks.
var keyAdvice = regexp.MustCompile(`(;|, or) name [^;,]* in Options\.Key`)

func (e rewordedError) Error() string {
	words := strings.NewReplacer("splitsql: ", "", "Watermark.Column", "the input column", "Watermark.After", fmt.Sprintf("the value %q", e.after))
	return words.Replace(keyAdvice.ReplaceAllString(e.error.Error(), ""))
}

func (e rewordedError) Unwrap() error { return e.error }

func (r *Run) save(ctx context.Context, state export.State) error {
	next := r.progress
	next.Checkpoint, next.Parts = state.Checkpoint, state.Parts
	changes := r.ColumnChanges
	if len(state.Parts) > len(r.progress.Parts) {
		next.Columns = state.Columns
		changes = slices.Concat(changes, columnChanges(r.progress.Columns, state.Columns, r.settings.Encoding.Typed()))
	}
	text, err := next.encode()
	if err != nil {
		return err
	}
	last := cmp.Or(spell(state.Checkpoint.Watermark()), next.After)
	files := make([]string, len(state.Parts))
	for i, part := range state.Parts {
		files[i] = part.Name
	}
	outputs := []jobs.Output{
		{Side: jobs.Reading, Name: LastValue, Value: orNil(last)},
		{Side: jobs.Reading, Name: "resumed", Value: r.Resumed},
		{Side: jobs.Writing, Name: "files", Value: files},
		{Side: jobs.Writing, Name: "bytes", Value: state.Bytes()},
	}
	if len(changes) > 0 {
		outputs = append(outputs, jobs.Output{Side: jobs.Writing, Name: "columns_changed", Value: changes})
	}
	err = r.claim.Save(ctx, jobs.Progress{Inputs: map[string]any{Checkpoint: text, LastValue: orNil(last)}, Rows: state.Rows(), Outputs: outputs})
	if err == nil {
		r.progress, r.LastValue, r.ColumnChanges = next, last, changes
	}
	return err
}

// spell returns a watermark as text that Watermark.After reads back.
func spell(mark any) string {
	switch mark := mark.(type) {
	case nil:
		return ""
	case time.Time:
		return mark.UTC().Format(time.RFC3339Nano)
	case float64:
		return strconv.FormatFloat(mark, 'f', -1, 64)
	}
	return fmt.Sprint(mark)
}

func orNil(text string) any {
	if text == "" {
		return nil
	}
	return text
}
