package source

import (
	"context"
	"net/url"

	"github.com/splitsql/splitsql/dialects"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/tabular"
)

// kind is all that the command knows of one kind of database and its driver. Each is declared in
// the file of its name.
type kind struct {
	dialect dialects.Dialect
	// open sets the pool of db, which has its URL.
	open   func(ctx context.Context, db *DB, readOnly bool) error
	values tabular.Driver
	// tables is a query for the name and Listed.only of each table of the schema that is its argument.
	tables string
	// schemaHint ends the message for a schema that has none.
	schemaHint string

	// complete, if set, makes explicit what a URL leaves to the conventions of the database's clients.
	complete func(*url.URL)
	// quotes, if set, replace the dialect's.
	quotes [2]string
	// bind turns an argument into a bind value. If it is nil, the server converts the text.
	bind func(text string) any
	// allColumns, if set, lists the columns of a table if SELECT * leaves some out.
	allColumns func(ctx context.Context, db *DB, table string) ([]string, error)
	// guess, if set, is DB.Guess.
	guess func(ctx context.Context, db *DB, query string, args []any, given []tabular.Column) (map[int]tabular.Type, error)
	// readersBlock, if set, is the query of DB.SnapshotBlocksWriters.
	readersBlock string
	// wideSpaces is true if the server may take spaces outside ASCII for spaces.
	wideSpaces bool
	// snapshotWorkers, if not 0, is the most read-only connections that can share a snapshot.
	snapshotWorkers int
}

// servers holds the kinds by the names of their dialects in xo/dburl.
var servers = map[string]*kind{"postgres": postgresKind, "mysql": mysqlKind, "sqlserver": sqlServerKind}

func (k *kind) grammar() *dialect.Grammar {
	g := k.dialect.Spec().Grammar
	if k.quotes[0] != "" {
		g.Quotes = k.quotes
	}
	return &g
}
