package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Editor says who may change an input once its job exists.
type Editor string

// The editors. The user edits with [Store.Edit], and the job with [Claim.Save].
const (
	UserOnly Editor = "user"
	JobOnly  Editor = "job"
	Either   Editor = "either"
)

// Input is one setting of a job, or one thing that it remembers.
type Input struct {
	Name   string
	Type   Type
	Editor Editor

	// Overrides names other inputs of the job. From a write of this input until
	// the next write of one of those, this input's value is in force in place of
	// that one's. The same holds for the inputs that those override in turn.
	// What they store does not change.
	Overrides []string

	// Value is the first value in [Store.Create], and later what was last written
	// to this input; nil is unset. [Job.Value] gives the value in force.
	Value any

	written stamp
}

// stamp orders the writes to one job. An edit and the start of a run each take
// the next revision, and a run's saves are steps within its revision. So an edit
// made during a run counts as later than everything that the run saves.
type stamp struct{ revision, step int64 }

func (s stamp) compare(other stamp) int {
	return cmp.Or(cmp.Compare(s.revision, other.revision), cmp.Compare(s.step, other.step))
}

const maxNameBytes = 200

func checkName(what, name string) error {
	switch {
	case name == "":
		return fmt.Errorf("%s needs a name", what)
	case len(name) > maxNameBytes:
		return fmt.Errorf("the name of %s may have %d bytes, and this one has %d", what, maxNameBytes, len(name))
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("the name of %s must be UTF-8 without control characters, and %q is not", what, name)
	}
	return nil
}

// declare checks a new job's inputs, and returns them as they are to be stored.
func declare(inputs []Input) ([]Input, error) {
	var job Job
	for _, in := range inputs {
		if err := checkName("an input", in.Name); err != nil {
			return nil, err
		}
		if job.find(in.Name) != nil {
			return nil, fmt.Errorf("input %q is declared twice", in.Name)
		}
		if err := in.prepare(); err != nil {
			return nil, fmt.Errorf("input %q: %w", in.Name, err)
		}
		job.Inputs = append(job.Inputs, in)
	}
	for _, in := range job.Inputs {
		if err := job.checkOverrides(in); err != nil {
			return nil, err
		}
	}
	return job.Inputs, nil
}

// prepare checks an input by itself. A first value counts as a write, and an
// input without one overrides nothing yet.
func (in *Input) prepare() (err error) {
	if !in.Type.valid() {
		return fmt.Errorf("its Type is %q; choose %s", in.Type, typeNames)
	}
	if in.Editor != UserOnly && in.Editor != JobOnly && in.Editor != Either {
		return fmt.Errorf("its Editor is %q; choose UserOnly, JobOnly or Either", in.Editor)
	}
	in.written = stamp{}
	if in.Value != nil {
		in.written.revision = firstRevision
	}
	in.Value, err = conform(in.Value, in.Type)
	return err
}

func (j Job) checkOverrides(in Input) error {
	for _, name := range in.Overrides {
		switch other := j.find(name); {
		case name == in.Name:
			return fmt.Errorf("input %q overrides itself", name)
		case other == nil:
			return fmt.Errorf("input %q overrides %q, an unknown input", in.Name, name)
		case in.Editor == UserOnly && other.Editor == UserOnly:
			return fmt.Errorf("user-only input %q overrides %q, which is user-only too; the user can edit that one directly", in.Name, name)
		}
	}
	if path := j.overridePath(in.Name, in.Name, map[string]bool{}); path != nil {
		return errors.New("the overrides form a cycle: " + strings.Join(path, " overrides "))
	}
	return nil
}

// overridePath returns a chain of overrides that leads from one input to
// another, with both ends, or nil if there is none.
func (j Job) overridePath(from, to string, seen map[string]bool) []string {
	in := j.find(from)
	if in == nil || seen[from] {
		return nil
	}
	seen[from] = true
	if slices.Contains(in.Overrides, to) {
		return []string{from, to}
	}
	for _, next := range in.Overrides {
		if path := j.overridePath(next, to, seen); path != nil {
			return append([]string{from}, path...)
		}
	}
	return nil
}

func (j Job) overrides(from, to string) bool {
	return j.overridePath(from, to, map[string]bool{}) != nil
}
