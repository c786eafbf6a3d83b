-- case: hidden-aggregates
-- why: An aggregate belongs to the query whose column it takes, wherever it is written.
-- on: postgres mysql mariadb sqlite
CREATE TABLE t (id int PRIMARY KEY, v int);
INSERT INTO t VALUES (1,5),(2,4),(3,3),(4,2),(5,1);
-- query: any
SELECT (SELECT max(id) FROM (SELECT 1 z) i) FROM t
-- query: any
WITH c AS (SELECT 1 z) SELECT (SELECT max(v) FROM c) FROM t
-- query: split
WITH c AS (SELECT 1 v) SELECT id, (SELECT max(v) FROM c) FROM t
-- query: any
-- on: postgres
SELECT t.count + 1 FROM t

-- case: alias-behind-qualified-column-names
-- why: With this setting the driver reports t.id for a column that ORDER BY knows as id.
-- on: mysql mariadb
-- dsn: columnsWithAlias=true
CREATE TABLE t (id int PRIMARY KEY, v int);
INSERT INTO t VALUES (1,5),(2,4),(3,3),(4,2),(5,1);
-- query: any ordered
SELECT v AS id FROM t ORDER BY id
-- query: split ordered
SELECT * FROM t ORDER BY id DESC

-- case: computed-keys-of-views
-- why: A computed column can hold more digits than its type shows, or be NULL where its table's is not.
-- on: mysql mariadb
-- dsn: sql_mode=%27%27&parseTime=false
CREATE TABLE t (id int PRIMARY KEY, g int NOT NULL, d date NOT NULL, f float, e enum('z','y','x'), s timestamp NULL);
INSERT INTO t VALUES (1,1,0,1.1,'x',0),(2,1,0,2.2,'y',0),(3,1,0,1.1,'z','2024-01-01'),(4,1,0,3.3,'x',NULL),(5,1,'2024-01-01',0.1,'y',0),(7,2,0,0.1,'z',NULL),(10,2,0,3.3,'z',0);
CREATE VIEW v AS SELECT id, g, d, id / 3 AS third, id / 3 * 3 AS whole, f / 3 AS part, IF(id > 2, f, NULL) AS maybe, COALESCE(e, e) AS word, e, s FROM t;
CREATE VIEW twice AS SELECT id, e FROM t UNION ALL SELECT id, e FROM t;
CREATE VIEW grouped AS SELECT e, avg(id) / 7 AS mean FROM t GROUP BY e;
-- query: split
-- key: g, d, id
SELECT id FROM v
-- query: split
-- key: g, d, id
SELECT id FROM (SELECT * FROM t) x
-- query: split
-- key: g, s, id
SELECT id FROM v
-- query: any
-- key: third
SELECT id FROM v
-- query: any
-- key: whole
SELECT id FROM v
-- query: any
-- key: part
SELECT id FROM v
-- query: any
-- key: maybe
SELECT id FROM v
-- query: any
-- key: word
SELECT id FROM v
-- query: any
-- key: e
SELECT id FROM twice
-- query: any
-- key: mean
SELECT e FROM grouped

-- case: compound-views-of-unlike-columns
-- why: SQLite filters each arm of a compound by that arm's affinity and collation, and sorts by the first's.
-- on: sqlite
CREATE TABLE numbers (k integer);
INSERT INTO numbers VALUES (1),(5),(9),(10),(20),(100);
CREATE TABLE words (k text);
INSERT INTO words VALUES ('2'),('10'),('30'),('9'),('B'),('a'),('C'),('d');
CREATE TABLE blind (k text COLLATE NOCASE);
INSERT INTO blind VALUES ('A'),('b'),('c'),('D'),('e'),('F');
CREATE VIEW classes AS SELECT k FROM numbers UNION ALL SELECT k FROM words;
CREATE VIEW texts AS SELECT k FROM words UNION ALL SELECT k FROM numbers;
CREATE VIEW cases AS SELECT k FROM blind UNION ALL SELECT k FROM words;
CREATE VIEW above AS SELECT * FROM texts;
-- query: any
-- key: k
SELECT * FROM classes
-- query: any
-- key: k
SELECT * FROM texts
-- query: any
-- key: k
SELECT * FROM above
-- query: any
-- key: k
SELECT * FROM cases
-- query: any
-- key: k
SELECT * FROM (SELECT k FROM words UNION ALL SELECT k FROM blind) x
-- query: any
-- key: k
WITH x AS (SELECT k FROM words UNION SELECT k FROM numbers) SELECT * FROM x
-- query: split
-- key: k
SELECT * FROM (SELECT k FROM blind) x

-- case: filters-that-convert-the-key
-- why: A filter can match several values of a key, which then still need their order.
-- on: mysql mariadb sqlite
CREATE TABLE t (a varchar(5) NOT NULL, b int NOT NULL, PRIMARY KEY (a, b));
INSERT INTO t VALUES ('1',2),('1',4),('01',3),('01',5),('1.0',1),('2',0);
-- query: any ordered
SELECT * FROM t WHERE a = 1 ORDER BY b

