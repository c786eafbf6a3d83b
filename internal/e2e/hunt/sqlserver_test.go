package hunt

import (
	"strings"
	"testing"

	"github.com/sqlc-dev/teesql/parser"

	"github.com/splitsql/splitsql/internal/testdb"
)

// Without a server, a parser at least keeps other dialects out of what is drawn for SQL Server.
func TestDrawnSQLServerStatementsParse(t *testing.T) {
	for round := range uint64(10) {
		d := seeded(1, round)
		s := drawSchema(d, testdb.SQLServer)
		statements := mapped(s.setup, definition.String)
		for range 50 {
			statements = append(statements, drawQuery(d, s).text)
		}
		for _, statement := range statements {
			script, err := parser.Parse(t.Context(), strings.NewReader(statement))
			if err != nil || len(script.Batches) != 1 || len(script.Batches[0].Statements) != 1 {
				t.Errorf("not one statement of T-SQL (%v):\n%s", err, statement)
			}
		}
	}
}
