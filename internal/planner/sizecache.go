package planner

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fingerprint"
	"github.com/splitsql/splitsql/internal/rewrite"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// SizeCache lets a Connector send small queries on without asking the database about them. It
// only ever says "do not split", so a stale entry costs speed and never a row. A nil one knows nothing.
type SizeCache struct {
	mu sync.Mutex
	// whole has the queries that were not split, each with whether it may have effects.
	whole map[fingerprint.Hash]bool
	// large has the texts that gave many rows with some arguments.
	large map[fingerprint.Hash]bool
	// tables has what the catalog said, by quoted name.
	tables map[string]*dialect.Table
	// All of that is dropped when it expires, or when written rows may have made a table large.
	expires time.Time
	written int64
}

const errKnownSmall = rewrite.Refusal("the query is known not to gain from a split")

func (c *SizeCache) lock() {
	const lifetime, mostEntries = time.Minute, 10_000
	c.mu.Lock()
	if now := time.Now(); now.After(c.expires) || len(c.whole)+len(c.large)+len(c.tables) > mostEntries || c.written >= EnoughRows {
		c.whole, c.large, c.tables = map[fingerprint.Hash]bool{}, map[fingerprint.Hash]bool{}, map[string]*dialect.Table{}
		c.expires, c.written = now.Add(lifetime), 0
	}
}

// NoteWrite is told of rows that a statement has written.
func (c *SizeCache) NoteWrite(rows int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.written += min(max(rows, 0), EnoughRows)
}

// key leaves out the arguments of a query that picks its rows by a value, such as "owner = $1",
// until one value has proved large. The size of a range hangs on its ends. The caller holds mu.
func (c *SizeCache) key(r *Request, statement *sqltext.Statement) fingerprint.Hash {
	picks := func(f sqltext.Filter) bool {
		return slices.Contains([]string{"=", "IN", "ANY"}, f.Op) && slices.ContainsFunc(statement.Params, func(param sqltext.Param) bool {
			return param.Span.Start >= f.Span.Start && param.Span.End <= f.Span.End
		})
	}
	text, query := fingerprint.Of(r.Text), statement.Select
	if query == nil || slices.ContainsFunc(query.Filters, picks) && !c.large[text] {
		return text
	}
	return text + r.Identity().Args
}

// recall reports whether the same query was left whole before.
func (c *SizeCache) recall(r *Request, statement *sqltext.Statement) bool {
	if c == nil || r.forced() || r.Spec == nil {
		return false
	}
	c.lock()
	defer c.mu.Unlock()
	effects, known := c.whole[c.key(r, statement)]
	// The session's settings may have shown more than the text does under the default ones.
	statement.Writes = statement.Writes || effects
	return known
}

// Remember keeps a decision not to split.
func (c *SizeCache) Remember(r *Request, plan *Plan) {
	if c == nil {
		return
	}
	c.lock()
	defer c.mu.Unlock()
	c.whole[c.key(r, plan.Statement)] = plan.MayHaveEffects()
}

// NoteLarge drops what could lead to a query being taken for small.
func (c *SizeCache) NoteLarge(r *Request, plan *Plan) {
	if c == nil || r.Spec == nil || plan.Statement.Select == nil {
		return
	}
	c.lock()
	defer c.mu.Unlock()
	delete(c.whole, c.key(r, plan.Statement))
	c.large[fingerprint.Of(r.Text)] = true
	name := soleTable(r.Spec, plan.Statement)
	if table := c.tables[name]; table != nil && table.Rows < EnoughRows {
		delete(c.tables, name)
	}
}

// soleTable returns the quoted name of the one table that a query reads from, or "".
func soleTable(spec *dialect.Spec, statement *sqltext.Statement) string {
	if sources := statement.Select.Sources; len(sources) == 1 {
		return spec.QuoteName(sources[0].Table)
	}
	return ""
}

func (p *planner) soleTable() string { return soleTable(p.req.Spec, p.plan.Statement) }

func (c *SizeCache) table(p *planner) *dialect.Table {
	c.lock()
	defer c.mu.Unlock()
	return c.tables[p.soleTable()]
}

// judge reports whether the query's table is small, or its filter allows only few rows.
func (c *SizeCache) judge(p *planner) bool {
	if c == nil || p.req.forced() {
		return false
	}
	table := c.table(p)
	if table == nil {
		return false
	}
	p.query.Tables = []*dialect.Table{table}
	return isSmall(min(table.Rows, p.query.MostRows()), table.Width)
}

// wantsTable reports whether the query's table is worth describing for later queries.
func (c *SizeCache) wantsTable(p *planner) bool {
	return c != nil && p.soleTable() != "" && c.table(p) == nil
}

// learnTable keeps the query's table, with the optimizer's count of its rows.
func (c *SizeCache) learnTable(ctx context.Context, p *planner) error {
	if p.req.forced() || !c.wantsTable(p) {
		return nil
	}
	table := *p.query.Tables[0]
	table.Width = max(table.Width, p.estimate.Width)
	if p.estimate.Known {
		whole, err := p.req.Spec.Catalog.Estimate(ctx, p.db, dialect.Statement{Text: "SELECT 1 FROM " + p.soleTable()})
		if err != nil {
			return err
		}
		table.Rows = max(whole.Read, 1)
	} else if table.View || table.Rows == 0 {
		table.Rows = math.Inf(1)
	}
	c.lock()
	defer c.mu.Unlock()
	c.tables[p.soleTable()] = &table
	return nil
}
