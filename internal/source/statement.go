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
	"unicode/utf8"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
	"github.com/splitsql/splitsql/internal/tabular"
)

// ErrNotARead is the refusal of anything but one query that neither writes nor locks.
var ErrNotARead = errors.New("splitsql only reads, and takes one query")

var onlyComments = regexp.MustCompile(`^(?:[\s;]|--.*|#.*|/\*(?:[^*]|\*+[^*/])*\*+/)*$`)

// Table is a table or view.
type Table struct {
	// Name is quoted, and Label is the name for people.
	Name, Label string
	// Query reads all of its rows and columns, and ends with Name.
	Query string
}

// Visible returns the query that leaves out invisible columns.
func (t Table) Visible() string { return "SELECT * FROM " + t.Name }

// Table finds a table or view. The name is read as in SQL, with an optional schema and quotes. If
// there is no such table it is tried as it is spelled, so that order lines, and PostgreSQL's
// OrderLines, need no quotes. It never becomes SQL itself.
func (db *DB) Table(ctx context.Context, table string) (t Table, err error) {
	if t.Name, err = db.tableName(ctx, table); err != nil {
		return t, err
	}
	t.Label = table
	if name, err := sqltext.ParseName(t.Name, db.URL.kind.grammar().Syntax); err == nil {
		parts := make([]string, len(name))
		for i, part := range name {
			parts[i] = part.Name
		}
		t.Label = strings.Join(parts, ".")
	}
	return db.withQuery(ctx, t)
}

// Columns returns the columns of a table, or the error that reading it would give. It reads no row.
func (db *DB) Columns(ctx context.Context, t Table) ([]tabular.Column, error) {
	types, err := dialect.ColumnTypes(ctx, db, dialect.Statement{Text: t.Query + " WHERE 1 = 0"})
	return db.Values().Describe(types), err
}

func (db *DB) withQuery(ctx context.Context, t Table) (Table, error) {
	t.Query = t.Visible()
	if db.URL.kind.allColumns == nil {
		return t, nil
	}
	columns, err := db.URL.kind.allColumns(ctx, db, t.Name)
	for i, column := range columns {
		columns[i] = db.URL.kind.grammar().Quote(column)
	}
	if len(columns) > 0 {
		t.Query = "SELECT " + strings.Join(columns, ", ") + " FROM " + t.Name
	}
	return t, err
}

// TableQuery returns the Query of [DB.Table].
func (db *DB) TableQuery(ctx context.Context, table string) (string, error) {
	t, err := db.Table(ctx, table)
	return t.Query, err
}

func (db *DB) tableName(ctx context.Context, table string) (string, error) {
	g := db.URL.kind.grammar()
	names := slices.Compact([]string{quoteTable(g, table), quoteParts(g, strings.SplitN(table, ".", 2)), g.Quote(table)})
	if len(names) == 1 {
		return names[0], nil
	}
	var first error
	for _, name := range names {
		_, err := db.ExecContext(ctx, "SELECT 1 FROM "+name+" WHERE 1 = 0")
		if err == nil {
			return name, nil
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
	switch odd := sqltext.OutlineOf(query, syntax).OddSpace; {
	case !odd.Empty() && (statement.Writes || !db.URL.kind.wideSpaces):
		return oddSpaceError{query, odd.Start}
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

// oddSpaceError is an ErrNotARead that names a character which the user cannot see.
type oddSpaceError struct {
	query  string
	offset int
}

func (e oddSpaceError) Is(target error) bool { return target == ErrNotARead }

func (e oddSpaceError) Error() string {
	r, _ := utf8.DecodeRuneInString(e.query[e.offset:])
	before := e.query[:e.offset]
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	return fmt.Sprintf("line %d has the character %U (%s) at column %d, which is no space to the database; "+
		"replace it with a plain space, or quote the name that holds it",
		strings.Count(before, "\n")+1, r, cmp.Or(spaceNames[r], "a typographic space"), column)
}

var spaceNames = map[rune]string{
	'\u00A0': "no-break space", '\u202F': "narrow no-break space", '\u200B': "zero-width space", '\u2060': "word joiner",
	'\uFEFF': "byte-order mark", '\u3000': "ideographic space", '\u0085': "next line", '\u2028': "line separator", '\u2029': "paragraph separator",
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
