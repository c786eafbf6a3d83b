package sqltext

import (
	"slices"
	"strings"
	"testing"
)

// verdicts lists statements by what must come of them: "split" with no unknown function, "clock",
// "fickle", "writes", or part of the refusal of a read. Each line starts with the flavors that it is for: p for
// PostgreSQL, m for MySQL, l for SQLite, s for SQL Server and x for Standard.
var verdicts = map[string]string{
	"split": `
		pmls SELECT * FROM t WHERE EXISTS (SELECT 1 FROM u UNION SELECT 2) AND a IN (1) AND NOT (b)
		pml  SELECT * FROM t WHERE EXISTS (SELECT 1 FROM u LIMIT 1)
		pml  SELECT (SELECT v FROM u ORDER BY id LIMIT 1) FROM t
		pmls SELECT * FROM (SELECT id, rank() OVER (ORDER BY g) r, sum(g) OVER () s FROM t) s
		pmls SELECT CAST(a AS varchar(10)), CAST(b AS numeric(10,2)), t.update, 1 AS rownum FROM t
		pmls SELECT id, sum(g) OVER () FROM t GROUP BY id, g
		pmls SELECT id FROM t WINDOW w AS (ORDER BY g)
		pms  SELECT * FROM t ORDER BY id OFFSET 3 ROWS
		pmls SELECT a FROM t UNION ALL SELECT a FROM t
		p    SELECT 1 + unnest(a) FROM t, generate_series(1, a) x
		pmls SELECT id, count(*) FROM t GROUP BY id HAVING max(a) > 1
		pl   SELECT id, count(*) FILTER (WHERE a > 1) FROM t GROUP BY id
		pm   SELECT extract(year FROM d), trim(BOTH 'x' FROM v), substring(v FROM 1 FOR 2), repeat(md5(v), 2) FROM t
		p    SELECT a IS NOT DISTINCT FROM b, ROW(1, 2), ARRAY(SELECT 1), age(a, b), pg_sleep(1), pg_catalog.lower(v) FROM t
		p    SELECT 'right now', v::character varying(3) FROM t WHERE v LIKE 'now' OR v = 'today'::text
		p    SELECT make_interval(days := 1) FROM t WHERE a IN (SELECT generate_series(1, 3))
		p    SELECT (SELECT max(x) FROM unnest(t.a) WITH ORDINALITY u(x, n)) FROM t
		p    WITH RECURSIVE r(n) AS NOT MATERIALIZED (VALUES (1) UNION SELECT n FROM r) CYCLE n SET c USING p SELECT * FROM r
		m    SELECT INSERT(v, 1, 2, 'x'), REPLACE(v, 'a', 'b'), sha2(v, 256), sleep(1), unix_timestamp(d) FROM t
		m    SELECT * FROM t WHERE MATCH (v) AGAINST ('x' IN BOOLEAN MODE) AND 1 MEMBER OF (j)
		ml   SELECT offset, a offset FROM t WHERE offset > 1
		s    SELECT * FROM t CROSS APPLY (SELECT 1 a) x
		l    SELECT max(a, b), min(a, b, c), typeof(a), date(d), strftime('%Y', d), 'now' FROM t
		s    SELECT (SELECT v FROM u FOR XML PATH(''), ROOT('r')), (SELECT TOP (1) v FROM u ORDER BY id), limit FROM t`,
	"writes": `
		pmlsx INSERT INTO t VALUES (1)
		pmlsx SELECT 1; DROP TABLE t
		pmlsx WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d
		pmlsx WITH a AS (SELECT 1) UPDATE t SET a = 1
		pmlsx SELECT * INTO u FROM t
		pmlsx CALL p()
		pmlsx PRAGMA user_version = 1
		pmlsx EXPLAIN ANALYZE SELECT 1
		pmlsx SELECT 'unended FROM t
		pmx   SELECT * FROM (SELECT * FROM t FOR UPDATE) s
		pmx   SELECT * FROM t FOR SHARE
		pmx   SELECT nextval('s') FROM t
		px    SELECT * FROM t FOR KEY SHARE
		px    EXPLAIN (ANALYZE, BUFFERS) DELETE FROM t
		px    SELECT pg_catalog.pg_advisory_lock(1), 2
		p     SELECT "setval"('s', 1)
		mx    SELECT * FROM t LOCK IN SHARE MODE
		mx    SELECT @n := 1
		mx    SELECT 1 /*!50000 INTO OUTFILE 'f' */
		m     SELECT 1 /*!99999 ' */ INTO @a -- ' */
		m     SELECT last_insert_id(5)
		msx   SELECT NEXT VALUE FOR s
		sx    SELECT * FROM t WITH (UPDLOCK)
		sx    SELECT * FROM t EXEC p
		s     SELECT * FROM t TRUNCATE TABLE t
		s     SELECT @a = id FROM t
		x     SELECT 'a\'' INTO u -- '`,
	"not a plain SELECT": `
		pml SHOW TABLES
		pml VALUES (1)
		pml TABLE t
		pml EXPLAIN DELETE FROM t
		pml (SELECT * FROM t)
		pml -- nothing`,
	"reads no table": `
		pmls SELECT 1
		m    SELECT 1 FROM dual`,
	"several statements": `
		pmls SELECT * FROM t; SELECT * FROM u`,
	"aggregate without GROUP BY": `
		pmls SELECT 1 + coalesce(sum(g), 0) FROM t
		pmls SELECT 1 FROM t ORDER BY max(id)
		pl   SELECT mine(a) FILTER (WHERE b) FROM t
		p    SELECT mine(1) WITHIN GROUP (ORDER BY b) FROM t
		pl   SELECT "count"(*) FROM t
		l    SELECT max(coalesce(a, b)) FROM t`,
	"HAVING without": `
		pmls SELECT 1 FROM t HAVING 1 = 1`,
	"without ORDER BY takes whichever": `
		pml SELECT * FROM t LIMIT 1
		pm  SELECT * FROM t FETCH FIRST 3 ROWS ONLY`,
	"has more than a number": `
		pml SELECT * FROM t ORDER BY id LIMIT 1 + 1
		pm  SELECT * FROM t ORDER BY id FETCH FIRST 3 ROWS WITH TIES`,
	"applies to the whole result": `s SELECT DISTINCT TOP 3 * FROM t`,
	"compare whole results":       `pmls (SELECT a FROM t) EXCEPT (SELECT a FROM t)`,
	"UNION compares":              `pmls SELECT a FROM t UNION ALL SELECT a FROM t UNION SELECT 1`,
	"of a UNION ALL together":     `pmls SELECT a FROM t UNION ALL SELECT a FROM t ORDER BY a`,
	"ROLLUP, CUBE": `
		pms SELECT a FROM t GROUP BY a, ROLLUP (b)
		ms  SELECT a FROM t GROUP BY a WITH ROLLUP
		ps  SELECT a FROM t GROUP BY GROUPING SETS ((a), ())`,
	"in a derived table, CTE or view": `
		pml SELECT * FROM (SELECT * FROM t ORDER BY a LIMIT 1) s
		pml WITH c AS (SELECT * FROM t LIMIT 1) SELECT * FROM c
		p   SELECT * FROM (SELECT DISTINCT ON (a) * FROM t) s
		s   SELECT * FROM t CROSS APPLY (SELECT TOP 1 * FROM u) s`,
	"subquery without ORDER BY": `
		pml SELECT (SELECT a FROM u LIMIT 1) FROM t
		pml SELECT * FROM t JOIN u ON a IN ((SELECT a FROM u LIMIT 1) UNION SELECT 1)`,
	"depends on the order of rows": `pmls SELECT (SELECT row_number() OVER () FROM u) FROM t`,
	"fickle": `
		pmls SELECT * FROM (SELECT row_number() OVER (ORDER BY a) n FROM t) s
		pmls SELECT * FROM (SELECT sum(a) OVER (ORDER BY a ROWS 1 PRECEDING) n FROM t) s
		pmls SELECT * FROM (SELECT sum(a) OVER w FROM t WINDOW w AS (ROWS 1 PRECEDING)) s`,
	"may belong to the outer query": `
		pmls SELECT (SELECT max(id)) FROM t
		pmls SELECT (SELECT max(t.id) FROM u) FROM t
		pmls SELECT (SELECT max(t.id) FROM t x) FROM t
		pmls SELECT (SELECT max((SELECT t.id)) FROM u) FROM t
		pl   SELECT (SELECT count(*) FILTER (WHERE t.id > 1) FROM u) FROM t`,
	"clock": `
		pmls SELECT * FROM t WHERE a IN (SELECT a FROM u WHERE d < CURRENT_TIMESTAMP)
		pm   SELECT now() FROM t
		pm   SELECT localtime(3) FROM t
		p    SELECT pg_catalog.now() FROM t
		m    SELECT unix_timestamp() FROM t
		m    SELECT utc_date FROM t
		l    SELECT date() FROM t
		l    SELECT strftime('%s') FROM t
		l    SELECT datetime('NOW', '-1 day') FROM t
		s    SELECT getdate() FROM t`,
	"pass the time as an argument": `
		p    SELECT * FROM t WHERE d > ' Yesterday 10:00'
		p    SELECT * FROM t WHERE d <@ $$[today,)$$
		p    SELECT ('now'::text)::date FROM t
		l    SELECT unixepoch('subsec') FROM t
		l    SELECT julianday(coalesce(d, 'NOW')) FROM t`,
	"moves while the statement runs": `
		p SELECT clock_timestamp() FROM t
		m SELECT sysdate() FROM t`,
	"age(CURRENT_DATE": `p SELECT age(d) FROM t`,
	"another value on each run": `
		pl SELECT * FROM t ORDER BY random()
		p  SELECT pg_backend_pid() FROM t
		m  SELECT last_insert_id() FROM t
		s  SELECT newid() FROM t`,
	"belongs to one connection": `
		m  SELECT @a FROM t
		ms SELECT @@version FROM t`,
	"not known to be safe": `
		pmls SELECT * FROM t SELECT * FROM u
		s    SELECT * FROM t WHERE a = 1 (SELECT 2)
		pmls SELECT * FROM t ORDER BY a WHERE b
		pmls SELECT a,, b FROM t
		pmls SELECT {fn now()} FROM t
		p    SELECT (a).* FROM t
		p    SELECT (t.*) FROM t
		p    SELECT t.* x FROM t`,
	"DISTINCT ON keeps":   `p SELECT DISTINCT ON (a) * FROM t`,
	"TABLESAMPLE":         `pms SELECT * FROM t TABLESAMPLE SYSTEM (1)`,
	"FOR SYSTEM_TIME":     `ms SELECT * FROM t FOR SYSTEM_TIME ALL`,
	"PIVOT reshapes":      `s SELECT * FROM t PIVOT (sum(a) FOR b IN ([x])) p`,
	"FOR JSON":            `s SELECT * FROM t FOR JSON AUTO`,
	"SQL_CALC_FOUND_ROWS": `m SELECT SQL_CALC_FOUND_ROWS * FROM t`,
	"SET_VAR":             `m SELECT /*+ SET_VAR(sql_select_limit = 1) */ * FROM t`,
	"ROWNUM":              `m SELECT * FROM t WHERE rownum() < 3`,
	"executable comment":  `m SELECT /*M!100000 DISTINCT */ a FROM t`,
	"two spellings":       `ms WITH T AS (SELECT 1 a) SELECT * FROM t`,
	"group of joins":      `p SELECT * FROM (t JOIN u ON true) j`,
	"not UTF-8":           "pmls SELECT '\xff' FROM t\npmls SELECT 1 FROM t\x00",
	"not a known one":     `x SELECT 'into' FROM t -- update`,
}

