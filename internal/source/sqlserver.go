package source

import (
	"context"
	"database/sql"
	"strings"
	"time"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/splitsql/splitsql/dialects"
	"github.com/splitsql/splitsql/internal/tabular"
)

var sqlServerKind = &kind{
	dialect:    dialects.SQLServer,
	open:       openSQLServer,
	values:     tabular.Driver{Column: sqlServerColumn, Offsets: true},
	wideSpaces: true,
	tables:     "SELECT name, 0 FROM sys.tables WHERE schema_id = SCHEMA_ID(@p1) AND is_ms_shipped = 0",
}

var sqlServerTypes = tabular.TypeNames{
	tabular.Bool: {"BIT"}, tabular.Int32: {"TINYINT", "SMALLINT", "INT"}, tabular.Int64: {"BIGINT"},
	tabular.Float32: {"REAL"}, tabular.Float64: {"FLOAT"}, tabular.Decimal: {"DECIMAL", "NUMERIC", "MONEY", "SMALLMONEY"},
	tabular.UUID: {"UNIQUEIDENTIFIER"}, tabular.Bytes: {"BINARY", "VARBINARY", "IMAGE", "GEOGRAPHY", "GEOMETRY", "HIERARCHYID"},
	tabular.Date: {"DATE"}, tabular.Clock: {"TIME"}, tabular.Timestamp: {"SMALLDATETIME", "DATETIME", "DATETIME2"},
	tabular.Instant: {"DATETIMEOFFSET"},
}

func sqlServerColumn(t *sql.ColumnType) tabular.Column {
	c := sqlServerTypes.Column(t)
	if strings.HasSuffix(t.DatabaseTypeName(), "MONEY") {
		c.Precision, c.Scale = 19, 4
	}
	return c
}

func openSQLServer(ctx context.Context, db *DB, _ bool) error {
	config, err := msdsn.Parse(db.URL.dsn)
	if err != nil {
		return badOptions(err)
	}
	config.Encoding = msdsn.EncodeParameters{Timezone: time.UTC} // these two options change values
	db.DB, err = verified(ctx, sql.OpenDB(mssql.NewConnectorConfig(config)), "SELECT 1", new(int))
	return err
}
