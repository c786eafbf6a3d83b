package shapes

import (
	"database/sql"
	"encoding/json"
	"errors"
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

// resume sends the checkpoint through JSON first.
func resume(t *testing.T, pool *sql.DB, opts splitsql.Options, from splitsql.Checkpoint, query string) *splitsql.Cursor {
	t.Helper()
	var stored splitsql.Checkpoint
	must(0, json.Unmarshal(must(json.Marshal(from))(t), &stored))(t)
	cursor := must(splitsql.Wrap(pool, opts).Resume(t.Context(), stored, query))(t)
	t.Cleanup(func() { _ = cursor.Close() })
	return cursor
}

// split starts a query that must be split.
func split(t *testing.T, pool *sql.DB, opts splitsql.Options, query string) *splitsql.Cursor {
	t.Helper()
	opts.MustSplit = true
	return resume(t, pool, opts, splitsql.Checkpoint{}, query)
}

// take handles up to n rows, and returns them with the checkpoint after them.
func take(t *testing.T, cursor *splitsql.Cursor, n int) (rows [][]any, _ splitsql.Checkpoint) {
	t.Helper()
	for len(rows) < n && cursor.Next() {
		rows = append(rows, must(testdb.ScanRow(cursor))(t))
	}
	checkpoint := cursor.Ack()
	must(0, errors.Join(cursor.Err(), cursor.Close()))(t)
	return rows, checkpoint
}
