//go:build !go1.27

package rowbuf

import (
	"database/sql"
	"database/sql/driver"
)

// DriversScan is true if database/sql lets a driver fill the destinations of Scan itself.
const DriversScan = false

// Relay has no work before Go 1.27.
type Relay struct{}

func newColumnSource(driver.Rows, []Column) Source { return nil }
func wireBehind(*sql.Rows) WireRows                { return nil }
