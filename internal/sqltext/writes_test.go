package sqltext

import "testing"

func TestPostgresColumnsNamedLikeVerbs(t *testing.T) {
	for text, writes := range map[string]bool{
		"SELECT id, update FROM t WHERE delete = 1 ORDER BY insert":                      false,
		"SELECT delete FROM t JOIN u USING (update)":                                     false,
		"SELECT DISTINCT ON (a) update, (delete), count(*) delete FROM t":                false,
		"WITH update AS (SELECT delete FROM t), delete (a) AS (TABLE u) TABLE update":    false,
		"SELECT update FROM t FOR UPDATE":                                                true,
		"SELECT 1 FROM t FOR NO KEY UPDATE":                                              true,
		"WITH a AS (UPDATE t SET update = 1) SELECT 1":                                   true,
		"WITH a AS NOT MATERIALIZED (DELETE FROM t) SELECT 1":                            true,
		"WITH a AS MATERIALIZED (SELECT 1) DELETE FROM t":                                true,
		"WITH a AS (WITH b AS (SELECT 1) UPDATE t SET a = 1) SELECT 1":                   true,
		"WITH a AS (INSERT INTO t VALUES (1)) SELECT 1":                                  true,
		"WITH a AS (MERGE INTO t USING u ON true WHEN MATCHED THEN DELETE) SELECT 1":     true,
		"WITH RECURSIVE r(n) AS (SELECT 1) CYCLE n SET c USING p DELETE FROM t":          true,
		"WITH RECURSIVE r(n) AS (SELECT 1) SEARCH DEPTH FIRST BY n SET o UPDATE t SET a": true,
	} {
		if got := Analyze(text, Syntax{Flavor: Postgres}).Writes; got != writes {
			t.Errorf("%s: Writes is %t", text, got)
		}
	}
}
