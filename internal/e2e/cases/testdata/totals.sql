-- case: totals
-- why: Partial results must add up, with NULLs left out, the plain query's types, and one row even when nothing matches.
-- on: postgres mysql mariadb sqlite
CREATE TABLE sales (id int NOT NULL PRIMARY KEY, shop int, item varchar(20), units int, day date NOT NULL);
INSERT INTO sales VALUES (1,2,'nail',3,'2026-01-01'),(2,1,'bolt',NULL,'2026-01-01'),(3,2,'nut',7,'2026-01-02'),(4,NULL,'nail',1,'2026-02-01'),(5,1,'nut',4,'2026-02-03'),(6,3,NULL,NULL,'2026-02-03'),(7,2,'bolt',9,'2026-03-09'),(8,NULL,'nut',2,'2026-03-09'),(9,1,'nail',5,'2026-03-10'),(10,3,'nut',NULL,'2026-04-01'),(11,2,'nail',8,'2026-04-01'),(12,1,'bolt',6,'2026-04-02');
-- query: merged
SELECT count(*), count(units), sum(units), avg(units), min(item), max(day) FROM sales
-- query: merged
SELECT count(*) AS n, sum(units), max(item) FROM sales WHERE item = 'none'
-- query: merged
SELECT shop, count(*), sum(units * 2 + 1), avg(units) FROM sales GROUP BY shop
-- query: merged ordered
SELECT item, sum(units) AS total FROM sales WHERE item IS NOT NULL GROUP BY item HAVING count(*) > 2 AND min(units) < 7 ORDER BY total DESC, item LIMIT 2
-- query: merged ordered
SELECT day, sum(CASE WHEN shop = 1 THEN units ELSE 0 END) - count(shop) FROM sales GROUP BY 1 ORDER BY 1 DESC
-- query: merged
SELECT DISTINCT item FROM sales
-- query: merged
SELECT shop, count(DISTINCT item), count(*) FROM sales GROUP BY shop
-- query: any
SELECT shop, count(*) FROM sales GROUP BY shop HAVING sum(units) > (SELECT avg(units) FROM sales)

-- case: totals-of-a-star-join
-- why: The large table is cut, and the small ones are read with each chunk.
-- on: postgres mysql mariadb sqlite
CREATE TABLE shops (id int NOT NULL PRIMARY KEY, city varchar(20));
INSERT INTO shops VALUES (1,'Oslo'),(2,'Lima'),(3,'Oslo'),(4,'Pune');
CREATE TABLE sales (id int NOT NULL PRIMARY KEY, shop int, units int);
INSERT INTO sales VALUES (1,2,3),(2,1,NULL),(3,2,7),(4,NULL,1),(5,1,4),(6,3,NULL),(7,2,9),(8,NULL,2),(9,1,5),(10,3,NULL),(11,2,8),(12,1,6);
-- query: merged ordered
SELECT s.city, count(*), sum(x.units) FROM shops s JOIN sales x ON x.shop = s.id GROUP BY s.city ORDER BY s.city
-- query: merged
SELECT s.city, count(x.id) FROM sales x LEFT JOIN shops s ON x.shop = s.id GROUP BY s.city
-- query: any
SELECT s.city, count(x.id) FROM shops s LEFT JOIN sales x ON x.shop = s.id GROUP BY s.city

-- case: mysql-totals-keep-scale-and-order
-- why: AVG has four more digits, COUNT is an integer, equal groups may be spelled apart, and ENUM sorts by position.
-- on: mysql mariadb
CREATE TABLE t (id int PRIMARY KEY, g varchar(10) COLLATE utf8mb4_general_ci, size enum('small','medium','large'), price decimal(15,2), big bigint unsigned);
INSERT INTO t VALUES (1,'a','large',1.10,18446744073709551615),(2,'b','small',2.25,18446744073709551615),(3,'A','medium',NULL,1),(4,'a ','small',7.01,2),(5,'B','large',0.01,3),(6,NULL,NULL,3.33,NULL),(7,'c','medium',9.99,5),(8,'C','small',-4.50,6);
-- query: merged
SELECT count(*), sum(price), avg(price), avg(price) * 1000000, sum(big), max(big) FROM t GROUP BY g
-- query: merged
-- args: [1]
SELECT sum(price) / count(*), round(avg(price), 1), bit_or(id) FROM t WHERE id > ?
-- query: any ordered
SELECT size, count(*) FROM t GROUP BY size ORDER BY size
-- query: any
SELECT min(size), max(size), group_concat(id ORDER BY id) FROM t

