package dialects

import (
	"context"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

type sqlServerCatalog struct {
	noPurity
	oneSyntax
	placeholder string
}

// In these, {db} is the database that holds the table, and {id} the table's number.
const (
	sqlServerColumns = `SELECT c.name, COALESCE(TYPE_NAME(c.system_type_id), TYPE_NAME(c.user_type_id)) AS type,
  c.collation_name, c.max_length, c.precision, c.scale,
  CONVERT(int, c.is_nullable) AS nullable, CONVERT(int, c.is_masked) AS masked, c.encryption_type, RTRIM(o.type) AS kind,
  CASE WHEN c.column_id = 1 THEN (SELECT m.definition FROM {db}sys.sql_modules m WHERE m.object_id = o.object_id) END AS definition,
  (SELECT SUM(p.rows) FROM {db}sys.partitions p WHERE p.object_id = o.object_id AND p.index_id < 2) AS row_count,
  CHARINDEX('Babelfish', @@VERSION) AS babelfish
FROM {db}sys.objects o JOIN {db}sys.columns c ON c.object_id = o.object_id
WHERE o.object_id = {id} AND o.type IN ('U', 'V')
ORDER BY c.column_id`

	sqlServerIndexes = `SELECT i.index_id, CONVERT(int, i.is_unique) AS is_unique, CONVERT(int, i.is_primary_key) AS is_primary,
  c.name, CONVERT(int, k.is_descending_key) AS is_descending
FROM {db}sys.indexes i
JOIN {db}sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id AND k.key_ordinal > 0
JOIN {db}sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
WHERE i.object_id = {id} AND i.type IN (1, 2) AND i.has_filter = 0 AND i.is_disabled = 0 AND i.is_hypothetical = 0
ORDER BY i.index_id, k.key_ordinal`
)

func (s sqlServerCatalog) Describe(ctx context.Context, c dialect.Conn, name sqltext.Name) (*dialect.Table, error) {
	table := &dialect.Table{}
	switch last := name.Last().Name; {
	case len(name) > 3:
		return nil, dialect.ErrNoTable
	case strings.HasPrefix(last, "#"):
		table.Private = !strings.HasPrefix(last, "##")
		name = sqltext.Name{{Name: "tempdb"}, {Name: "dbo"}, name.Last()}
	}
	database := ""
	if len(name) == 3 {
		database = sqlServerGrammar.Quote(name[0].Name) + "."
	}
	fill := strings.NewReplacer("{db}", database, "{id}", "OBJECT_ID("+s.placeholder+")").Replace
	quoted := sqlServerGrammar.QuoteName(name)
	columns, err := dialect.Records(ctx, c, fill(sqlServerColumns), quoted)
	if err != nil {
		return nil, err
	} else if len(columns) == 0 {
		return nil, dialect.ErrNoTable
	}
	table.View, table.Definition, table.Rows = columns[0]["kind"] == "V", columns[0]["definition"], columns[0].Number("row_count")
	if columns[0].Number("babelfish") > 0 {
		// There a range over an nvarchar key that is not Latin loses rows.
		table.Obstacle = "the server is Babelfish, whose collations, conversions and indexes differ from SQL Server's; connect through its PostgreSQL port"
		return table, nil
	}
	for _, r := range columns {
		t := sqlServerType{
			name: r["type"], collation: r["collation_name"],
			length: int(r.Number("max_length")), precision: int(r.Number("precision")), scale: int(r.Number("scale")),
		}
		column := t.column(r["name"], r["nullable"] == "0" && !table.View)
		if r["masked"] == "1" || r["encryption_type"] != "" {
			column.Type, column.Form = "masked or encrypted "+column.Type, nil
		}
		// The function speaks of the current database, and a view may read another.
		if column.Type == rowversion && database == "" && !table.View {
			column.Form.Settled = "MIN_ACTIVE_ROWVERSION()"
		}
		table.Columns = append(table.Columns, column)
		table.Width += min(t.length&0xffff, 1024)
	}
	if table.View {
		return table, nil
	}
	indexes, err := dialect.Records(ctx, c, fill(sqlServerIndexes), quoted)
	addSQLServerIndexes(table, indexes)
	return table, err
}

func addSQLServerIndexes(table *dialect.Table, records []dialect.Record) {
	var columns []dialect.IndexColumn
	clustered := false
	for i, r := range records {
		columns = append(columns, dialect.IndexColumn{Name: r["name"], Desc: r["is_descending"] == "1"})
		primary := r["is_primary"] == "1"
		if primary {
			table.PrimaryKey = append(table.PrimaryKey, r["name"])
			clustered = r["index_id"] == "1"
		}
		if i+1 == len(records) || records[i+1]["index_id"] != r["index_id"] {
			table.AddIndex(columns, r["is_unique"] == "1", primary)
			columns = nil
		}
	}
	if clustered {
		table.Cluster()
	}
}

// DescribeColumn knows only the types that the result's description tells in full.
func (sqlServerCatalog) DescribeColumn(ctx context.Context, c dialect.Conn, probe dialect.Probe) (dialect.Column, error) {
	types, err := dialect.ColumnTypes(ctx, c, probe.Select(probe.Ref))
	if err != nil {
		return dialect.Column{}, err
	}
	t := sqlServerType{name: strings.ToLower(types[0].DatabaseTypeName())}
	switch t.name {
	case "tinyint", "smallint", "int", "bigint", "date", "uniqueidentifier":
		return t.column(probe.Name, false), nil
	}
	return dialect.Column{Name: probe.Name, Type: t.name}, nil
}

// Estimate knows nothing: SHOWPLAN needs a privilege, and changes the session.
func (sqlServerCatalog) Estimate(context.Context, dialect.Conn, dialect.Statement) (dialect.Estimate, error) {
	return dialect.Estimate{}, nil
}
