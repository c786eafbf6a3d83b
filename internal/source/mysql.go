package source

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/splitsql/splitsql/dialects"
	"github.com/splitsql/splitsql/internal/tabular"
)

var mysqlKind = &kind{
	dialect: dialects.MySQL,
	open:    openMySQL,
	values:  tabular.Driver{Column: mysqlTypes.Column, Offsets: true},
}

// mysqlTypes leaves TIME as text, being a duration of up to 838 hours either way. BIT cannot safely
// be a number: a column's 65 arrives as "A", an expression's as "65", and their descriptions are the same.
var mysqlTypes = tabular.TypeNames{
	tabular.Int32: {"TINYINT", "SMALLINT", "MEDIUMINT", "INT", "YEAR", "UNSIGNED TINYINT", "UNSIGNED SMALLINT", "UNSIGNED MEDIUMINT"},
	tabular.Int64: {"BIGINT", "UNSIGNED INT"}, tabular.Uint64: {"UNSIGNED BIGINT"},
	tabular.Float32: {"FLOAT"}, tabular.Float64: {"DOUBLE"}, tabular.Decimal: {"DECIMAL"}, tabular.JSON: {"JSON"},
	tabular.Bytes: {"BINARY", "VARBINARY", "TINYBLOB", "BLOB", "MEDIUMBLOB", "LONGBLOB", "BIT", "GEOMETRY", "VECTOR"},
	tabular.Date:  {"DATE"}, tabular.Timestamp: {"DATETIME"}, tabular.Instant: {"TIMESTAMP"},
}

func openMySQL(ctx context.Context, db *DB, readOnly bool) error {
	config, err := mysqlConfig(db.URL)
	if err != nil {
		return err
	}
	if readOnly {
		// TIMESTAMP values are exact only in UTC: elsewhere an hour repeats each autumn.
		if zone, set := config.Params["time_zone"]; set && !strings.Contains(zone, "00:00") && !strings.Contains(zone, "UTC") {
			return badOptions(errors.New("remove time_zone: sessions run in UTC, which keeps TIMESTAMP values exact"))
		}
		config.Params["time_zone"] = "'+00:00'"
		config.ParseTime, config.Loc = false, time.UTC // parsing turns a zero date into the year 1
		config.InterpolateParams, config.MultiStatements = false, false
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return badOptions(err)
	}
	if readOnly {
		connector = adaptedConnector{connector, newMySQLConn}
	}
	db.DB, err = verified(ctx, sql.OpenDB(connector), "SELECT 1", new(int))
	return err
}

func mysqlConfig(u *URL) (*mysql.Config, error) {
	// dburl adds options of its own, such as sql_mode=ansi, which would change what a query means.
	dsn := u.dsn
	if start := strings.LastIndex(dsn, ")/"); start >= 0 {
		path, _, _ := strings.Cut(dsn[start:], "?")
		dsn = dsn[:start] + path
	}
	config, err := mysql.ParseDSN(dsn + "?" + u.parsed.Query().Encode())
	if err != nil {
		return nil, badOptions(err)
	}
	if config.Passwd == "" {
		config.Passwd = os.Getenv("MYSQL_PWD")
	}
	if config.Timeout == 0 {
		config.Timeout = connectTimeout
	}
	if config.Params == nil {
		config.Params = map[string]string{}
	}
	config.Logger = &mysql.NopLogger{} // it would print errors that are returned as well
	return config, nil
}

// mysqlConn runs every SELECT as a prepared statement. Only those use the binary protocol, and the
// text protocol rounds a FLOAT to six digits.
type mysqlConn struct {
	fullConn
	driver.NamedValueChecker
}

func newMySQLConn(ctx context.Context, conn fullConn) (driver.Conn, error) {
	checker, ok := conn.(driver.NamedValueChecker)
	if !ok {
		return nil, errDriverChanged
	}
	_, err := conn.ExecContext(ctx, "SET SESSION TRANSACTION READ ONLY", nil)
	return mysqlConn{conn, checker}, err
}

func (c mysqlConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	// These are not all preparable, and hold no FLOAT.
	for _, keyword := range []string{"EXPLAIN", "SHOW", "DESC", "SET", "LOCK", "UNLOCK", "FLUSH", "START"} {
		if len(query) > len(keyword) && strings.EqualFold(query[:len(keyword)], keyword) {
			return c.fullConn.QueryContext(ctx, query, args)
		}
	}
	return nil, driver.ErrSkip
}