func TestVerdicts(t *testing.T) {
	for want, lines := range verdicts {
		for line := range strings.Lines(strings.TrimSpace(lines)) {
			flavors, text, _ := strings.Cut(strings.TrimSpace(line), " ")
			for _, letter := range flavors {
				s := Analyze(text, Syntax{Flavor: Flavor(strings.IndexRune("xpmls", letter))})
				ok := !s.Writes && strings.Contains(s.Refusal, want)
				switch want {
				case "split":
					ok = s.Select != nil && len(s.Functions)+len(s.Clocks)+len(s.Fickle) == 0
				case "clock":
					ok = s.Select != nil && len(s.Clocks) == 1
				case "fickle":
					ok = s.Select != nil && len(s.Fickle) == 1
				case "writes":
					ok = s.Writes && s.Refusal != ""
				}
				if !ok {
					t.Errorf("%c %s\nwant %s, got:\n%s", letter, text, want, render(s))
				}
			}
		}
	}
}

func TestParseName(t *testing.T) {
	for _, c := range []struct {
		flavor Flavor
		text   string
		want   Name
	}{
		{Postgres, ` Sales . "a.""B" `, Name{{"sales"}, {`a."B`}}},
		{Postgres, "order", Name{{"order"}}},
		{MySQL, "T.`a``b`", Name{{"T"}, {"a`b"}}},
		{MySQL, `"t".1st`, Name{{"t"}, {"1st"}}},
		{SQLite, "[a b]", Name{{"a b"}}},
		{SQLServer, "dbo.[a]]b]", Name{{"dbo"}, {"a]b"}}},
	} {
		if got, err := ParseName(c.text, Syntax{Flavor: c.flavor}); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %#v, %v", c.text, got, err)
		}
	}
	for _, text := range []string{"", "a b", "a.", ".a", "a;", "a -- b", "a/**/.b", `""`, `"a`, "'a'", "1", "f(a)", "a\x00"} {
		if got, err := ParseName(text, Syntax{Flavor: Postgres}); err == nil {
			t.Errorf("%q: got %#v, want an error", text, got)
		}
	}
}

func TestModeMatters(t *testing.T) {
	for text, want := range map[string][]Flavor{`'a'`: nil, `"a"`: {MySQL}, `'\'`: {Postgres, MySQL}} {
		for _, f := range flavorNames {
			if got := ModeMatters(text, f); got != slices.Contains(want, f) {
				t.Errorf("%s, flavor %d: got %v", text, f, got)
			}
		}
	}
}
