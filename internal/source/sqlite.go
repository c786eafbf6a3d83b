package source

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"modernc.org/sqlite"

	"github.com/splitsql/splitsql/dialects"
	"github.com/splitsql/splitsql/internal/tabular"
)

var sqliteKind = &kind{
	dialect: dialects.SQLite,
	open:    openSQLite,
	values:  tabular.Driver{Column: sqliteColumn, Offsets: true, BytesAreBinary: true},
	// Saved state holds a digest of a table's query, as it is spelled with these.
	quotes:       [2]string{`"`, `"`},
	guess:        guessSQLite,
	bind:         sqliteArg,
	readersBlock: "SELECT journal_mode <> 'wal' FROM pragma_journal_mode",
	// A virtual table stands for its shadow tables.
	tables:     `SELECT name, 0 FROM pragma_table_list WHERE schema = ? COLLATE NOCASE AND type IN ('table', 'virtual') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'`,
	schemaHint: "; on SQLite, the schema is main",
	// A read-only connection cannot hold off writers while several begin.
	snapshotWorkers: 1,
}

func openSQLite(ctx context.Context, db *DB, readOnly bool) error {
	u := db.URL
	query := u.parsed.Query()
	if !strings.Contains(u.parsed.RawQuery, "timeout") {
		query.Add("_pragma", "busy_timeout(15000)")
	}
	if readOnly {
		switch info, err := os.Stat(u.File); {
		case errors.Is(err, fs.ErrNotExist):
			return errors.New("no such file")
		case err != nil:
			return err
		case info.IsDir():
			return errors.New("it is a folder")
		}
		query.Set("mode", "ro")
		query.Del("_inttotime")
		query.Del("_texttotime")
	}
	path := "/" + strings.TrimPrefix(filepath.ToSlash(u.File), "/")
	connector, err := sqlite.NewConnector((&url.URL{Scheme: "file", Path: path, RawQuery: query.Encode()}).String())
	if err != nil {
		return badOptions(err)
	}
	if readOnly {
		connector = adaptedConnector{connector, newSQLiteConn}
	}
	db.DB, err = verified(ctx, sql.OpenDB(connector), "SELECT count(*) FROM sqlite_master", new(int))
	return err
}

// sqliteColumn goes by the declared type, in the order of SQLite's rules of affinity. Where that says
// nothing, as for an expression or a DATETIME, it guesses by the first row's value. Only Parquet is
// bound by the answer: the text formats write each value by its own storage class.
func sqliteColumn(t *sql.ColumnType) tabular.Column {
	if declared := sqliteAffinity(t.DatabaseTypeName()); declared != "" {
		return tabular.Column{Name: t.Name(), Type: declared}
	}
	c := tabular.Column{Name: t.Name(), Guessed: true}
	switch t.ScanType() {
	case nil, reflect.TypeFor[string](), reflect.TypeFor[any]():
		c.Type = tabular.Text
	case reflect.TypeFor[float64]():
		c.Type = tabular.Float64
	case reflect.TypeFor[[]byte]():
		c.Type = tabular.Bytes
	default: // the driver reports integers in BOOLEAN and TIME columns as bool and time.Time
		c.Type = tabular.Int64
	}
	return c
}

// sqliteAffinity returns the type that a declared type in upper case implies, if any.
func sqliteAffinity(declared string) tabular.Type {
	for _, rule := range []struct {
		parts []string
		t     tabular.Type
	}{
		{[]string{"INT"}, tabular.Int64},
		{[]string{"CHAR", "CLOB", "TEXT"}, tabular.Text},
		{[]string{"BLOB"}, tabular.Bytes},
		{[]string{"REAL", "FLOA", "DOUB", "DEC", "NUM"}, tabular.Float64},
	} {
		if slices.ContainsFunc(rule.parts, func(part string) bool { return strings.Contains(declared, part) }) {
			return rule.t
		}
	}
	return ""
}

// sqliteArg binds a number in its plainest spelling as a number. SQLite converts text only beside a
// typed column, and otherwise holds any text greater than any number. Beside a text column such a
// number turns back into the same text.
func sqliteArg(text string) any {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(n, 10) == text {
		return n
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil && len(text) <= 15 && strings.Contains(text, ".") &&
		math.Abs(f) >= 1e-4 && strconv.FormatFloat(f, 'f', -1, 64) == text {
		return f
	}
	return text
}
