package tabular

import (
	"bytes"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// textFile is a CSV, TSV or JSON Lines file. Each block is compressed by itself: both gzip and zstd read
// a run of such pieces as one stream, so blocks can be compressed in parallel and the file can be
// continued after any of them.
type textFile struct {
	w        io.Writer
	encoding Encoding
	columns  []Column
	keys     [][]byte // what precedes each value in JSON Lines
	zstd     *zstd.Encoder

	separator byte
	quoted    uint8
}

// sharedZstd is safe for concurrent use, and too large to make for each part file.
var sharedZstd = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithWindowSize(1<<20), zstd.WithEncoderConcurrency(8), zstd.WithZeroFrames(true))
})

func newTextFile(w io.Writer, columns []Column, e Encoding) (*textFile, error) {
	f := &textFile{w: w, encoding: e, columns: columns}
	f.separator, f.quoted = e.delimiting()
	if e.Format == JSONL {
		f.keys = jsonKeys(columns)
	}
	var err error
	if e.Compression == Zstd {
		f.zstd, err = sharedZstd()
	}
	return f, err
}

// writeHeader commits a first block even if it is empty, because an empty file is not valid gzip.
func (f *textFile) writeHeader() error {
	e := &textEncoder{textFile: f}
	if f.encoding.Format != JSONL {
		e.addCSVHeader()
	}
	if err := e.Seal(); err != nil {
		return err
	}
	_, err := e.Commit()
	return err
}

func (f *textFile) NewEncoder() Encoder {
	size := f.encoding.BlockSize()
	return &textEncoder{textFile: f, limit: size, buf: make([]byte, 0, size+size/8)}
}

func (f *textFile) Close() error { return nil }

type textEncoder struct {
	*textFile
	limit  int
	buf    []byte
	tally  Tally
	sealed []byte
	gzip   *gzip.Writer
	dates  dateCache
}

func (e *textEncoder) Add(row []Value) error {
	e.tally.Rows++
	if e.keys != nil {
		return e.addJSON(row)
	}
	e.addCSV(row)
	return nil
}

func (e *textEncoder) Full() bool { return len(e.buf) >= e.limit }

func (e *textEncoder) Seal() error {
	switch e.encoding.Compression {
	case Zstd:
		e.sealed = e.zstd.EncodeAll(e.buf, e.sealed[:0])
	case Gzip:
		out := bytes.NewBuffer(e.sealed[:0])
		if e.gzip == nil {
			e.gzip = gzip.NewWriter(out)
		}
		e.gzip.Reset(out)
		if _, err := e.gzip.Write(e.buf); err != nil {
			return err
		}
		if err := e.gzip.Close(); err != nil {
			return err
		}
		e.sealed = out.Bytes()
	default:
		e.sealed = e.buf
	}
	return nil
}

func (e *textEncoder) Commit() (Tally, error) {
	tally := e.tally
	e.buf, e.tally = e.buf[:0], Tally{}
	_, err := e.w.Write(e.sealed)
	return tally, err
}
