// Package incremental is the built-in kind of job: an export that follows a watermark, and adds the
// rows of each run to a folder of part files.
package incremental

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/splitsql/splitsql/internal/source"
	"github.com/splitsql/splitsql/internal/tabular"
	"github.com/splitsql/splitsql/jobs"
)

// The inputs that the job itself writes.
const (
	LastValue  = "last_value"
	Checkpoint = "checkpoint"
)

// Types is the input that holds COLUMN=TYPE settings. Jobs of the first release lack it.
const Types = "types"

var declaration = []jobs.Input{
	{Name: "db", Type: jobs.String, Editor: jobs.UserOnly},
	{Name: "table", Type: jobs.String, Editor: jobs.UserOnly},
	{Name: "query", Type: jobs.String, Editor: jobs.UserOnly},
	{Name: "args", Type: jobs.List, Editor: jobs.UserOnly},
	{Name: "column", Type: jobs.String, Editor: jobs.UserOnly},
	{Name: "lag", Type: jobs.String, Editor: jobs.UserOnly},
	{Name: "value", Type: jobs.String, Editor: jobs.UserOnly, Overrides: []string{LastValue}},
	{Name: LastValue, Type: jobs.String, Editor: jobs.JobOnly},
	{Name: "out", Type: jobs.String, Editor: jobs.UserOnly},
	{Name: "format", Type: jobs.String, Editor: jobs.UserOnly},
	{Name: "compress", Type: jobs.String, Editor: jobs.UserOnly},
	{Name: Types, Type: jobs.List, Editor: jobs.UserOnly},
	{Name: "workers", Type: jobs.Integer, Editor: jobs.UserOnly},
	{Name: "rate", Type: jobs.Integer, Editor: jobs.UserOnly},
	{Name: Checkpoint, Type: jobs.String, Editor: jobs.JobOnly},
}

// Is reports whether job is an incremental export, and not one that a program declared.
func Is(job jobs.Job) bool {
	return !slices.ContainsFunc(declaration, func(want jobs.Input) bool {
		return want.Name != Types && !has(job, want.Name, want.Type)
	})
}

func has(job jobs.Job, input string, t jobs.Type) bool {
	return slices.ContainsFunc(job.Inputs, func(in jobs.Input) bool { return in.Name == input && in.Type == t })
}

// Declare returns the inputs of a new export, with the user's values.
func Declare(values map[string]any) ([]jobs.Input, error) {
	job := jobs.Job{Inputs: slices.Clone(declaration)}
	values, err := Revise(job, values)
	if err != nil {
		return nil, err
	}
	for i, in := range job.Inputs {
		job.Inputs[i].Value = values[in.Name]
	}
	return job.Inputs, nil
}

// Revise checks an edit of an export, and returns it as it is to be stored: with no password,
// with paths that mean the same in any working directory, and with a table or a query in place of
// the other.
func Revise(job jobs.Job, edit map[string]any) (map[string]any, error) {
	edit = maps.Clone(edit)
	if _, edited := edit[Types]; edited && !has(job, Types, jobs.List) {
		return nil, errors.New("this job was created by a version without types; create a new one with --type, and with its last_value as --value")
	}
	if raw, ok := edit["db"].(string); ok {
		u, err := source.Parse(raw)
		if err != nil {
			return nil, err
		}
		edit["db"] = u.String()
	}
	if out, ok := edit["out"].(string); ok {
		if out == "-" {
			return nil, errors.New("out must be a folder: a job cannot write to standard output")
		}
		abs, err := filepath.Abs(out)
		if err != nil {
			return nil, err
		}
		edit["out"] = abs
	}
	if edit["table"] != nil && edit["query"] == nil && edit["args"] == nil {
		edit["query"], edit["args"] = nil, nil
	} else if edit["query"] != nil && edit["table"] == nil {
		edit["table"] = nil
	}
	_, err := parse(func(name string) any {
		if v, edited := edit[name]; edited {
			return v
		}
		return job.Value(name)
	})
	return edit, err
}

// Settings are the user's inputs, checked.
type Settings struct {
	DB           string // a URL with no password
	Table, Query string // one is empty
	Args         []string
	Column       string
	Lag          time.Duration
	Out          string
	Encoding     tabular.Encoding
	Workers      int // 0 is the library's default
	Rate         int // 0 is no limit
}

// SettingsOf returns the settings of an export.
func SettingsOf(job jobs.Job) (Settings, error) { return parse(job.Value) }

func parse(value func(input string) any) (s Settings, err error) {
	text := func(input string) string { v, _ := value(input).(string); return v }
	count := func(input string) int { v, _ := value(input).(int64); return int(v) }
	for _, input := range []string{"db", "column", "lag", "out"} {
		if strings.TrimSpace(text(input)) == "" {
			return s, fmt.Errorf("an export needs a value for %s", input)
		}
	}
	s = Settings{DB: text("db"), Table: text("table"), Query: text("query"), Column: text("column"), Out: text("out"),
		Workers: count("workers"), Rate: count("rate")}
	args, _ := value("args").([]any)
	for _, arg := range args {
		switch arg.(type) {
		case string, int64, bool:
			s.Args = append(s.Args, fmt.Sprint(arg))
		default:
			return s, errors.New(`args must be a list of strings, such as ["eu", "42"]`)
		}
	}
	if s.Lag, err = time.ParseDuration(text("lag")); err != nil || s.Lag <= 0 {
		return s, fmt.Errorf("lag is %q, and must be a duration above zero, such as 500ms, 30s or 5m", text("lag"))
	}
	switch {
	case (s.Table == "") == (s.Query == ""):
		return s, errors.New("an export needs either a table or a query")
	case s.Table != "" && len(s.Args) > 0:
		return s, errors.New("args need a query with placeholders")
	case s.Workers < 0 || s.Rate < 0:
		return s, errors.New("workers and rate must not be negative")
	}
	if s.Encoding, err = tabular.Choose("", text("format"), text("compress"), false); err != nil {
		return s, err
	}
	list, _ := value(Types).([]any)
	settings := make([]string, len(list))
	for i, setting := range list {
		settings[i] = fmt.Sprint(setting)
	}
	s.Encoding.Types, err = tabular.ParseTypes(settings)
	return s, err
}
