package dialect

import (
	"cmp"
	"context"
	"database/sql"
	"strconv"
	"strings"

	"github.com/splitsql/splitsql/internal/rowbuf"
)

// EachRow runs a query and calls row for each row of its result.
func EachRow(ctx context.Context, c Conn, query Statement, row func(*sql.Rows) error) (err error) {
	rows, err := c.QueryContext(ctx, query.Text, query.Args...)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, rows.Close()) }()
	for rows.Next() {
		if err := row(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// ScanRow runs a query of at most one row, and gives sql.ErrNoRows if it has none.
func ScanRow(ctx context.Context, c Conn, query Statement, dest ...any) error {
	found := false
	err := EachRow(ctx, c, query, func(rows *sql.Rows) error {
		found = true
		return rows.Scan(dest...)
	})
	if err == nil && !found {
		return sql.ErrNoRows
	}
	return err
}

// ColumnTypes runs a query for the types of its columns.
func ColumnTypes(ctx context.Context, c Conn, query Statement) (types []*sql.ColumnType, err error) {
	rows, err := c.QueryContext(ctx, query.Text, query.Args...)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, rows.Close()) }()
	if types, err = rowbuf.Describe(rows); err != nil {
		return nil, err
	}
	rows.Next()
	return types, rows.Err()
}

// Record is a row as text, by the lower-case names of its columns. NULL is the empty string.
type Record map[string]string

// Number returns a field as a number, or 0.
func (r Record) Number(field string) float64 {
	n, _ := strconv.ParseFloat(r[field], 64)
	return n
}

// Records returns the result of a query whose columns vary between versions of a server.
func Records(ctx context.Context, c Conn, text string, args ...any) ([]Record, error) {
	var records []Record
	err := EachRow(ctx, c, Statement{Text: text, Args: args}, func(rows *sql.Rows) error {
		names, err := rows.Columns()
		if err != nil {
			return err
		}
		values, dest := make([]sql.NullString, len(names)), make([]any, len(names))
		for i := range values {
			dest[i] = &values[i]
		}
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		record := Record{}
		for i, name := range names {
			name = name[strings.LastIndexByte(name, '.')+1:] // MySQL's driver can put the table first
			record[strings.ToLower(name)] = values[i].String
		}
		records = append(records, record)
		return nil
	})
	return records, err
}

// Run returns a function that executes statements in turn.
func Run(statements ...string) func(context.Context, Conn) error {
	return func(ctx context.Context, c Conn) error {
		for _, text := range statements {
			if _, err := c.ExecContext(ctx, text); err != nil {
				return err
			}
		}
		return nil
	}
}
