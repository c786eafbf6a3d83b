package keys

import (
	"encoding/json"
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

// Version 1 took this key for not unique. Each checkpoint stands after the rows 4 and 3, inside a chunk.
func TestVersion1CheckpointOfNullableKey(t *testing.T) {
	t.Parallel()
	db := testdb.New(t, testdb.SQLite)
	db.Exec(t, "CREATE TABLE t (a int, b int, v int, PRIMARY KEY (a, b))")
	db.Exec(t, "INSERT INTO t VALUES (1,1,1), (1,NULL,3), (1,NULL,2), (NULL,NULL,4), (2,1,5), (2,2,6), (3,NULL,7), (3,1,8)")
	for _, c := range []struct {
		guarantee  splitsql.Guarantee
		data, rest string
	}{
		{splitsql.AtLeastOnce, "eyJxdWVyeSI6InE1c2pqc2hIVGNwYnlpLVQiLCJhcmdzIjoiNDdERVFwajhIQlNhLV9USSIsInN0cmF0ZWd5IjoxLCJndWFyYW50ZWUiOjAsInNwYW5zIjpbeyJ0aHJvdWdoIjpbImkyIiwiaTEiXSwiYmVndW4iOnRydWUsInJvd3MiOjJ9LHsiYWZ0ZXIiOlsiaTIiLCJpMSJdLCJ0aHJvdWdoIjpbImkzIiwiaTEiXX1dLCJuZXh0IjoyLCJrZXkiOnsiY29sdW1ucyI6W3sibmFtZSI6ImEiLCJmb3JtIjoidmFsdWUifSx7Im5hbWUiOiJiIiwiZm9ybSI6InZhbHVlIn1dfX27eFnw", "SELECT v FROM t"},
		{splitsql.ExactlyOnce, "eyJxdWVyeSI6InE1c2pqc2hIVGNwYnlpLVQiLCJhcmdzIjoiNDdERVFwajhIQlNhLV9USSIsInN0cmF0ZWd5IjoxLCJndWFyYW50ZWUiOjEsInNwYW5zIjpbeyJ0aHJvdWdoIjpbImkyIiwiaTEiXSwiYmVndW4iOnRydWUsInJvd3MiOjIsImRpZ2VzdCI6NTExNjY3MjM4MTIwMzU0MTYyMX0seyJhZnRlciI6WyJpMiIsImkxIl0sInRocm91Z2giOlsiaTMiLCJpMSJdfV0sIm5leHQiOjEsImtleSI6eyJjb2x1bW5zIjpbeyJuYW1lIjoiYSIsImZvcm0iOiJ2YWx1ZSJ9LHsibmFtZSI6ImIiLCJmb3JtIjoidmFsdWUifV19ffzLvkI", "SELECT v FROM t WHERE v NOT IN (4, 3)"},
	} {
		var from splitsql.Checkpoint
		must(t, json.Unmarshal([]byte(`{"version":1,"data":"`+c.data+`"}`), &from))
		cursor, err := splitsql.Wrap(db.Pool, splitsql.Options{ChunkRows: 5, Guarantee: c.guarantee}).Resume(t.Context(), from, "SELECT v FROM t")
		must(t, err)
		testdb.SameRows(t, db.Rows(t, c.rest), testdb.Collect(t, cursor))
		must(t, cursor.Close())
	}
}
