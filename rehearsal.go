package splitsql

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
)

// rehearsal returns what package sqltest wants of the request, or nil.
func (r *request) rehearsal() *dialect.Rehearsal {
	if r.Spec == nil {
		return nil
	}
	return r.Spec.Rehearsal
}

// rehearse makes a table of any size split with either kind of placeholder, and a disturbed run
// the same every time.
func (r *request) rehearse() {
	script := r.rehearsal()
	if script == nil {
		return
	}
	if !strings.Contains(r.text, "$1") {
		r.Spec = r.Spec.QuestionMarks
	}
	r.keyed, r.ChunkRows = true, cmp.Or(r.ChunkRows, script.ChunkRows)
	if script.Shuffle != nil || script.Fault != nil {
		r.Workers = 1
	}
	if script.Fault != nil {
		r.Memory = 1 // each batch is then one row
	}
}

// shuffle cuts all the chunks of an unordered scan now, and puts them in the rehearsal's order.
func (p *planner) shuffle(ctx context.Context) error {
	script := p.rehearsal()
	if script == nil || script.Shuffle == nil || p.plan.Strategy != ByKey || p.plan.Ordered {
		return nil
	}
	var begun, chunks []span
	for _, rest := range p.work.Spans {
		if rest.Begun {
			begun = append(begun, rest)
			continue
		}
		for !rest.isEmpty() {
			end, err := p.strategy.cut(ctx, p.anchor, rest, int64(p.ChunkRows))
			if err != nil {
				return err
			}
			chunks, rest.After = append(chunks, span{After: rest.After, Through: end.through}), end.through
		}
	}
	script.Shuffle(len(chunks), func(i, j int) { chunks[i], chunks[j] = chunks[j], chunks[i] })
	p.work.Spans = slices.Concat(begun, chunks)
	return nil
}

// fault returns the rehearsal's fault, or nil.
func (r *request) fault() dialect.Fault {
	if script := r.rehearsal(); script != nil {
		return script.Fault
	}
	return nil
}

// faulty is a source that fails at an exact row. A failure of its driver would not do: that also
// takes with it the rows that happen to be buffered.
type faulty struct {
	source
	fault dialect.Fault
}

func (r *request) withFault(s source) source {
	if fault := r.fault(); fault != nil {
		return faulty{s, fault}
	}
	return s
}

func (f faulty) take(pause *pause) (*batch, error) {
	if err := f.fault.Due(); err != nil {
		return nil, err
	}
	b, err := f.source.take(pause)
	if err == nil {
		f.fault.Count(b.size)
	}
	return b, err
}
