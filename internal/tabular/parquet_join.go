package tabular

import (
	"fmt"
	"io"
	"os"

	"github.com/parquet-go/parquet-go"
)

// JoinParquet writes to w one Parquet file with the rows of the files at paths, which must have
// been written with the same encoding and columns. It stops if before, called for each file, fails.
func (e Encoding) JoinParquet(w io.Writer, columns []Column, paths []string, before func() error) error {
	unbounded := make([]bool, len(columns))
	err := eachPart(paths, before, func(part *parquet.File) error {
		for _, group := range part.Metadata().RowGroups {
			for i, chunk := range group.Columns[:min(len(columns), len(group.Columns))] {
				stats := chunk.MetaData.Statistics
				unbounded[i] = unbounded[i] || chunk.ColumnIndexOffset == 0 || max(len(stats.MinValue), len(stats.MaxValue)) > longestBound
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	out := newParquetFile(w, columns, e, unbounded)
	if err := eachPart(paths, before, out.copyFrom); err != nil {
		return err
	}
	return out.Close()
}

func eachPart(paths []string, before func() error, use func(*parquet.File) error) error {
	for _, path := range paths {
		if err := before(); err != nil {
			return err
		}
		if err := withPart(path, use); err != nil {
			return fmt.Errorf("joining %s: %w", path, err)
		}
	}
	return nil
}

func withPart(path string, use func(*parquet.File) error) error {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	part, err := parquet.OpenFile(in, info.Size())
	if err != nil {
		return err
	}
	return use(part)
}

func (f *parquetFile) copyFrom(part *parquet.File) error {
	for _, group := range part.RowGroups() {
		if _, err := f.w.WriteRowGroup(group); err != nil {
			return err
		}
	}
	return nil
}