-- case: top-rows
-- why: The best rows of the whole are among the best of each chunk. An OFFSET counts across chunks.
-- on: postgres mysql mariadb sqlite
CREATE TABLE t (id int NOT NULL PRIMARY KEY, g int, v varchar(20));
INSERT INTO t VALUES (1,2,'m'),(2,1,'k'),(3,2,'z'),(4,NULL,'a'),(5,1,'m'),(6,3,NULL),(7,2,'c'),(8,NULL,'k'),(9,1,'b'),(10,3,'m'),(11,2,'a'),(12,1,'q');
-- query: merged ordered
SELECT v, g FROM t ORDER BY v DESC, id LIMIT 3
-- query: merged ordered
SELECT * FROM t WHERE id > 1 ORDER BY g, id DESC LIMIT 2 OFFSET 3
-- query: merged ordered
-- args: [2, 3, 1]
SELECT upper(v) AS g, id FROM t WHERE id > ? ORDER BY g, 2 LIMIT ? OFFSET ?
-- on: mysql mariadb sqlite
-- query: merged ordered
SELECT a.id, b.id FROM t a JOIN t b ON b.g = a.g ORDER BY b.v DESC, a.id, b.id LIMIT 5
-- query: merged
SELECT id FROM t WHERE v = 'none' ORDER BY v LIMIT 3
-- query: any
SELECT * FROM t ORDER BY v LIMIT 0

-- case: totals-and-their-names
-- why: An alias can hide a column, and each clause has its own rule for which is meant. An expression is a grouped one only as a whole.
-- on: mysql mariadb sqlite
CREATE TABLE t (id int NOT NULL PRIMARY KEY, a int, b int, v int);
INSERT INTO t VALUES (1,1,1,5),(2,1,2,-3),(3,2,1,7),(4,3,NULL,1),(5,1,1,4),(6,NULL,3,NULL),(7,2,2,9),(8,3,1,2),(9,4,1,-5);
CREATE TABLE u (id int NOT NULL PRIMARY KEY, name varchar(9), a int);
INSERT INTO u VALUES (1,'one',1),(2,'two',1),(3,'two',2),(4,NULL,2),(5,'five',3);
-- query: merged
SELECT a % 2 AS a, count(*) FROM t GROUP BY a
-- query: merged
SELECT a % 2 AS odd, count(*) FROM t GROUP BY odd
-- query: merged ordered
SELECT -a AS a, sum(v) AS v FROM t WHERE a > 0 GROUP BY a ORDER BY a
-- query: merged
-- on: mysql mariadb
SELECT a, sum(v) AS v FROM t GROUP BY a HAVING v > 4
-- query: merged ordered
SELECT a + b, sum(v) total FROM t GROUP BY t.a + t.b HAVING total <> 0 ORDER BY total, 1
-- query: merged
SELECT 2 * a + b, max(v) - min(v) FROM t GROUP BY a, b, a + b
-- query: merged
SELECT u.id, u.name, count(*), sum(t.v) FROM t JOIN u ON u.id = t.a GROUP BY u.id
-- query: merged
SELECT 'all' AS what, count(DISTINCT a), count(DISTINCT b), sum(v) FROM t
-- query: merged
SELECT DISTINCT count(*) FROM t GROUP BY b
-- query: merged
SELECT count(*) FROM t HAVING sum(v) < 0
-- query: merged
-- args: [2, 0, 1]
SELECT sum(v * ?), sum(v * ?) + ? FROM t
-- query: merged ordered
SELECT b, sum(v), 100 * sum(v) / sum(sum(v)) OVER (), rank() OVER (ORDER BY count(*) DESC) FROM t GROUP BY b ORDER BY b
-- query: merged
SELECT b, 100 * sum(v) / (SELECT sum(v) FROM t) FROM t GROUP BY b
-- query: merged
SELECT count(*), sum(v) FROM t WHERE v > (SELECT avg(x.v) FROM t x WHERE x.b = t.b) OR EXISTS (SELECT 1 FROM u WHERE u.a = t.a)
-- query: any
SELECT b, (SELECT max(name) FROM u WHERE u.id = b), count(*) FROM t GROUP BY b
-- query: any
SELECT 7 AS seven, count(*) FROM t GROUP BY seven
-- query: any
-- on: mariadb sqlite
SELECT b, v, max(a) FROM t GROUP BY b
-- query: any
-- on: mysql mariadb
SELECT b, sum(v) FROM t GROUP BY b WITH ROLLUP
-- query: any
-- on: sqlite
SELECT b * 2 AS twice, count(*) FROM t WHERE "twice" > 2 GROUP BY twice

