package dialects

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

type sqliteCatalog struct {
	noPurity
	oneSyntax
}

// sqliteFind looks in the order that a query does: temporary tables, then the databases in turn.
const sqliteFind = `SELECT t.schema, t.name, t.type, t.wr, d.file, (SELECT encoding FROM pragma_encoding) AS encoding,
EXISTS (SELECT 1 FROM sqlite_temp_master) AS shadows
FROM pragma_table_list(?1) t LEFT JOIN pragma_database_list d ON d.name = t.schema
WHERE t.name = ?1 COLLATE NOCASE AND (?2 = '' OR t.schema = ?2 COLLATE NOCASE)
ORDER BY t.schema <> 'temp', d.seq LIMIT 1`

// sqliteTable is a table while it is being described.
type sqliteTable struct {
	*dialect.Table
	schema, name, quoted, encoding string
	rowid                          bool
}

func (sqliteCatalog) Describe(ctx context.Context, c dialect.Conn, name sqltext.Name) (*dialect.Table, error) {
	found, err := dialect.Records(ctx, c, sqliteFind, name.Last().Name, qualifier(name))
	if err != nil {
		return nil, err
	} else if len(found) == 0 {
		return nil, dialect.ErrNoTable
	}
	facts := found[0]
	t := sqliteTable{
		// Other connections lack an attached database, and have a memory of their own.
		Table:  &dialect.Table{View: facts["type"] == "view", Private: facts["schema"] != "main" || facts["file"] == ""},
		schema: facts["schema"], name: facts["name"], rowid: facts["wr"] == "0", encoding: facts["encoding"],
		quoted: sqliteGrammar.Quote(facts["schema"]) + "." + sqliteGrammar.Quote(facts["name"]),
	}
	if err := t.addColumns(ctx, c); err != nil {
		return nil, err
	}
	switch facts["type"] {
	case "view":
		text := "SELECT sql FROM " + sqliteGrammar.Quote(t.schema) + ".sqlite_master WHERE name = ?"
		err := dialect.ScanRow(ctx, c, dialect.Statement{Text: text, Args: []any{t.name}}, &t.Definition)
		// A view that is not temporary reads its own database, which sqliteFind may not search first.
		if t.schema != "temp" && (t.schema != "main" || facts["shadows"] == "1") {
			t.Definition = sqltext.Qualify(t.Definition, sqliteGrammar.Syntax, sqliteGrammar.Quote(t.schema))
		}
		return t.Table, err
	case "virtual":
		t.Obstacle = t.name + " is a virtual table, whose module decides what a filter means; copy it into an ordinary table"
		return t.Table, nil
	}
	if err := t.addIndexes(ctx, c); err != nil {
		return nil, err
	}
	return t.Table, t.addSize(ctx, c)
}

func (t sqliteTable) addColumns(ctx context.Context, c dialect.Conn) error {
	columns, err := dialect.Records(ctx, c, "SELECT name, type, `notnull`, pk FROM pragma_table_xinfo(?, ?) ORDER BY cid", t.name, t.schema)
	for _, r := range columns {
		column := dialect.Column{Name: r["name"], Type: r["type"], NotNull: r["notnull"] == "1", Form: sqliteForm(r["type"], t.encoding)}
		if t.View {
			column.Form = sqliteForm("", t.encoding) // the driver may see no type where the catalog has one
		}
		t.Columns = append(t.Columns, column)
	}
	columns = slices.DeleteFunc(columns, func(r dialect.Record) bool { return r["pk"] == "0" })
	slices.SortFunc(columns, func(a, b dialect.Record) int { return cmp.Compare(a.Number("pk"), b.Number("pk")) })
	for _, r := range columns {
		t.PrimaryKey = append(t.PrimaryKey, r["name"])
	}
	return err
}

func (t sqliteTable) addIndexes(ctx context.Context, c dialect.Conn) error {
	indexes, err := dialect.Records(ctx, c, "SELECT name, `unique`, origin FROM pragma_index_list(?, ?) WHERE NOT partial ORDER BY seq DESC", t.name, t.schema)
	if err != nil {
		return err
	}
	for _, index := range indexes {
		columns, err := t.indexColumns(ctx, c, index["name"])
		if err != nil {
			return err
		}
		t.AddIndex(columns, index["unique"] == "1", index["origin"] == "pk")
	}
	// A primary key without an index is the rowid. The bare rowid is no key: VACUUM may change it.
	isRowid := len(t.PrimaryKey) == 1 && !slices.ContainsFunc(indexes, func(r dialect.Record) bool { return r["origin"] == "pk" })
	if isRowid {
		t.Column(t.PrimaryKey[0]).NotNull = true
		t.AddIndex([]dialect.IndexColumn{{Name: t.PrimaryKey[0]}}, true, true)
	}
	if isRowid || !t.rowid {
		t.Cluster()
	}
	if t.rowid && sqliteGrammar.Find(t.ColumnNames(), "_rowid_") < 0 {
		t.RowID = &dialect.Column{Name: "_rowid_", NotNull: true, Form: integerForm(math.MaxInt64)}
	}
	return nil
}

