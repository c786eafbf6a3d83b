-- case: names-of-another-source
-- why: A computed column, or a filter on another table's column, may have the name of the key.
-- on: postgres mysql mariadb sqlite
CREATE TABLE u (id int NOT NULL PRIMARY KEY, code int UNIQUE);
INSERT INTO u VALUES (1,NULL),(2,NULL),(3,NULL),(4,NULL),(5,1),(6,2),(7,NULL);
CREATE TABLE e (id int NOT NULL PRIMARY KEY, u int NOT NULL, code int);
CREATE INDEX e_u ON e (u);
INSERT INTO e VALUES (1,7,1),(2,7,1),(3,5,1),(4,4,1),(5,3,1),(6,2,1),(7,1,1),(8,1,1);
-- query: split ordered
SELECT * FROM (SELECT u, 9 - max(id) AS id FROM e GROUP BY u) d JOIN u ON u.id = d.u ORDER BY u.id LIMIT 5
-- query: split ordered
-- on: postgres
SELECT * FROM (SELECT u, (SELECT 9 - u AS id) FROM e GROUP BY u) d JOIN u ON u.id = d.u ORDER BY u.id LIMIT 5
-- query: split
-- on: postgres mysql mariadb
-- key: x.place
SELECT x.place, e.code FROM (SELECT 9 - id AS place FROM u) d JOIN e ON place = e.id CROSS JOIN (SELECT id AS place FROM u WHERE id < 5) x
-- query: split ordered
SELECT e.id, u.id FROM e LEFT JOIN u ON u.code = e.u ORDER BY e.id LIMIT 7
-- query: any
SELECT u.id FROM e JOIN u ON u.id = e.id WHERE e.code > 0 ORDER BY u.code LIMIT 7

-- case: edges-of-edits
-- why: What is put into the text must not run into its neighbours, and needs a name for each source.
-- on: postgres mysql mariadb sqlite
CREATE TABLE e (id int NOT NULL PRIMARY KEY, u int NOT NULL);
CREATE INDEX e_u ON e (u);
INSERT INTO e VALUES (1,7),(2,7),(3,5),(4,4),(5,3),(6,2);
-- query: split
SELECT * FROM (SELECT id FROM e WHERE(u>1))x
-- query: split
SELECT id FROM e WHERE(u>2)UNION ALL SELECT id FROM(SELECT id FROM e)x WHERE(id>4)
-- query: split
-- on: postgres sqlite
SELECT * FROM (SELECT u,count(*) FROM"e"GROUP BY u)x JOIN e ON x.u=e."u"WHERE id>0
-- query: split
-- on: postgres
SELECT json_build_object('old', CURRENT_DATE < '2020-01-01', 'id', id) FROM (SELECT u, id + 0 AS id FROM e) x
-- query: split
-- on: sqlite
SELECT * FROM (SELECT id, u, row_number() OVER (PARTITION BY u ORDER BY id DESC) AS n FROM (SELECT * FROM e)) WHERE n = 1
-- query: split ordered
-- on: sqlite
SELECT u AS id, id AS u FROM (SELECT * FROM e) ORDER BY u DESC
-- query: split
-- on: sqlite
SELECT * FROM (SELECT u AS a, count(*) FROM e GROUP BY u) JOIN (SELECT id FROM e) ON a = id
-- query: split
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2), r AS (SELECT * FROM e) SELECT i, r.id FROM n, r

-- case: totals-of-a-derived-table-without-a-name
-- why: The last statement is not the one that was planned.
-- on: sqlite
CREATE TABLE e (id int NOT NULL PRIMARY KEY, u int NOT NULL);
INSERT INTO e VALUES (1,8),(2,7),(3,5),(4,4),(5,3),(6,2);
-- query: merged
SELECT count(*), sum(u) FROM (SELECT id, u FROM e WHERE u > 2)
-- query: any ordered
SELECT id FROM (SELECT id, u FROM e) ORDER BY u LIMIT 3

