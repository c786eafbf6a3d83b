package tabular

import (
	"fmt"
	"io"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
)

// parquetFile writes one row group for each block.
type parquetFile struct {
	w       *parquet.GenericWriter[any]
	columns []Column
	leaves  []leaf
	limit   int

	// mu guards w and config, which w reads whenever it begins a row group.
	mu     sync.Mutex
	config *parquet.WriterConfig
	names  []string
	// unbounded marks the columns that new row groups keep no least and greatest value of.
	unbounded []bool
}

// longestBound is the longest value that may stand in statistics. The writer cannot shorten them:
// it would put two whole values in each page's header and two in the footer, and hold the latter in
// memory to the end. So a column has no bounds from its first longer value on.
const longestBound = 4 << 10

// ConfigureWriter makes the file an option of its own writer.
func (f *parquetFile) ConfigureWriter(config *parquet.WriterConfig) {
	f.config = config
	for i, unbounded := range f.unbounded {
		if unbounded {
			f.skipBounds(i)
		}
	}
}

func (f *parquetFile) skipBounds(column int) {
	f.unbounded[column] = true
	f.config.Apply(parquet.SkipPageBounds(f.names[column]), parquet.SkipPageStatistics(f.names[column]))
}

// beginGroup starts a row group without bounds for the long columns, and marks in long all that have none.
func (f *parquetFile) beginGroup(long []bool) *parquet.ConcurrentRowGroupWriter {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i := range long {
		if long[i] && !f.unbounded[i] {
			f.skipBounds(i)
		}
	}
	copy(long, f.unbounded)
	return f.w.BeginRowGroup()
}

// orderedGroup is a schema whose fields keep the order of the query. A parquet.Group sorts them.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func newParquetFile(w io.Writer, columns []Column, e Encoding, unbounded []bool) *parquetFile {
	f := &parquetFile{columns: columns, limit: e.BlockSize(), names: uniqueNames(columns), unbounded: unbounded}
	root := orderedGroup{Group: parquet.Group{}}
	for i, name := range f.names {
		l := leafOf(columns[i])
		f.leaves = append(f.leaves, l)
		root.Group[name] = parquet.Optional(l.node)
		root.fields = append(root.fields, parquet.Group{name: root.Group[name]}.Fields()[0])
	}
	codecs := map[Compression]compress.Codec{"": &parquet.Snappy, None: &parquet.Uncompressed, Gzip: &parquet.Gzip, Zstd: &parquet.Zstd}
	// Version 1 pages with plain and dictionary encoding are what every reader knows.
	f.w = parquet.NewGenericWriter[any](w, parquet.NewSchema("schema", root), parquet.Compression(codecs[e.Compression]),
		parquet.DataPageVersion(1), parquet.DefaultEncoding(&parquet.Plain), parquet.DictionaryMaxBytes(64<<10),
		parquet.PageBufferSize(min(max((4<<20)/max(len(columns), 1), 4<<10), 256<<10)), f)
	return f
}

func (f *parquetFile) NewEncoder() Encoder {
	long := make([]bool, len(f.columns))
	return &parquetEncoder{parquetFile: f, group: f.beginGroup(long), long: long, staged: make([][]parquet.Value, len(f.columns))}
}

func (f *parquetFile) Close() error { return f.w.Close() }

// Values go to the column writers in runs of this many rows or bytes, since each call has a cost.
const (
	stagedRows  = 256
	stagedBytes = 256 << 10
)

type parquetEncoder struct {
	*parquetFile
	group  *parquet.ConcurrentRowGroupWriter
	staged [][]parquet.Value // by column
	arena  arena
	rows   int64
	size   int

	// long marks the columns that have had a value over longestBound. If stale, group keeps bounds
	// of one of them, and must join ended before it is given the staged rows.
	long  []bool
	stale bool
	ended []*parquet.ConcurrentRowGroupWriter
}

func (e *parquetEncoder) Add(row []Value) error {
	for i := range row {
		out := parquet.NullValue().Level(0, 0, i)
		if v := &row[i]; v.class != classNull {
			converted, ok := e.leaves[i].convert(v, &e.arena)
			if !ok {
				return e.columns[i].misfit(v, e.leaves[i].refusal)
			}
			out = converted.Level(0, 1, i)
			if len(v.b) > longestBound && !e.long[i] {
				e.long[i], e.stale = true, true
			}
		}
		e.staged[i] = append(e.staged[i], out)
	}
	e.size += 6 * len(row)
	if e.rows++; e.rows%stagedRows == 0 || len(e.arena) > stagedBytes {
		return e.unstage()
	}
	return nil
}

func (e *parquetEncoder) unstage() error {
	if e.stale {
		e.ended, e.group, e.stale = append(e.ended, e.group), e.beginGroup(e.long), false
	}
	for i, w := range e.group.ColumnWriters() {
		if _, err := w.WriteRowValues(e.staged[i]); err != nil {
			return fmt.Errorf("column %q: %w", e.columns[i].Name, err)
		}
		e.staged[i] = e.staged[i][:0]
	}
	e.size += len(e.arena)
	e.arena = e.arena[:0]
	return nil
}

func (e *parquetEncoder) Full() bool { return e.size >= e.limit }

func (e *parquetEncoder) Seal() error {
	if err := e.unstage(); err != nil {
		return err
	}
	return e.group.Flush()
}

func (e *parquetEncoder) Commit() (Tally, error) {
	tally := Tally{Rows: e.rows}
	e.rows, e.size = 0, 0
	defer func() { e.ended = nil }()
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, group := range append(e.ended, e.group) {
		if _, err := group.Commit(); err != nil {
			return tally, err
		}
	}
	return tally, nil
}