-- case: join-columns-of-unlike-collations
-- why: A column that USING merges, or a group holds, need not be the key's.
-- on: sqlite
CREATE TABLE l (k text COLLATE NOCASE PRIMARY KEY);
INSERT INTO l VALUES ('a'),('B'),('c'),('D'),('e');
CREATE TABLE r (k text PRIMARY KEY);
INSERT INTO r VALUES ('A'),('b'),('C'),('d'),('e'),('E');
-- query: any ordered
SELECT r.k FROM l JOIN r USING (k) ORDER BY r.k
-- query: split
SELECT l.k, r.k FROM l JOIN r ON l.k = r.k
-- query: split
SELECT l.k, r.k FROM r JOIN l ON l.k = r.k
-- query: any
SELECT lower(k), count(*) FROM r GROUP BY k COLLATE NOCASE

-- case: unsigned-values-in-either-protocol
-- why: The MySQL driver gives other Go types for a query with arguments than for one without.
-- on: mysql mariadb
CREATE TABLE t (id int PRIMARY KEY, big bigint unsigned, small int unsigned, y year, b bit(8), z int(6) zerofill, m time(3), d decimal(5,2) zerofill);
INSERT INTO t VALUES (1,1,1,0,1,1,'01:00:00.5',1),(2,18446744073709551615,4294967295,2000,255,0,'-100:00:00',0),(3,0,0,1901,0,7,0,2),(4,5,5,2155,48,8,1,3);
-- query: split
SELECT * FROM t
-- query: split
-- args: [0]
SELECT * FROM t WHERE id > ?

-- case: groups-found-by-leaps-in-the-index
-- why: MariaDB's loose index scan can return a group twice when the filter has several ranges.
-- on: mysql mariadb
CREATE TABLE t (a int NOT NULL, b int NOT NULL, c int NOT NULL, PRIMARY KEY (a, b, c));
INSERT INTO t VALUES (0,9,3),(1,-9,3),(2,1,2),(3,1,2),(4,1,3),(5,99,1),(6,1,2),(7,9,1),(8,99,2),(9,-9,3),(10,-9,3),(11,9,3);
-- query: split
SELECT DISTINCT a, b FROM t WHERE b BETWEEN 1 AND 9 AND c = 2
-- query: split
SELECT a, b FROM t WHERE b BETWEEN 1 AND 9 AND c = 2 GROUP BY a, b

-- case: enum-key-with-a-filter-on-it
-- why: MySQL carries the filter's label into other conditions, where it is no longer a member's number.
-- on: mysql mariadb
CREATE TABLE t (e enum('z','y','x') NOT NULL, s set('p','q') NOT NULL, id int NOT NULL, PRIMARY KEY (e, id), KEY (s, id));
INSERT INTO t VALUES ('x','q',1),('y','p',2),('z','',3),('x','q',4),('y','q',5),('y','q',6),('x','p,q',7),('y','p',8),('x','q',9),('y','q',10);
CREATE TABLE one (id int PRIMARY KEY, e enum('z','y','x') NOT NULL);
INSERT INTO one VALUES (1,'y');
-- query: split
SELECT * FROM t WHERE e = 'x'
-- query: split
-- args: ["y"]
SELECT * FROM t WHERE e = ?
-- query: split
SELECT * FROM t WHERE (e, 1) = ('y', 1)
-- query: split
SELECT * FROM t WHERE e = 'y' OR e = 'x' AND id > 1
-- query: split
SELECT t.* FROM t JOIN one ON one.e = t.e WHERE one.id = 1
-- query: split
-- key: s, id
SELECT * FROM t WHERE (s, 1) = ('q', 1)

-- case: statement-that-runs-twice
-- why: MariaDB gives no rows when this runs again as a prepared statement.
-- on: mysql mariadb
CREATE TABLE t (n int NOT NULL, c enum('0','1') NOT NULL, PRIMARY KEY (n DESC, c));
INSERT INTO t VALUES (1,1),(2,1),(3,1),(4,1),(5,1),(6,1),(7,1),(8,1),(9,1),(10,1),(11,1),(12,1),(13,1),(14,1),(15,1),(16,1),(17,1),(18,1);
CREATE TABLE u (id int PRIMARY KEY, m int);
INSERT INTO u VALUES (0,0),(1,0),(2,0),(3,0),(4,0),(5,0),(6,0),(7,0),(8,0),(9,0),(10,0),(11,0),(12,0);
-- query: split
-- key: n
SELECT t.n AS x, 0 - t.n AS n FROM (SELECT * FROM t WHERE n <> 3) t WHERE c IS NOT NULL AND NOT EXISTS (SELECT 1 FROM u w WHERE w.id = n + 7)