// indexColumns returns the columns of an index. No pragma tells a column's own collation, so it asks
// whether the index can serve a bare ORDER BY, and failing that, which of its columns need COLLATE.
func (t sqliteTable) indexColumns(ctx context.Context, c dialect.Conn, index string) ([]dialect.IndexColumn, error) {
	records, err := dialect.Records(ctx, c, "SELECT name, `desc`, coll FROM pragma_index_xinfo(?, ?) WHERE `key` ORDER BY seqno", index, t.schema)
	if err != nil {
		return nil, err
	}
	var columns []dialect.IndexColumn
	for _, r := range records {
		columns = append(columns, dialect.IndexColumn{Name: r["name"], Desc: r["desc"] == "1"})
	}
	named := slices.IndexFunc(append(slices.Clip(columns), dialect.IndexColumn{}), func(c dialect.IndexColumn) bool { return c.Name == "" })
	if named == 0 {
		return nil, nil
	}
	if serves, err := t.serves(ctx, c, index, columns[:named]); serves || err != nil {
		return columns, err
	}
	for i := range named {
		serves, err := t.serves(ctx, c, index, columns[:i+1])
		if err == nil && !serves {
			columns[i].Collation = sqltext.LowerASCII(records[i]["coll"])
			serves, err = t.serves(ctx, c, index, columns[:i+1])
		}
		if err != nil || !serves {
			columns[i].Name = ""
			return columns, err
		}
	}
	return columns, nil
}

// serves reports whether an index gives rows in the order of the columns. One whose collation the
// connection lacks serves nothing.
func (t sqliteTable) serves(ctx context.Context, c dialect.Conn, index string, columns []dialect.IndexColumn) (bool, error) {
	order := make([]string, len(columns))
	for i, column := range columns {
		if order[i] = sqliteGrammar.Collated(sqliteGrammar.Quote(column.Name), column.Collation); column.Desc {
			order[i] += " DESC"
		}
	}
	steps, err := dialect.Records(ctx, c, "EXPLAIN QUERY PLAN SELECT 1 FROM "+t.quoted+" INDEXED BY "+sqliteGrammar.Quote(index)+" ORDER BY "+strings.Join(order, ", "))
	if err != nil && (strings.Contains(err.Error(), "no such collation") || strings.Contains(err.Error(), "no query solution")) {
		return false, nil
	}
	return err == nil && !slices.ContainsFunc(steps, func(r dialect.Record) bool { return strings.HasPrefix(r["detail"], "USE TEMP B-TREE") }), err
}

// addSize bounds the rows by the size of the file and the span of the rowids, and samples their width.
func (t sqliteTable) addSize(ctx context.Context, c dialect.Conn) error {
	const sampled = 16
	lengths := make([]string, min(len(t.Columns), 200))
	for i := range lengths {
		lengths[i] = "avg(coalesce(length(" + sqliteGrammar.Quote(t.Columns[i].Name) + "), 0))"
	}
	span := "9e18"
	if t.RowID != nil {
		span = "(SELECT max(_rowid_) FROM " + t.quoted + ") + 1.0 - (SELECT min(_rowid_) FROM " + t.quoted + ")"
	}
	text := "SELECT coalesce(" + span + ", 0), (SELECT page_count * page_size FROM pragma_page_count(?1), pragma_page_size(?1)), coalesce(" +
		strings.Join(lengths, " + ") + ", 0) FROM (SELECT * FROM " + t.quoted + " LIMIT ?2)"
	var bytes, width float64
	err := dialect.ScanRow(ctx, c, dialect.Statement{Text: text, Args: []any{t.schema, sampled}}, &t.Rows, &bytes, &width)
	// The sample may be of unusually wide rows, so it is not trusted beyond a point.
	const overhead, widestTrusted = 8, 64
	t.Rows, t.Width = max(1, min(t.Rows, bytes/min(width+overhead, widestTrusted))), int(width)+1
	return err
}

func (sqliteCatalog) DescribeColumn(ctx context.Context, c dialect.Conn, probe dialect.Probe) (dialect.Column, error) {
	var encoding string
	query := probe.Select(probe.Ref)
	query.Text = "SELECT encoding FROM pragma_encoding WHERE NOT EXISTS (" + query.Text + ")"
	err := dialect.ScanRow(ctx, c, query, &encoding)
	return dialect.Column{Name: probe.Name, Form: sqliteForm("", encoding)}, err
}

func (sqliteCatalog) Estimate(ctx context.Context, c dialect.Conn, query dialect.Statement) (dialect.Estimate, error) {
	steps, err := dialect.Records(ctx, c, "EXPLAIN QUERY PLAN "+query.Text, query.Args...)
	var estimate dialect.Estimate
	for i, step := range steps {
		detail := step["detail"]
		starts := func(prefix string) bool { return strings.HasPrefix(detail, prefix) }
		if i == 0 {
			estimate.Seeks = starts("SEARCH") || starts("MULTI-INDEX")
		}
		if starts("SCAN") || starts("MATERIALIZE") || starts("LIST SUBQUERY") || starts("BLOOM") || strings.Contains(detail, "USING AUTOMATIC") {
			estimate.Rebuilds = true
		}
	}
	return estimate, err
}