-- case: mysql-totals-of-odd-values
-- why: A partial value must come back as it left, or the query must run whole.
-- on: mysql mariadb
-- dsn: sql_mode=%27ONLY_FULL_GROUP_BY%27&charset=latin1
CREATE TABLE t (id int PRIMARY KEY, s varchar(9) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin, size enum('small','medium','large'), price decimal(6,2), padded decimal(6,2) zerofill, day date, f float, long_text varchar(2000));
INSERT INTO t VALUES (1,_utf8mb4 X'f09f9880','large',1,1,'2026-02-01',0.1,'a'),(2,_utf8mb4 X'f09f9881','small',1,2,'0000-00-00',1.2345678,repeat('x', 1500)),(3,_utf8mb4 X'5c2227','medium',1,1,'2026-00-00',NULL,'a'),(4,_utf8mb4 X'f09f9880','small',2,3,NULL,3e38,concat(repeat('x', 1500), 'y')),(5,'null',NULL,7,1,'2026-02-01',0.1,NULL),(6,NULL,'large',0.01,NULL,'2026-03-01',-1,'');
CREATE VIEW thirds AS SELECT id, size, price / 3 AS third FROM t;
-- query: merged
SELECT hex(s), count(*) FROM t GROUP BY s
-- query: merged ordered
SELECT size, min(f), max(f) FROM t GROUP BY size ORDER BY size DESC
-- query: merged ordered
SELECT DISTINCT size FROM t ORDER BY 1
-- query: merged
-- args: [0]
SELECT f, count(*) FROM t WHERE id > ? GROUP BY f
-- query: merged
SELECT price * 2, sum(round(price / 3, 2)), avg(price) * 1000000000 FROM t GROUP BY price * 2
-- query: any
SELECT size + 0, count(*) FROM t GROUP BY size
-- query: any
SELECT sum(price / 3), sum(price / 3) * 1000000 FROM t
-- query: any
-- key: id
SELECT sum(third) * 1000000 FROM thirds
-- query: any
SELECT max(padded), concat(min(day)) FROM t
-- query: any
SELECT padded, count(*) FROM t GROUP BY padded
-- query: any
SELECT count(*) FROM t GROUP BY day
-- query: any
SELECT count(*) FROM t GROUP BY long_text

-- case: mariadb-totals-of-uuids
-- why: The driver calls a UUID text, but it sorts otherwise.
-- on: mariadb
CREATE TABLE t (id int PRIMARY KEY, u uuid, host inet6);
INSERT INTO t VALUES (1,'ffffffff-0000-1000-8000-000000000001','::9'),(2,'00000000-0000-1000-8000-000000000002','::10'),(3,'11111111-0000-1000-8000-000000000000','1::'),(4,NULL,'::9');
-- query: merged
SELECT count(u), max(CAST(u AS char)) FROM t
-- query: any
SELECT min(u), max(u), min(host), max(host) FROM t
-- query: any ordered
SELECT host, count(*) FROM t GROUP BY host ORDER BY host