-- case: primary-key-at-the-end-of-an-index
-- why: Reading backwards under a LIMIT, MySQL gives the rows of one value of such an index forwards.
-- on: mysql mariadb
CREATE TABLE t (id int PRIMARY KEY, g int NOT NULL, s varchar(5), e enum('z','y','x') NOT NULL, KEY (g), KEY (s), KEY (e));
INSERT INTO t WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 24) SELECT i, i % 4, NULLIF(CONCAT(i % 4), '0'), i % 3 + 1 FROM c;
ANALYZE TABLE t;
CREATE VIEW v AS SELECT * FROM t;
-- query: split
-- key: g, id
SELECT id FROM t WHERE g IN (1, 3)
-- query: split
-- key: g, id
SELECT id FROM v WHERE g IN (1, 3)
-- query: split
-- args: [2, 2]
SELECT id FROM t WHERE g >= ? AND g <= ? ORDER BY g
-- query: split
-- key: s, id
SELECT id FROM t WHERE s LIKE '2'
-- query: split
-- key: s, id
SELECT id FROM t WHERE s = BINARY '2'
-- query: split
-- key: e, id
SELECT id FROM t WHERE e = 'y'
-- query: split ordered
SELECT id FROM t WHERE g IN (1, 3) ORDER BY g DESC, id DESC
-- query: split ordered
SELECT id FROM t WHERE s IS NULL OR s = '2' ORDER BY s DESC, id DESC
-- query: split ordered
SELECT id FROM t ORDER BY e DESC, id DESC
-- query: split ordered
SELECT DISTINCT g, id FROM t WHERE g IN (1, 3) ORDER BY g DESC, id DESC

-- case: order-given-by-group-by
-- why: MariaDB sorts by a GROUP BY that has a direction.
-- on: mariadb
CREATE TABLE t (g int PRIMARY KEY);
INSERT INTO t VALUES (1),(2),(3),(4),(5);
-- query: any ordered
SELECT g, count(*) FROM t GROUP BY g DESC
-- query: split ordered
SELECT g, count(*) FROM t GROUP BY g DESC ORDER BY g

-- case: names-that-differ-in-case-beyond-ascii
-- why: To SQLite these are two names.
-- on: sqlite
CREATE TABLE t (id int PRIMARY KEY, É int);
INSERT INTO t VALUES (1,5),(2,4),(3,3),(4,2),(5,1);
-- query: any ordered
SELECT id AS é FROM t ORDER BY É

-- case: unique-index-of-another-type
-- why: The default operator class of text tells apart values that are equal as citext.
-- on: postgres
CREATE EXTENSION citext;
CREATE TABLE t (k citext NOT NULL);
CREATE UNIQUE INDEX ON t (k text_ops);
INSERT INTO t VALUES ('aa'),('AA'),('aA'),('b'),('B'),('c');
-- query: split
-- key: k
SELECT * FROM t

-- case: functions-written-as-columns
-- why: PostgreSQL reads t.f as f(t), and a set repeats the key.
-- on: postgres
CREATE TABLE t (id int PRIMARY KEY);
INSERT INTO t VALUES (1),(2),(3);
CREATE FUNCTION twice(t) RETURNS SETOF int LANGUAGE sql IMMUTABLE AS 'VALUES (1), (2)';
-- query: split
SELECT id, t.twice + 1 FROM t
-- query: split
SELECT id, (ARRAY[id, 0]).unnest FROM t
-- query: split ordered
SELECT id FROM t ORDER BY id, (t).twice

-- case: blurred-times
-- why: MySQL's views and temporary tables take an instant through local time, and a quotient has more digits than it shows.
-- on: mysql
-- dsn: time_zone=%27Europe%2FBerlin%27
CREATE TABLE t (id int PRIMARY KEY, w timestamp NOT NULL, KEY (w));
INSERT INTO t WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 8) SELECT i, '2020-01-01' FROM c;
UPDATE /*+ SET_VAR(time_zone = '+00:00') */ t SET w = '2020-10-24 23:30:00' + INTERVAL id * 20 MINUTE;
CREATE VIEW v AS SELECT id, w, from_unixtime(id / 3 + 1000) AS third FROM t;
-- query: any
-- key: w, id
SELECT id FROM v
-- query: any
-- key: third
SELECT id FROM v
-- query: any
-- key: third
SELECT id FROM (SELECT id, from_unixtime(id / 3 + 1000) AS third FROM t) x
-- query: any
-- key: t.w
SELECT t.w, count(*) FROM t u JOIN t ON t.id = u.id + 0 GROUP BY t.w

-- case: ties-in-computed-columns
-- why: A chunk that is read again needs the same order, also where no table's column tells its rows apart.
-- on: postgres mysql mariadb sqlite
CREATE TABLE t (id int PRIMARY KEY, g int);
INSERT INTO t VALUES (1,1),(2,1),(3,2),(4,NULL),(5,3),(6,3),(7,4);
-- query: split
-- on: postgres mariadb sqlite
-- key: k
SELECT * FROM (SELECT b.one AS k, a.id FROM t a LEFT JOIN (SELECT 1 AS one, id FROM t WHERE id < 4) b ON a.id = b.id) x
-- query: split
-- on: mysql
-- key: k
SELECT * FROM (SELECT b.one AS k, a.id FROM t a LEFT JOIN (SELECT sign(id) AS one, id FROM t WHERE id < 4) b ON a.id = b.id) x
-- query: split
-- key: a.id
WITH c AS (SELECT * FROM t) SELECT a.id, b.id FROM c a JOIN c b ON a.g = b.g
-- query: split
SELECT DISTINCT id, g + 1, 'x', NULL FROM t
