package source

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// ErrNotARead is the refusal of anything but one query that neither writes nor locks.
var ErrNotARead = errors.New("splitsql only reads, and takes one query")

var onlyComments = regexp.MustCompile(`^(?:[\s;]|--.*|#.*|/\*(?:[^*]|\*+[^*/])*\*+/)*$`)

// TableQuery returns the query for all of a table or view. The name is read as in SQL, with an
// optional schema and quotes. If there is no such table it is tried as it is spelled, so that
// order lines, and PostgreSQL's OrderLines, need no quotes. It never becomes SQL itself.
func (db *DB) TableQuery(ctx context.Context, table string) (string, error) {
	g := db.URL.kind.grammar()
	names := slices.Compact([]string{quoteTable(g, table), quoteParts(g, strings.SplitN(table, ".", 2)), g.Quote(table)})
	if len(names) == 1 {
		return "SELECT * FROM " + names[0], nil
	}
	var first error
	for _, name := range names {
		_, err := db.ExecContext(ctx, "SELECT 1 FROM "+name+" WHERE 1 = 0")
		if err == nil {
			return "SELECT * FROM " + name, nil
		}
		first = cmp.Or(first, err)
	}
	return "", first
}

// quoteTable reads a name as SQL does, and quotes it.
func quoteTable(g *dialect.Grammar, table string) string {
	name, err := sqltext.ParseName(table, g.Syntax)
	if err != nil {
		return g.Quote(table)
	}
	return g.QuoteName(name)
}

func quoteParts(g *dialect.Grammar, parts []string) string {
	name := make(sqltext.Name, len(parts))
	for i, part := range parts {
		name[i].Name = part
	}
	return g.QuoteName(name)
}

// CheckRead returns an ErrNotARead unless query is one read. A read-only session stops what the
// text does not show, such as a function that writes; without one, volatile functions are refused.
func (db *DB) CheckRead(ctx context.Context, query string) error {
	syntax := db.URL.kind.grammar().Syntax
	statement := sqltext.Analyze(query, syntax)
	switch {
	case onlyComments.MatchString(query):
		return fmt.Errorf("there is no statement, only comments; %w", ErrNotARead)
	case statement.Writes:
		return fmt.Errorf("the statement may write or lock, or has a syntax error; %w, without INTO or FOR UPDATE", ErrNotARead)
	case !statement.Query && !isOneStatement(query, syntax):
		return fmt.Errorf("there are several statements; %w", ErrNotARead)
	case !db.unguarded:
		return nil
	}
	for _, function := range statement.Functions {
		name := function[len(function)-1].Name
		err := db.QueryRowContext(ctx, `SELECT 1 FROM pg_catalog.pg_proc
			WHERE proname = $1 AND provolatile = 'v' AND pronamespace <> 'pg_catalog'::regnamespace`, name).Scan(new(int))
		if err == nil {
			return fmt.Errorf("the function %s is volatile and may write, and the connection pooler allows no read-only session; connect to the server itself", name)
		}
		if !errors.Is(err, sql.ErrNoRows) {
			return err
		}
	}
	return nil
}

// isOneStatement puts SELECT before the text, so that Query also answers for SHOW, VALUES and the like.
func isOneStatement(text string, syntax sqltext.Syntax) bool {
	return sqltext.Analyze("SELECT "+text, syntax).Query
}

// Args turns arguments that were typed as text into bind values.
func (db *DB) Args(texts []string) []any {
	args := make([]any, len(texts))
	for i, text := range texts {
		if args[i] = text; db.URL.kind.bind != nil {
			args[i] = db.URL.kind.bind(text)
		}
	}
	return args
}
