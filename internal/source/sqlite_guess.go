package source

import (
	"context"
	"slices"
	"strings"

	"modernc.org/sqlite"

	"github.com/splitsql/splitsql/internal/sqltext"
	"github.com/splitsql/splitsql/internal/tabular"
)

// guessSQLite asks for the storage classes in each column that has no type. The first row is not
// enough: it may be NULL, and a price of 10.00 is stored as an integer.
func guessSQLite(ctx context.Context, db *DB, query string, args []any, given []tabular.Column) (map[int]tabular.Type, error) {
	outline := sqltext.OutlineOf(query, db.URL.kind.grammar().Syntax)
	if !outline.Query {
		return nil, nil
	}
	columns, err := sqliteColumns(ctx, db, query)
	if err != nil {
		return nil, err
	}
	var places []int
	var list []string
	for i, name := range placeNames(len(columns)) {
		isGiven := slices.ContainsFunc(given, func(c tabular.Column) bool { return strings.EqualFold(c.Name, columns[i].Name) })
		if !isGiven && sqliteAffinity(strings.ToUpper(columns[i].DeclType)) == "" {
			places, list = append(places, i), append(list, "typeof("+name+")")
		}
	}
	if places == nil {
		return nil, nil
	}
	survey := selectOver(query[outline.Whole.Start:outline.Whole.End], len(columns), "DISTINCT "+strings.Join(list, ", "))
	rows, err := db.QueryContext(ctx, survey, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	seen, dests := make([]classes, len(places)), make([]any, len(places))
	for i := range seen {
		dests[i] = &seen[i]
	}
	for slices.ContainsFunc(seen, classes.open) && rows.Next() {
		if err := rows.Scan(dests...); err != nil {
			return nil, err
		}
	}
	guesses := map[int]tabular.Type{}
	for i, place := range places {
		guesses[place] = seen[i].guess()
	}
	return guesses, rows.Err()
}

func sqliteColumns(ctx context.Context, db *DB, query string) (columns []sqlite.ColumnInfo, err error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	err = conn.Raw(func(raw any) (err error) {
		columns, err = raw.(sqliteConn).ColumnInfo(query)
		return err
	})
	return columns, err
}

// classes are the storage classes of a column's values, in the order in which each first came.
type classes []string

// Scan adds the result of typeof.
func (c *classes) Scan(src any) error {
	if class, _ := src.(string); !slices.Contains(*c, class) {
		*c = append(*c, class)
	}
	return nil
}

// open reports whether more rows could change the guess.
func (c classes) open() bool {
	return len(c) == 0 || c[0] == "integer" && !slices.Contains(c, "real") || c[0] == "null" && !slices.Contains(c, "text")
}

// guess goes by the first value, but takes integers beside reals for reals. After a NULL it is the
// one type that the values have, or else Text.
func (c classes) guess() tabular.Type {
	if len(c) > 0 && c[0] == "null" {
		c = c[1:]
		if slices.Contains(c, "text") || slices.Contains(c, "blob") && len(c) > 1 {
			return tabular.Text
		}
	}
	switch {
	case len(c) == 0 || c[0] == "text":
		return tabular.Text
	case c[0] == "blob":
		return tabular.Bytes
	case slices.Contains(c, "real"):
		return tabular.Float64
	}
	return tabular.Int64
}
