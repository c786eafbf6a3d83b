// Package tabular writes the rows of a query as CSV, TSV, JSON Lines or Parquet without changing a value.
//
// A [Driver] turns column types into [Column]s, a [Scanner] reads each row into [Value]s,
// and the [Encoder]s of a [File] turn those into blocks of bytes on as many goroutines as the caller
// likes. A value that the format cannot hold is an error that names its column.
package tabular

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// Format is a file format. Its value is also the usual extension.
type Format string

// The formats.
const (
	CSV     Format = "csv"
	TSV     Format = "tsv" // CSV with tabs for commas
	JSONL   Format = "jsonl"
	Parquet Format = "parquet"
)

// Compression is a codec. The text formats are compressed as a whole, and Parquet page by page.
type Compression string

// The codecs. The empty Compression is none for text and Snappy for Parquet.
const (
	None Compression = "none"
	Gzip Compression = "gzip"
	Zstd Compression = "zstd"
)

// Encoding says how rows become bytes.
type Encoding struct {
	Format      Format      `json:"format"`
	Compression Compression `json:"compression,omitempty"`
	// Spreadsheet starts a CSV file with a byte-order mark, and puts an apostrophe before each
	// text that a spreadsheet would run as a formula.
	Spreadsheet bool `json:"spreadsheet,omitempty"`
	// Types holds the types that the user has chosen for some columns.
	Types []Column `json:"types,omitempty"`
}

// Typed reports whether the format gives each column one type.
func (e Encoding) Typed() bool { return e.Format == Parquet }

// Binary reports whether the output is unfit for a terminal.
func (e Encoding) Binary() bool { return e.Format == Parquet || e.Compression != "" }

var (
	formatNames = map[string]Format{"csv": CSV, "tsv": TSV, "tab": TSV, "jsonl": JSONL, "ndjson": JSONL, "json": JSONL, "parquet": Parquet, "pq": Parquet}
	codecNames  = map[string]Compression{"gz": Gzip, "gzip": Gzip, "zst": Zstd, "zstd": Zstd, "none": None}

	// foreignExtensions name formats and containers that no Encoding writes.
	foreignExtensions = strings.Fields(`xlsx xls xlsm xlsb ods numbers xml html htm yaml yml toml pdf psv sql db sqlite sqlite3 duckdb
		mdb accdb dbf avro orc arrow arrows feather ipc h5 hdf5 pkl pickle rds sav dta sas7bdat bson msgpack geojson
		zip bz2 xz lz4 lzma lzo br sz snappy 7z rar tar tgz z`)
)

// Choose returns the encoding for a file or folder at path, which may be empty. A format or compression
// that is not empty wins over the extensions of path. All three may be in any letter case.
func Choose(path, format, compression string, spreadsheet bool) (Encoding, error) {
	e := Encoding{Format: CSV, Spreadsheet: spreadsheet}
	rest, ext := cutExtension(filepath.Clean(path))
	if c := codecNames[ext]; c == Gzip || c == Zstd {
		e.Compression = c
		_, ext = cutExtension(rest)
	}
	wrapped := e.Compression != ""
	if f, ok := formatNames[ext]; ok {
		e.Format = f
	}
	var ok bool
	if format != "" {
		if e.Format, ok = formatNames[strings.ToLower(format)]; !ok {
			return Encoding{}, fmt.Errorf("unknown format %q: use csv, tsv, jsonl or parquet", format)
		}
	}
	if compression != "" {
		if e.Compression, ok = codecNames[strings.ToLower(compression)]; !ok {
			return Encoding{}, fmt.Errorf("unknown compression %q: use gzip, zstd or none", compression)
		}
	}
	switch {
	case e.Format == Parquet && wrapped:
		return Encoding{}, errors.New("a Parquet file is compressed inside: end its name with .parquet, and choose the codec with --compress")
	case e.Format != CSV && e.Format != TSV && spreadsheet:
		return Encoding{}, fmt.Errorf("--spreadsheet is for CSV and TSV, and the format is %s", e.Format)
	case e.Format != Parquet && e.Compression == None:
		e.Compression = ""
	}
	return e, nil
}

// ForeignExtension returns the extension of path, with its dot, if it promises a format that is never written.
func ForeignExtension(path string) string {
	rest, ext := cutExtension(filepath.Clean(path))
	if codecNames[ext] != "" {
		_, ext = cutExtension(rest)
	}
	if slices.Contains(foreignExtensions, ext) {
		return "." + ext
	}
	return ""
}

func cutExtension(path string) (rest, ext string) {
	ext = filepath.Ext(path)
	return strings.TrimSuffix(path, ext), strings.ToLower(strings.TrimPrefix(ext, "."))
}

// Extension returns the end of a file's name, such as ".csv.gz".
func (e Encoding) Extension() string {
	ext := "." + string(e.Format)
	switch {
	case e.Format == Parquet:
		return ext
	case e.Compression == Gzip:
		return ext + ".gz"
	case e.Compression == Zstd:
		return ext + ".zst"
	}
	return ext
}

// Appendable reports whether a file is valid after each [Encoder.Commit], so that it can be cut
// back to that point and continued.
func (e Encoding) Appendable() bool { return e.Format != Parquet }

// BlockSize returns how many bytes of rows make a good block: a large write, or a Parquet row group.
func (e Encoding) BlockSize() int {
	if e.Format == Parquet {
		return 8 << 20
	}
	return 512 << 10
}

// File is one output file in the making.
type File interface {
	// NewEncoder returns an encoder for the use of one goroutine at a time.
	NewEncoder() Encoder
	// Close writes what ends the file. It does not close the underlying writer.
	Close() error
}

// Encoder gathers rows into a block. Add and Seal may run beside any call on the file's other
// encoders. Calls of Commit must not overlap, and their order is the order of the file.
type Encoder interface {
	// Add encodes a row, and keeps no reference to it. After an error the encoder is of no use.
	Add(row []Value) error
	// Full reports whether the block has reached its size.
	Full() bool
	// Seal ends the block and compresses it.
	Seal() error
	// Commit writes the sealed block to the file and empties the encoder.
	Commit() (Tally, error)
}

// Tally counts what a block held.
type Tally struct {
	Rows int64
	// Formulas counts the CSV cells that a spreadsheet would run, and that were left as they are.
	Formulas int64
}

// Create starts a file on w, with its header if the format has one.
func (e Encoding) Create(w io.Writer, columns []Column) (File, error) {
	if e.Format == Parquet {
		return newParquetFile(w, columns, e, make([]bool, len(columns))), nil
	}
	f, err := newTextFile(w, columns, e)
	if err != nil {
		return nil, err
	}
	return f, f.writeHeader()
}

// Continue goes on with an appendable file whose end is at w.
func (e Encoding) Continue(w io.Writer, columns []Column) (File, error) {
	if !e.Appendable() {
		return nil, fmt.Errorf("a %s file cannot be continued", e.Format)
	}
	return newTextFile(w, columns, e)
}
