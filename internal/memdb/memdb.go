// Package memdb is a read-only table in memory behind database/sql, with a dialect of its own, so
// that the real engine can split it. Users reach it through package sqltest, whose name its errors bear.
package memdb

// New returns a driver over a copy of table.
func New(table Table) (*Driver, error) {
	loaded, err := load(table)
	if err != nil {
		return nil, err
	}
	return &Driver{table: loaded, spec: newSpec(loaded)}, nil
}
