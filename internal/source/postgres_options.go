package source

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
)

// isLibpq reports whether u is in libpq's own form, which may name several hosts or none.
func isLibpq(u *url.URL) bool { return u.Scheme == "postgres" || u.Scheme == "postgresql" }

// completePostgres gives a bare postgres:// the database that psql would take from the environment.
// It goes into the URL, so that a job or saved state names the same one under another environment.
func completePostgres(u *url.URL) {
	if !isLibpq(u) {
		return
	}
	u.RawQuery = strings.ReplaceAll(u.RawQuery, "+", "%2B")
	if u.Host != "" || u.Path != "" || u.User != nil {
		return
	}
	options := u.Query()
	borrow := func(option, variable string) {
		if value := os.Getenv(variable); value != "" && !options.Has(option) {
			options.Set(option, value)
		}
	}
	// A service's settings win over the environment's, and would lose to the URL's.
	if borrow("service", "PGSERVICE"); !options.Has("service") {
		borrow("host", "PGHOST")
		borrow("port", "PGPORT")
		borrow("user", "PGUSER")
		borrow("sslmode", "PGSSLMODE")
		if !options.Has("database") {
			borrow("dbname", "PGDATABASE")
		}
	}
	u.Path, u.RawQuery = "/", encodeOptions(options)
}

func postgresConfig(u *URL) (*pgx.ConnConfig, error) {
	dsn := u.dsn
	if isLibpq(&u.parsed) {
		dsn = u.parsed.String()
	}
	config, err := pgx.ParseConfig(dsn)
	if err != nil {
		// The message starts with the connection string, in backquotes.
		message := err.Error()
		return nil, badOptions(errors.New(strings.TrimLeft(message[strings.LastIndex(message, "`")+1:], ": ")))
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	given := config.RuntimeParams
	config.RuntimeParams = map[string]string{"application_name": "splitsql", "client_encoding": "UTF8"}
	for name, value := range given {
		if err := postgresOption(config, name, value); err != nil {
			return nil, badOptions(err)
		}
	}
	return config, nil
}

// postgresOption applies an option that the driver does not know: another client's, or else a setting
// of the server's. One about encryption is refused here, before a password can travel without it.
func postgresOption(config *pgx.ConnConfig, name, value string) error {
	switch key := optionKey(name); {
	case key == "schema": // Prisma's, which is one name as it is spelled
		config.RuntimeParams["search_path"] = pgx.Identifier{value}.Sanitize()
	case key == "currentschema": // JDBC's
		config.RuntimeParams["search_path"] = value
	case key == "applicationname":
		config.RuntimeParams["application_name"] = value
	case key == "pgbouncer":
		nameNoStatements(config)
	case key == "gssencmode" && value != "disable" && value != "prefer":
		return fmt.Errorf("%s=%s needs GSSAPI encryption, which the driver lacks; write sslmode=require or sslmode=verify-full instead", name, value)
	case idleOptions[key], key == "gssencmode", key == "sslcompression", key == "sslrenegotiationlimit", key == "ssl" && value == "false":
	case aboutTLS(key):
		return fmt.Errorf("the driver does not know %s; write sslmode=require to encrypt, or sslmode=verify-full&sslrootcert=FILE to check the server too", name)
	default:
		config.RuntimeParams[name] = value
	}
	return nil
}
