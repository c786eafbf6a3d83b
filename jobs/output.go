package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
)

// Side says which half of a job produced an output.
type Side string

// The sides.
const (
	Reading Side = "reading"
	Writing Side = "writing"
)

// Output is a value that a run left behind. Its Side and Name identify it
// within the run.
type Output struct {
	Side  Side
	Name  string
	Value any // of one of the types that [Type] lists; nil removes the output
}

// Type returns the type of the value, or "" if the store cannot hold it.
func (o Output) Type() Type {
	v, err := normalize(o.Value, 0)
	if err != nil {
		return ""
	}
	return typeOf(v)
}

// Outputs returns the outputs of a run, ordered by side and name.
func (s *Store) Outputs(ctx context.Context, job string, run int64) ([]Output, error) {
	var outputs []Output
	err := s.read(ctx, func(q session) (err error) {
		if err := q.requireJob(ctx, job); err != nil {
			return err
		}
		if _, err := q.run(ctx, job, run); err != nil {
			return err
		}
		outputs, err = q.outputs(ctx, job, run)
		return err
	})
	slices.SortFunc(outputs, func(a, b Output) int {
		return cmp.Or(cmp.Compare(a.Side, b.Side), cmp.Compare(a.Name, b.Name))
	})
	return outputs, wrap(job, err)
}

func (q session) outputs(ctx context.Context, job string, run int64) ([]Output, error) {
	var outputs []Output
	err := q.Each(ctx, `SELECT side, name, value FROM splitsql_outputs WHERE job = ? AND run = ?`,
		[]any{job, run}, func(rows *sql.Rows) (err error) {
			var (
				out   Output
				value string
			)
			if err := rows.Scan(&out.Side, &out.Name, &value); err != nil {
				return err
			}
			out.Value, err = decode(value)
			outputs = append(outputs, out)
			return err
		})
	return outputs, err
}

// SetOutputs adds, replaces or removes outputs of a run, which may have ended.
// It writes all of them or, after an error, none.
func (s *Store) SetOutputs(ctx context.Context, job string, run int64, outputs ...Output) error {
	return s.change(ctx, job, func(q session) error {
		if _, err := q.run(ctx, job, run); err != nil {
			return err
		}
		return q.writeOutputs(ctx, job, run, outputs)
	})
}

func (q session) writeOutputs(ctx context.Context, job string, run int64, outputs []Output) error {
	for _, out := range outputs {
		if err := checkName("an output", out.Name); err != nil {
			return err
		}
		if err := q.writeOutput(ctx, job, run, out); err != nil {
			return fmt.Errorf("output %q: %w", out.Name, err)
		}
	}
	return nil
}

func (q session) writeOutput(ctx context.Context, job string, run int64, out Output) error {
	if out.Side != Reading && out.Side != Writing {
		return errors.New("its side must be reading or writing")
	}
	value, err := normalize(out.Value, 0)
	if err != nil {
		return err
	}
	key := []any{job, run, string(out.Side), out.Name}
	err = q.Exec(ctx, `DELETE FROM splitsql_outputs WHERE job = ? AND run = ? AND side = ? AND name = ?`, key...)
	if err != nil || value == nil {
		return err
	}
	text, err := encode(value)
	if err != nil {
		return err
	}
	return q.Exec(ctx, `INSERT INTO splitsql_outputs (job, run, side, name, value) VALUES (?, ?, ?, ?, ?)`, append(key, text)...)
}
