// Package source opens the database that a URL names, and reads the statement to run on it.
// No error and no String method of this package shows a password.
package source

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/xo/dburl"

	"github.com/splitsql/splitsql/internal/redact"
)

const urlForms = "use postgres://USER@HOST/DB, mysql://USER@HOST/DB, sqlserver://USER@HOST/DB or sqlite:FILE"

var (
	errURL = errors.New("the database URL is not valid: " + urlForms + ", and percent-encode any of / ? # % in a password")

	sqliteURL = regexp.MustCompile(`(?is)^(?:sqlite3?|file):(?://)?([^?]*)(?:\?(.*))?$`)
	secretKey = regexp.MustCompile(`(?i)passw|pwd|secret|token`)
	// serverURL finds the scheme and the login. It drops JDBC's prefix.
	serverURL = regexp.MustCompile(`(?is)^(?:jdbc:)?([a-z][a-z0-9+.-]*)://(?:([^/?#]*)@)?(.*)$`)
	// unfitForLogin is what net/url refuses in a user or password, and psql and mysql take.
	unfitForLogin = regexp.MustCompile(`[^\w.:~!$&'()*+,;=%@-]+`)
	// clientLibrary is the end of SQLAlchemy's postgresql+psycopg2 and the like.
	clientLibrary = regexp.MustCompile(`(?i)\+(?:psycopg\d?|asyncpg|pg8000|pymysql|mysqldb|mysqlconnector|mariadbconnector|aiomysql|asyncmy)$`)
)

// URL is a parsed database URL.
type URL struct {
	// File is the absolute path of a SQLite database, and otherwise empty.
	File string

	kind   *kind
	parsed url.URL
	dsn    string
}

// Parse reads a postgres:, mysql:, sqlserver: or sqlite: URL, or an alias that xo/dburl knows for
// a server, such as mariadb:. It does no I/O on the database.
func Parse(raw string) (*URL, error) {
	raw = strings.TrimSpace(raw)
	if m := sqliteURL.FindStringSubmatch(raw); m != nil {
		return parseSQLite(m[1], m[2])
	}
	raw = standardized(raw)
	// The parsers' own errors quote the URL, so none of them is passed on.
	plain, err := url.Parse(raw)
	if err == nil && plain.Scheme == "" {
		return nil, errors.New("the database URL has no scheme: " + urlForms)
	}
	if err != nil || spillsPassword(plain) {
		return nil, errURL
	}
	if _, err := url.ParseQuery(plain.RawQuery); err != nil { // Query would drop the option, which may ask for TLS
		return nil, errURL
	}
	u, err := dburl.Parse(raw)
	if err != nil && !errors.Is(err, dburl.ErrUnknownDatabaseScheme) {
		return nil, errURL
	}
	if err != nil || servers[u.Dialect] == nil {
		return nil, fmt.Errorf("unknown kind of database %q: %s", plain.Scheme, urlForms)
	}
	u.Scheme = strings.ToLower(u.OriginalScheme)
	parsed := &URL{kind: servers[u.Dialect], parsed: u.URL, dsn: u.DSN}
	if parsed.kind.complete != nil {
		parsed.kind.complete(&parsed.parsed)
	}
	return parsed, nil
}

// standardized spells a server's URL as net/url wants it, with the same meaning.
func standardized(raw string) string {
	m := serverURL.FindStringSubmatch(raw)
	if m == nil {
		return raw
	}
	scheme, login := clientLibrary.ReplaceAllString(m[1], ""), unfitForLogin.ReplaceAllStringFunc(m[2], url.PathEscape)
	if login != "" {
		login += "@"
	}
	address, options, found := strings.Cut(m[3], "?")
	if found {
		address += "?" + strings.ReplaceAll(options, ";", "%3B")
	}
	return scheme + "://" + login + address
}

// encodeOptions spells a space as %20, since a + is a plus to libpq.
func encodeOptions(options url.Values) string {
	return strings.ReplaceAll(options.Encode(), "+", "%20")
}