-- case: limits-as-orms-write-them
-- why: An OFFSET alone needs a count for all rows, and sqlc casts its arguments.
-- on: postgres mysql mariadb sqlite
CREATE TABLE e (id int NOT NULL PRIMARY KEY);
INSERT INTO e VALUES (1),(2),(3),(4),(5),(6),(7);
-- query: split ordered
-- on: mysql mariadb
SELECT id FROM e ORDER BY id LIMIT 18446744073709551615 OFFSET 2
-- query: split ordered
-- on: sqlite
SELECT id FROM e ORDER BY id LIMIT -1 OFFSET 2
-- query: split ordered
-- on: postgres
SELECT id FROM e ORDER BY id LIMIT ALL OFFSET 2
-- query: split ordered
-- on: postgres
-- args: [1, 5]
SELECT id FROM e ORDER BY id LIMIT $2::int OFFSET $1::bigint

-- case: latest-row-of-each
-- why: Each partition must be read by one chunk, also where only a join ties it to the key.
-- on: postgres mysql mariadb sqlite
CREATE TABLE u (id int NOT NULL PRIMARY KEY);
INSERT INTO u VALUES (1),(2),(3),(4),(5),(6);
CREATE TABLE e (id int NOT NULL PRIMARY KEY, u int, at int);
CREATE INDEX e_u ON e (u, at);
INSERT INTO e VALUES (1,6,1),(2,6,2),(3,5,3),(4,NULL,4),(5,NULL,5),(6,1,6),(7,1,7),(8,1,8),(9,2,1);
CREATE VIEW latest AS SELECT u.id, l.at FROM u LEFT JOIN (SELECT u, at, row_number() OVER (PARTITION BY u ORDER BY at DESC) AS n FROM e) l ON l.u = u.id AND l.n = 1;
-- query: split
SELECT u.id, l.at FROM u LEFT JOIN (SELECT u, at, row_number() OVER (PARTITION BY u ORDER BY at DESC) AS n FROM e) l ON l.u = u.id AND l.n = 1
-- query: split
SELECT * FROM latest
-- query: split ordered
-- on: postgres
SELECT DISTINCT ON (u) * FROM e ORDER BY u, at DESC
-- query: split ordered
-- on: postgres
SELECT DISTINCT ON (1) u AS at, at AS u FROM e ORDER BY at DESC, u
-- query: any ordered
-- on: postgres
SELECT DISTINCT ON (u) at AS u, id FROM e ORDER BY u, id
-- query: any ordered
-- on: postgres
SELECT DISTINCT ON (u) id FROM e ORDER BY u, at LIMIT 3
-- query: split
-- on: postgres
WITH l AS (SELECT DISTINCT ON (u) u, at FROM e ORDER BY u, at DESC) SELECT u.id, l.at FROM u LEFT JOIN l ON l.u = u.id
-- query: split
-- on: postgres
SELECT id FROM (SELECT DISTINCT ON (u) * FROM e ORDER BY u, at DESC) l WHERE at > 1

-- case: clock-names-within
-- why: A column is named after the clock in an inner query too, where the name may be used or become a value.
-- on: postgres
CREATE TABLE t (id int PRIMARY KEY);
INSERT INTO t VALUES (1),(2),(3),(4),(5);
-- query: split
SELECT x.id, x.now > '2020-01-01', x.localtimestamp > '2020-01-01' FROM (SELECT id, now()::date, localtimestamp(0) FROM t) x
-- query: split
SELECT (to_jsonb(x) ?& '{current_date,now}')::text FROM (SELECT id, current_date, CAST((now()) AS date) FROM t) x
-- query: split
SELECT id, current_date FROM t UNION ALL SELECT 0, current_date

-- case: strings-of-a-view
-- why: The server shows a view's strings with backslashes, whatever the session makes of them.
-- on: mysql mariadb
-- dsn: sql_mode=NO_BACKSLASH_ESCAPES
CREATE TABLE t (k varchar(9) NOT NULL PRIMARY KEY);
INSERT INTO t VALUES ('a'),('b'),('c'),('z\');
CREATE VIEW v AS SELECT k FROM t WHERE k IN ('a', 'b', 'c', 'z\');
-- query: split
SELECT * FROM v
