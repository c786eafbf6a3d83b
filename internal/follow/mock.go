package follow

import (
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/engine"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/planner"
	"github.com/splitsql/splitsql/internal/rowbuf"
)

// A mock that has been made to pass for a database gets the caller's own query once for each window.
// The rows that it gives are the new ones.

func (f *follower) mocked() bool { return f.call.Request.Mock && f.call.Rehearsed() }

func (f *follower) openMocked() error {
	plan := planner.Summary{Strategy: checkpoint.Single, Workers: 1, SQL: f.call.Request.Text, Reason: "the driver is go-sqlmock, which gets exactly the caller's query"}
	window, err := f.call.StartWhole(f.scope, plan)
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.window = window; f.closed {
		_ = window.Close() // it cannot fail
		return fault.ErrClosed
	}
	f.columns, err = window.Columns(true)
	return err
}

// noteMocked takes the mark of the batch's last row for the upper end of the window, if it is selected.
func (f *follower) noteMocked(b *engine.Batch) {
	name := strings.Trim(f.mark.Name[strings.LastIndexByte(f.mark.Name, '.')+1:], "\"`[]")
	column := slices.IndexFunc(b.Columns(), func(c rowbuf.Column) bool { return strings.EqualFold(c.Name, name) })
	if column < 0 || b.Len() == 0 {
		return
	}
	value, _ := b.Rows().Value(b.Len()-1, column) // the caller's Scan reports a value that is faulty
	if shown := shownValue(value); shown != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.mark.High, f.mark.HighShown = checkpoint.Tuple{int64(0)}, shown // no query has this bound
	}
}
