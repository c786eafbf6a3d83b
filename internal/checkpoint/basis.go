package checkpoint

import "github.com/splitsql/splitsql/internal/fingerprint"

// Basis is what a scan takes for granted about the query's tables, as it was when the scan was planned.
type Basis struct {
	// Columns is the fingerprint of the names of the result's columns, in order.
	Columns fingerprint.Hash `json:"columns,omitempty"`
	Tables  []Table          `json:"tables,omitempty"`
}

// Table is a table or view that the query reads.
type Table struct {
	Name string `json:"name"`
	// ID is for the dialect to read. It may be empty.
	ID string `json:"id,omitempty"`
	// Key has, for each column of the key or watermark, the fingerprint of how it sorts.
	Key map[string]fingerprint.Hash `json:"key,omitempty"`
	// Used is the fingerprint of the columns that the query may use, and of a view's definition.
	Used fingerprint.Hash `json:"used,omitempty"`
	// Names is the fingerprint of the set of all columns, and Places that of where the used ones
	// stand. If only Places changes, columns have traded names.
	Names  fingerprint.Hash `json:"names,omitempty"`
	Places fingerprint.Hash `json:"places,omitempty"`
}

// OfKey returns the part that gives a bound its meaning: which tables are read, and how the named
// columns sort. With no name it keeps all the key's columns. A nil Basis stays nil.
func (b *Basis) OfKey(column string) *Basis {
	if b == nil {
		return nil
	}
	part := &Basis{}
	for _, t := range b.Tables {
		kept := Table{Name: t.Name, ID: t.ID, Key: t.Key}
		if column != "" {
			kept.Key = nil
			if sorts, ok := t.Key[column]; ok {
				kept.Key = map[string]fingerprint.Hash{column: sorts}
			}
		}
		part.Tables = append(part.Tables, kept)
	}
	return part
}
