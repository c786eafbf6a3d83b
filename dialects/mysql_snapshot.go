package dialects

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// mysqlFreeze gives up after a second, since LOCK TABLES can starve under overlapping writers. FLUSH
// TABLES would not starve, but behind a long SELECT it blocks everyone, even after it has timed out.
func mysqlFreeze(ctx context.Context, c dialect.Conn, tables []sqltext.Name) (func(context.Context) error, error) {
	if len(tables) == 0 {
		return nil, errors.New("the tables are not known, and a global lock would stop the server")
	}
	var wait int64
	if err := dialect.ScanRow(ctx, c, dialect.Statement{Text: "SELECT @@session.lock_wait_timeout"}, &wait); err != nil {
		return nil, err
	}
	const setWait = "SET SESSION lock_wait_timeout = %d"
	locks := make([]string, len(tables))
	for i, table := range tables {
		locks[i] = fmt.Sprintf("%s AS t%d READ", mysqlGrammar.QuoteName(table), i) // two names may mean one table
	}
	// The server's limit is for each table, and it takes up to a second to notice that we have left.
	ctx, cancel := context.WithTimeout(ctx, dialect.FreezeLimit*3/5)
	defer cancel()
	return func(ctx context.Context) error {
		return dialect.Run("UNLOCK TABLES", fmt.Sprintf(setWait, wait))(ctx, c)
	}, dialect.Run(fmt.Sprintf(setWait, 1), "LOCK TABLES "+strings.Join(locks, ", "))(ctx, c)
}

// mysqlCrowded knows the limit of an account from its limits for an hour, which share the code 1226.
func mysqlCrowded(err error) bool {
	return mysqlCode(err, 1040, 1203) || mysqlCode(err, 1226) && strings.Contains(err.Error(), "max_user_connections")
}
