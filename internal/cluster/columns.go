package cluster

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/splitsql/splitsql/internal/tabular"
)

const columnsFolder, columnsFile = "columns", "columns.json"

// agreeOn returns the columns that all parts write: those of whichever asked first. Renaming a folder
// never replaces one that holds a file.
func (f *folder) agreeOn(own []tabular.Column) (agreed []tabular.Column, err error) {
	if agreed, err = f.columns(); !errors.Is(err, fs.ErrNotExist) {
		return agreed, err
	}
	offer := f.staged("offer-" + rand.Text())
	if err := f.Mkdir(offer, 0o777); err != nil {
		return nil, err
	}
	if err := f.writeJSON(filepath.Join(offer, columnsFile), own); err != nil {
		return nil, err
	}
	lost := f.Rename(offer, f.staged(columnsFolder))
	if agreed, err = f.columns(); err != nil {
		return nil, cmp.Or(lost, err)
	}
	return agreed, f.sync(f.staging)
}

func (f *folder) columns() (columns []tabular.Column, err error) {
	err = f.readJSON(filepath.Join(f.staging, columnsFolder, columnsFile), &columns)
	return columns, err
}
