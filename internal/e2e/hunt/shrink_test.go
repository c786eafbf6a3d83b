package hunt

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/testdb"
)

// finding is a run that differs from the plain query, and all that it needs.
type finding struct {
	run
	outcome
	setup []definition
}

// shrink makes a finding smaller while it keeps its kind of difference: first the query and its
// options, by editing the rolls that drew them, and then the schema. It leaves other objects in the database.
func (g *ground) shrink(f finding, rolls []int, draw func(*dice) run) finding {
	tries := *shrinkTries
	holds := func(r run, setup []definition) bool {
		tries--
		o := r.check(g.t.Context(), g.pool)
		if kind, _, _ := strings.Cut(f.difference, ":"); !strings.HasPrefix(o.difference, kind+":") || o.split() != f.split() {
			return false
		}
		f = finding{r, o, setup}
		return true
	}
	tried := map[string]bool{}
	try := func(script []int) {
		d := &dice{script: script}
		r := draw(d)
		if id := r.String() + r.text; tries > 0 && !tried[id] && len(r.text) <= len(f.text) {
			if tried[id] = true; holds(r, f.setup) {
				rolls = d.rolled
			}
		}
	}
	for before := ""; before != f.String()+f.text; {
		before = f.String() + f.text
		for _, width := range []int{8, 3, 1} {
			for i := 0; i+width <= len(rolls); i++ {
				try(slices.Concat(rolls[:i], make([]int, width), rolls[i+width:]))
				for gone := 1; width == 1 && gone < 7 && i+gone < len(rolls) && rolls[i] != 0; gone++ {
					try(slices.Concat(rolls[:i], []int{0}, rolls[i+1+gone:]))
				}
			}
		}
	}

	f.setup, tries = needed(f.setup, f.text), *shrinkTries/8
	without := func(setup []definition) bool { return tries > 0 && g.install(setup) == nil && holds(f.run, setup) }
	for i := len(f.setup) - 1; i >= 0; i-- {
		def := f.setup[i]
		if (def.rows != nil || strings.Contains(def.sql, "INDEX")) && without(slices.Concat(f.setup[:i], f.setup[i+1:])) {
			continue
		}
		for width := len(def.rows) / 2; width > 0; width /= 2 {
			for at := 0; at+width <= len(f.setup[i].rows) && width < len(f.setup[i].rows); {
				fewer := slices.Clone(f.setup)
				if fewer[i].rows = slices.Concat(fewer[i].rows[:at], fewer[i].rows[at+width:]); !without(fewer) {
					at += width
				}
			}
		}
	}
	return f
}

// needed leaves out the objects that a query does not reach.
func needed(setup []definition, text string) (kept []definition) {
	for _, def := range slices.Backward(setup) {
		if regexp.MustCompile(`\b` + def.object + `\b`).MatchString(text) {
			kept, text = slices.Insert(kept, 0, def), text+" "+def.sql
		}
	}
	return kept
}

// asCase writes a finding as package cases reads it.
func (f finding) asCase(name, params string) string {
	var out strings.Builder
	fmt.Fprintf(&out, "-- case: %s\n-- why: Under %v: %s\n-- on: %s\n", name, f.run, strings.Join(strings.Fields(f.difference), " "), f.kind)
	if params != "" {
		fmt.Fprintf(&out, "-- dsn: %s\n", params)
	}
	setup := f.setup
	if f.kind == testdb.Postgres {
		setup = needed(slices.Concat(postgresObjects, setup), f.text)
	}
	for _, def := range setup {
		fmt.Fprintf(&out, "%s;\n", def)
	}
	mode := "any"
	if f.merged() {
		mode = "merged"
	}
	if f.ordered {
		mode += " ordered"
	}
	fmt.Fprintf(&out, "-- query: %s\n", mode)
	if args, _ := json.Marshal(f.args); f.args != nil {
		fmt.Fprintf(&out, "-- args: %s\n", args)
	}
	if f.Key != nil {
		fmt.Fprintf(&out, "-- key: %s\n", strings.Join(f.Key, ", "))
	}
	return out.String() + f.text + "\n"
}
