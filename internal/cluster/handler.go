package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	sdk "go.temporal.io/sdk/temporal"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/detect"
	"github.com/splitsql/splitsql/internal/export"
	"github.com/splitsql/splitsql/internal/source"
	"github.com/splitsql/splitsql/temporal"
)

// NewHandler returns the handler that exports from db. It writes only under root, an absolute path,
// or anywhere if that is empty.
func NewHandler(db *source.DB, root string) temporal.Handler {
	e := &exporter{db: db, root: root}
	return temporal.Handler{
		Begin: func(ctx context.Context, job *temporal.Job) error { return e.classify(ctx, e.begin(ctx, job)) },
		Read: func(ctx context.Context, part *temporal.Part, rows *splitsql.Cursor) error {
			return e.in(ctx, part.Job, func(f *folder) error { return e.read(ctx, f, part, rows) })
		},
		Accept: func(ctx context.Context, job temporal.Job, results []temporal.Result) error {
			return e.in(ctx, job, func(f *folder) error { return f.accept(results) })
		},
		End: func(ctx context.Context, job temporal.Job, final temporal.Progress) (output json.RawMessage, err error) {
			err = e.in(ctx, job, func(f *folder) error {
				totals, err := f.publish(final)
				if err == nil {
					output, err = json.Marshal(totals)
				}
				return err
			})
			return output, err
		},
		Abort: e.abort,
	}
}

type exporter struct {
	db   *source.DB
	root string
}

// written is the state of a part. Its files are complete, and are never touched again.
type written struct {
	Files    []export.Part `json:"files,omitempty"`
	Formulas int64         `json:"formulas,omitempty"`
}

func (e *exporter) begin(ctx context.Context, job *temporal.Job) error {
	var r Request
	if err := json.Unmarshal(job.Scan.Params, &r); err != nil {
		return fmt.Errorf("the scan is not an export: %w", err)
	}
	if err := e.resolve(ctx, r, &job.Scan); err != nil {
		return err
	}
	f, err := openFolder(e.root, *job, true)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	return f.claim()
}

// resolve gives scan the SQL and the arguments of a request, if it only reads the right database.
func (e *exporter) resolve(ctx context.Context, r Request, scan *temporal.Scan) (err error) {
	if own := DatabaseName(e.db.URL); r.Database != "" && own != "" && r.Database != own {
		return fmt.Errorf("the workers read the database %s, not %s; leave out --db, or give each database its own --task-queue", own, r.Database)
	}
	if r.Table != "" {
		scan.Query, err = e.db.TableQuery(ctx, r.Table)
		return err
	}
	texts := make([]string, len(r.Args))
	for i, arg := range r.Args {
		texts[i] = string(arg)
	}
	scan.Query, scan.Args = string(r.Query), e.db.Args(texts)
	if err = e.db.CheckRead(ctx, scan.Query); errors.Is(err, source.ErrNotARead) {
		return sdk.NewNonRetryableApplicationError(err.Error(), FailureNotARead, nil)
	}
	return err
}

// in runs fn on the folder that begin has claimed.
func (e *exporter) in(ctx context.Context, job temporal.Job, fn func(*folder) error) error {
	f, err := openFolder(e.root, job, false)
	if err == nil {
		defer func() { _ = f.Close() }()
		err = fn(f)
	}
	if errors.Is(err, fs.ErrNotExist) {
		// A network file system may take a moment to show what another machine has made.
		return sdk.NewApplicationError("a worker cannot find the export's files; all workers must share the output folder, at the same path: "+err.Error(), "")
	}
	return e.classify(ctx, err)
}

// classify makes an error permanent, unless trying again may cure it.
func (e *exporter) classify(ctx context.Context, err error) error {
	driver, _ := detect.Pool(ctx, e.db.DB, nil)
	curable := driver.Spec.IsTransient(err)
	if errors.As(err, new(*fs.PathError)) || errors.As(err, new(*os.LinkError)) {
		curable = errors.Is(err, syscall.EIO) || errors.Is(err, syscall.ESTALE) || errors.Is(err, syscall.ETIMEDOUT) || errors.Is(err, syscall.ENOTEMPTY)
	}
	if err == nil || curable || errors.Is(err, splitsql.ErrResultChanged) || errors.As(err, new(*sdk.ApplicationError)) {
		return err
	}
	return sdk.NewNonRetryableApplicationError(err.Error(), "", nil)
}

func (e *exporter) read(ctx context.Context, f *folder, part *temporal.Part, rows *splitsql.Cursor) error {
	var earlier written
	if err := cmp.Or(f.checkStaging(), part.Restore(&earlier)); err != nil {
		return err
	}
	opts := export.Options{Driver: e.db.Values(), Encoding: f.Encoding, Rate: f.PartRate}
	columns, err := opts.Describe(rows)
	if err != nil {
		return err
	}
	if columns, err = f.agreeOn(columns); err != nil {
		return err
	}
	_, err = export.WriteParts(ctx, rows, export.Parts{
		Dir: filepath.Join(f.Out, f.staging),
		// Attempt numbers can repeat, if an operator resets the activity.
		Prefix: fmt.Sprintf("%d-%.10s", part.Number, rand.Text()),
		From:   export.State{Columns: columns, Parts: earlier.Files, Formulas: earlier.Formulas},
		Hidden: true,
		Always: part.Number == 0,
		Save: func(s export.State) error {
			return part.Save(s.Checkpoint, written{Files: s.Parts, Formulas: s.Formulas})
		},
	}, opts)
	return err
}

func (e *exporter) abort(_ context.Context, job temporal.Job) error {
	f, err := openFolder(e.root, job, false)
	if err != nil {
		return nil // the job could not have written there either
	}
	defer func() { _ = f.Close() }()
	return f.RemoveAll(f.staging)
}
