package jobs

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/splitsql/splitsql/internal/detect"
	"github.com/splitsql/splitsql/internal/sqlstore"
)

// Errors to test for with [errors.Is].
var (
	ErrNotFound    = errors.New("not found")              // no such job, input or run
	ErrExists      = errors.New("already exists")         // the name belongs to another job
	ErrNotEditable = errors.New("not editable")           // the input belongs to the other editor
	ErrRunning     = errors.New("already running")        // a run holds the job's claim
	ErrClaimLost   = errors.New("the run lost its claim") // another run may have taken over
)

// Store holds jobs, in tables whose names begin with "splitsql_". Any number of
// goroutines and processes may share one. Names are case-sensitive and have at
// most 200 bytes. Times come from the database's clock.
type Store struct {
	db *sqlstore.DB
}

// Open returns the store in db, having created or migrated its tables if need
// be, and refuses one that a later release has migrated. The driver must be pgx,
// lib/pq, go-sql-driver/mysql, modernc.org/sqlite or mattn/go-sqlite3, or wrap one.
//
// The caller keeps db and closes it. A run renews its claim through db, so the
// run's own work must leave a connection free.
func Open(ctx context.Context, db *sql.DB) (*Store, error) {
	s, err := open(ctx, db)
	if err != nil {
		return nil, fmt.Errorf("jobs: open the store: %w", err)
	}
	return s, nil
}

func open(ctx context.Context, pool *sql.DB) (*Store, error) {
	if pool == nil {
		return nil, errors.New("the *sql.DB is nil")
	}
	driver, err := detect.Pool(ctx, pool, nil)
	if err != nil {
		return nil, err
	}
	db, ok := sqlstore.New(pool, driver.Spec)
	if !ok {
		return nil, fmt.Errorf("jobs can be stored in SQLite, PostgreSQL, MySQL or MariaDB, and %T is no known driver for those", pool.Driver())
	}
	s := &Store{db: db}
	return s, s.migrate(ctx, migrations)
}

// wrap names the job that an error is about.
func wrap(job string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("jobs: job %q: %w", job, err)
}

// Create declares a job, or gives [ErrExists]. It refuses an input that overrides
// itself or an unknown input, overrides that form a cycle, and a UserOnly input that
// overrides another UserOnly input.
func (s *Store) Create(ctx context.Context, job string, inputs ...Input) error {
	if err := checkName("a job", job); err != nil {
		return fmt.Errorf("jobs: %w", err)
	}
	inputs, err := declare(inputs)
	if err != nil {
		return wrap(job, err)
	}
	err = s.transact(ctx, func(q session) error {
		err := q.Exec(ctx, `INSERT INTO splitsql_jobs (name, created_ms, revision, last_run) VALUES (?, {now}, ?, 0)`,
			job, firstRevision)
		if err != nil {
			return err
		}
		return q.insertInputs(ctx, job, inputs)
	})
	// Drivers report a duplicate key each in their own way, so look instead.
	if err != nil {
		if _, readErr := s.Job(ctx, job); readErr == nil {
			err = ErrExists
		}
	}
	return wrap(job, err)
}

func (q session) insertInputs(ctx context.Context, job string, inputs []Input) error {
	for place, in := range inputs {
		value, err := encode(in.Value)
		if err != nil {
			return err
		}
		overrides, err := json.Marshal(append([]string{}, in.Overrides...))
		if err != nil {
			return err
		}
		err = q.Exec(ctx, `INSERT INTO splitsql_inputs (job, name, place, type, editor, overrides, value, revision, step)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)`,
			job, in.Name, place, string(in.Type), string(in.Editor), string(overrides), value, in.written.revision)
		if err != nil {
			return err
		}
	}
	return nil
}

// Job returns one job, or [ErrNotFound].
func (s *Store) Job(ctx context.Context, job string) (Job, error) {
	var found Job
	err := s.read(ctx, func(q session) (err error) {
		found, err = q.job(ctx, job)
		return err
	})
	return found, wrap(job, err)
}