-- case: sqlite-totals-of-any-class
-- why: A column holds values of any class, and its collation, affinity and declared type go with it.
-- on: sqlite
CREATE TABLE t (id integer PRIMARY KEY, v, name text COLLATE NOCASE, code text, day date, big int, r real);
INSERT INTO t VALUES (1,1,'b','5','2026-01-01',4611686018427387904,0.1),(2,'1','B','10','2026-01-02',4611686018427387904,5e-324),(3,X'31','a','5','2026-01-01',1,9e999),(4,1.0,'C','9',NULL,3,-0.30000000000000004),(5,X'','c','10','soon',NULL,1.7976931348623157e308),(6,'',NULL,NULL,'2026-01-02',5,NULL),(7,'a' || char(0) || 'b','A','5','2026-01-02',7,0.1);
-- query: merged ordered
SELECT v, typeof(v), count(*) FROM t GROUP BY v ORDER BY v
-- query: merged ordered
SELECT name, count(*) FROM t GROUP BY name ORDER BY name DESC
-- query: merged
SELECT code, count(DISTINCT name) FROM t GROUP BY code
-- query: merged
SELECT min(name), max(name), max(name) = 'c', min(v), max(v), min(day) FROM t
-- query: merged
SELECT day, count(*), avg(id), sum(id) FILTER (WHERE id > 2) FROM t GROUP BY day
-- query: merged
SELECT r, count(*) FROM t GROUP BY r
-- query: any
SELECT code, count(*) FROM t GROUP BY code HAVING code > 6
-- query: any
SELECT avg(big) FROM t

-- case: totals-by-the-clock
-- why: The chunks and the last statement must see one moment, and the columns keep their names.
-- on: mysql mariadb
CREATE TABLE t (id int PRIMARY KEY, at datetime NOT NULL);
INSERT INTO t WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 8) SELECT i, now() - INTERVAL 2 * i DAY FROM n;
-- query: merged
SELECT date(at), count(*) FROM t WHERE at >= CURRENT_DATE - INTERVAL 9 DAY GROUP BY date(at)
-- query: merged
SELECT CURRENT_DATE, datediff(now(), max(at)), now(6) = max(now(6)) FROM t
-- query: merged ordered
SELECT id, curdate() FROM t ORDER BY datediff(now(), at) DESC LIMIT 2

-- case: sqlite-totals-by-the-clock
-- why: The same.
-- on: sqlite
CREATE TABLE t (id integer PRIMARY KEY, at text NOT NULL);
INSERT INTO t WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 8) SELECT i, datetime('now', (-2 * i) || ' days') FROM n;
-- query: merged
SELECT date(), count(*), julianday('now') = max(julianday('now')) FROM t WHERE at > datetime('now', '-9 days')

-- case: totals-over-views
-- why: The key is found behind a view, a CTE or a derived table, whose own groups must stay whole.
-- on: mysql mariadb sqlite
CREATE TABLE t (id int NOT NULL PRIMARY KEY, g int NOT NULL, v int);
CREATE INDEX t_g ON t (g);
INSERT INTO t VALUES (1,1,5),(2,1,-3),(3,2,7),(4,3,1),(5,1,4),(6,5,NULL),(7,2,9),(8,3,2),(9,4,-5);
CREATE VIEW gains AS SELECT id AS number, v FROM t WHERE v > 0;
CREATE VIEW twice AS SELECT * FROM t UNION ALL SELECT id, g + 1, v FROM t;
-- query: merged
SELECT v % 2, sum(v), avg(number) FROM gains GROUP BY 1
-- query: merged
WITH c AS (SELECT * FROM t WHERE id > 1) SELECT max(v), sum(v) - (SELECT min(x.v) FROM c x) FROM c
-- query: merged
SELECT n, count(*) FROM (SELECT g, count(*) AS n FROM t GROUP BY g) x GROUP BY n
-- query: merged ordered
SELECT v FROM gains ORDER BY v DESC LIMIT 2
-- query: any
SELECT v > 3, count(*), sum(g) FROM twice GROUP BY 1
-- query: any ordered
SELECT g, v FROM twice ORDER BY v DESC, g LIMIT 3