// spillsPassword reports whether the @ lies past the host. That is what an unescaped /, ? or # in a
// password does, and the rest of the password would then pass for a database name and be shown.
func spillsPassword(u *url.URL) bool {
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		if key, _, _ := strings.Cut(pair, "="); strings.Contains(key, "@") {
			return true
		}
	}
	return u.Fragment != "" || strings.Contains(u.EscapedPath(), "@")
}

// parseSQLite takes the path as it is written, since file names may hold #, % and spaces.
func parseSQLite(path, query string) (*URL, error) {
	if path == "" {
		return nil, errors.New("the database URL names no file: use sqlite:FILE")
	}
	if _, err := url.ParseQuery(query); err != nil {
		return nil, errURL
	}
	path = localPath(path, runtime.GOOS)
	if decoded, err := url.PathUnescape(path); err == nil && !exists(path) && exists(decoded) {
		path = decoded
	}
	file, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	return &URL{kind: sqliteKind, File: file, parsed: url.URL{Scheme: "sqlite", Opaque: file, RawQuery: query}}, nil
}

var slashedDrive = regexp.MustCompile(`^/[A-Za-z]:[/\\]`)

// localPath drops the slash that sqlite:///C:/shop.db has before its drive.
func localPath(path, system string) string {
	if system == "windows" && slashedDrive.MatchString(path) {
		return path[1:]
	}
	return path
}

// String returns the URL without its password, fit to show and to store. It names the same
// database from any working directory.
func (u *URL) String() string {
	public, query := u.parsed, u.parsed.Query()
	if public.User != nil {
		public.User = url.User(public.User.Username())
	}
	for key := range query {
		if secretKey.MatchString(key) {
			delete(query, key)
		}
	}
	public.RawQuery = encodeOptions(query)
	return public.String()
}

// User returns the name before the @, if any.
func (u *URL) User() string { return u.parsed.User.Username() }

// WithLoginOf returns u with the user and the secrets of other. The result is not fit to show.
func (u *URL) WithLoginOf(other *URL) string {
	private, query := u.parsed, u.parsed.Query()
	if other.parsed.User != nil {
		private.User = other.parsed.User
	}
	for key, values := range other.parsed.Query() {
		if secretKey.MatchString(key) {
			query[key] = values
		}
	}
	private.RawQuery = encodeOptions(query)
	return private.String()
}

// HasPassword reports whether String leaves something out.
func (u *URL) HasPassword() bool { return len(u.passwords()) > 0 }

// Identity names the database alone. It stays the same when the user or the options change.
func (u *URL) Identity() string {
	if u.File != "" {
		return u.File
	}
	identity, query := u.parsed.Host+u.parsed.Path, u.parsed.Query()
	for _, key := range []string{"service", "host", "port", "dbname", "database"} {
		if query.Has(key) {
			identity += " " + key + "=" + query.Get(key)
		}
	}
	return identity
}

// SameDatabase reports whether two URLs name one database.
func (u *URL) SameDatabase(other *URL) bool {
	return u.kind == other.kind && u.Identity() == other.Identity()
}

func (u *URL) passwords() []string {
	var all []string
	if password, _ := u.parsed.User.Password(); password != "" {
		all = append(all, password)
	}
	for key, values := range u.parsed.Query() {
		if secretKey.MatchString(key) {
			all = append(all, values...)
		}
	}
	return all
}

// redactedError keeps a driver's error reachable behind a message that is safe to show.
type redactedError struct {
	message string
	cause   error
}

func (e *redactedError) Error() string { return e.message }
func (e *redactedError) Unwrap() error { return e.cause }

// failure words an error of connecting.
func (u *URL) failure(err error) error {
	message := err.Error()
	for _, password := range u.passwords() {
		if len(password) > 3 { // replacing every "a" would garble the message, and give the password away
			message = strings.ReplaceAll(message, password, "xxxxx")
		}
	}
	return &redactedError{fmt.Sprintf("cannot open %s: %s", u, redact.Passwords(message)), err}
}