// List returns every job, in the order of their names.
func (s *Store) List(ctx context.Context) ([]Job, error) {
	var list []Job
	err := s.read(ctx, func(q session) (err error) {
		list, err = q.jobs(ctx, "")
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("jobs: list: %w", err)
	}
	slices.SortFunc(list, func(a, b Job) int { return strings.Compare(a.Name, b.Name) })
	return list, nil
}

func (q session) job(ctx context.Context, name string) (Job, error) {
	list, err := q.jobs(ctx, "WHERE j.name = ?", name)
	if err != nil {
		return Job{}, err
	}
	if len(list) == 0 {
		return Job{}, ErrNotFound
	}
	return list[0], nil
}

// jobs reads with one statement, so that it never sees half an edit.
func (q session) jobs(ctx context.Context, where string, args ...any) ([]Job, error) {
	var list []Job
	err := q.Each(ctx, `SELECT j.name, j.created_ms, i.name, i.type, i.editor, i.overrides, i.value, i.revision, i.step
		FROM splitsql_jobs j LEFT JOIN splitsql_inputs i ON i.job = j.name `+where+` ORDER BY j.name, i.place`,
		args, func(rows *sql.Rows) error {
			var (
				name    string
				created int64
				row     inputRow
			)
			err := rows.Scan(&name, &created, &row.name, &row.typ, &row.editor, &row.overrides, &row.value, &row.revision, &row.step)
			if err != nil {
				return err
			}
			if len(list) == 0 || list[len(list)-1].Name != name {
				list = append(list, Job{Name: name, Created: time.UnixMilli(created).UTC()})
			}
			return row.addTo(&list[len(list)-1])
		})
	return list, err
}

// inputRow is a row of splitsql_inputs, or NULLs for a job without inputs.
type inputRow struct {
	name, typ, editor, overrides, value sql.NullString
	revision, step                      sql.NullInt64
}

func (r inputRow) addTo(job *Job) error {
	if !r.name.Valid {
		return nil
	}
	value, err := decode(r.value.String)
	if err != nil {
		return err
	}
	var overrides []string
	if err := json.Unmarshal([]byte(r.overrides.String), &overrides); err != nil {
		return fmt.Errorf("the overrides of input %q are damaged: %w", r.name.String, err)
	}
	job.Inputs = append(job.Inputs, Input{
		Name:      r.name.String,
		Type:      Type(r.typ.String),
		Editor:    Editor(r.editor.String),
		Overrides: append([]string(nil), overrides...),
		Value:     value,
		written:   stamp{r.revision.Int64, r.step.Int64},
	})
	return nil
}

// Edit writes inputs on behalf of the user: all of them or, after an error,
// none. A nil value unsets an input. Writing the value that an input already has
// still puts its overrides in force. A run in progress does not see the edit, and
// nothing that it saves undoes it.
func (s *Store) Edit(ctx context.Context, job string, values map[string]any) error {
	return s.change(ctx, job, func(q session) error {
		revision, err := q.nextRevision(ctx, job)
		if err != nil {
			return err
		}
		return q.writeInputs(ctx, job, values, UserOnly, stamp{revision: revision})
	})
}

func (q session) nextRevision(ctx context.Context, job string) (revision int64, err error) {
	if err := q.Exec(ctx, `UPDATE splitsql_jobs SET revision = revision + 1 WHERE name = ?`, job); err != nil {
		return 0, err
	}
	err = q.Scan(ctx, `SELECT revision FROM splitsql_jobs WHERE name = ?`, []any{job}, &revision)
	return revision, err
}

func (q session) writeInputs(ctx context.Context, name string, values map[string]any, editor Editor, at stamp) error {
	job, err := q.job(ctx, name)
	if err != nil {
		return err
	}
	changed, err := job.changed(values, editor, at)
	if err != nil {
		return err
	}
	for _, in := range changed {
		value, err := encode(in.Value)
		if err != nil {
			return err
		}
		err = q.Exec(ctx, `UPDATE splitsql_inputs SET value = ?, revision = ?, step = ? WHERE job = ? AND name = ?`,
			value, in.written.revision, in.written.step, name, in.Name)
		if err != nil {
			return err
		}
	}
	return nil
}

// Delete removes a job with its inputs, runs and outputs. It gives [ErrRunning]
// while a run holds the job's claim.
func (s *Store) Delete(ctx context.Context, job string) error {
	return s.change(ctx, job, func(q session) error {
		if err := q.requireIdle(ctx, job, ""); err != nil {
			return err
		}
		return q.ExecAll(ctx, []string{
			`DELETE FROM splitsql_outputs WHERE job = ?`,
			`DELETE FROM splitsql_runs WHERE job = ?`,
			`DELETE FROM splitsql_inputs WHERE job = ?`,
			`DELETE FROM splitsql_jobs WHERE name = ?`,
		}, job)
	})
}
