package incremental

import (
	"slices"
	"strings"
	"testing"

	"github.com/splitsql/splitsql/internal/tabular"
	"github.com/splitsql/splitsql/jobs"
)

func TestColumnChanges(t *testing.T) {
	columns := func(list string) (all []tabular.Column) {
		for field := range strings.FieldsSeq(list) {
			name, typ, _ := strings.Cut(field, ":")
			all = append(all, tabular.Column{Name: name, Type: tabular.Type(typ), Guessed: name == "guess"})
		}
		return all
	}
	for _, c := range [][3]string{
		{"", "a b", ""},
		{"a b a", "a b a", ""},
		{"a guess:text", "a guess:int64", ""},
		{"a b c", "a c d", "added d, removed b"},
		{"a b c", "a c b", "changed the order"},
		{"a:int32", "a:int64", "changed a from int32 to int64"},
	} {
		if got := strings.Join(columnChanges(columns(c[0]), columns(c[1]), false), ", "); got != c[2] {
			t.Errorf("from %q to %q: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestJobWithoutTheInputTypes(t *testing.T) {
	inputs, err := Declare(map[string]any{"db": "sqlite:a.db", "table": "t", "column": "id", "lag": "1s", "out": "out"})
	if err != nil {
		t.Fatal(err)
	}
	job := jobs.Job{Inputs: slices.DeleteFunc(inputs, func(in jobs.Input) bool { return in.Name == Types })}
	if _, err := SettingsOf(job); err != nil || !Is(job) {
		t.Errorf("it is no export: %v", err)
	}
	if _, err := Revise(job, map[string]any{Types: []any{"id=text"}}); err == nil || !strings.Contains(err.Error(), "--value") {
		t.Errorf("editing it gave %v", err)
	}
}
