-- Analytic queries on the trade tables. They are model-written.

-- charges_by_mode totals
SELECT l_shipmode, l_returnflag, count(*) AS n, sum(l_quantity) AS units, avg(l_discount) AS discount, sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) AS charged FROM lineitem WHERE l_shipdate < '1998-06-01' GROUP BY l_shipmode, l_returnflag ORDER BY l_shipmode, l_returnflag

-- discount_given totals
SELECT sum(l_extendedprice * l_discount) AS given, max(l_extendedprice) AS dearest FROM lineitem WHERE l_shipdate BETWEEN '1994-01-01' AND '1995-12-31' AND l_discount >= 0.05 AND l_quantity < 30

-- sales_by_region star
SELECT r_name, n_name, sum(l_extendedprice * (1 - l_discount)) AS sales FROM lineitem JOIN supplier ON s_suppkey = l_suppkey JOIN nation ON n_nationkey = s_nationkey JOIN region ON r_regionkey = n_regionkey GROUP BY r_name, n_name ORDER BY sales DESC

-- sales_by_segment_and_year star
SELECT c_mktsegment, EXTRACT(YEAR FROM o_orderdate) AS yr, count(*) AS n, sum(l_extendedprice) AS sales FROM customer JOIN orders ON o_custkey = c_custkey JOIN lineitem ON l_orderkey = o_orderkey GROUP BY c_mktsegment, yr ORDER BY c_mktsegment, yr

-- margin_by_maker star
SELECT p_mfgr, sum(l_extendedprice - ps_supplycost * l_quantity) AS margin FROM lineitem JOIN partsupp ON ps_partkey = l_partkey AND ps_suppkey = l_suppkey JOIN part ON p_partkey = l_partkey WHERE p_size <= 25 GROUP BY p_mfgr ORDER BY p_mfgr

-- largest_open_orders limit
SELECT o_orderkey, o_orderdate, sum(l_extendedprice * (1 - l_discount)) AS worth FROM orders JOIN lineitem ON l_orderkey = o_orderkey WHERE o_orderstatus = 'O' AND l_shipinstruct = 'NONE' GROUP BY o_orderkey, o_orderdate ORDER BY worth DESC, o_orderkey LIMIT 20

-- late_by_priority exists
SELECT o_orderpriority, count(*) AS late FROM orders WHERE EXISTS (SELECT 1 FROM lineitem WHERE l_orderkey = o_orderkey AND l_receiptdate > l_commitdate) GROUP BY o_orderpriority ORDER BY o_orderpriority

-- never_returned exists
SELECT o_orderstatus, count(*) AS n, avg(o_totalprice) AS price FROM orders WHERE NOT EXISTS (SELECT 1 FROM lineitem WHERE l_orderkey = o_orderkey AND l_returnflag = 'R') GROUP BY o_orderstatus

-- above_average_parts subquery
SELECT l_shipmode, count(*) AS n, sum(l_extendedprice) AS sales FROM lineitem WHERE l_quantity > (SELECT avg(p_size) FROM part) GROUP BY l_shipmode

-- cheap_orders_of_a_customer subquery
SELECT count(*) AS n, sum(o.o_totalprice) AS worth FROM orders o WHERE o.o_orderdate >= '1998-01-01' AND o.o_totalprice < (SELECT 0.25 * avg(x.o_totalprice) FROM orders x WHERE x.o_custkey = o.o_custkey)

-- urgency_by_mode case
SELECT l_shipmode, sum(CASE WHEN o_orderpriority = '1-URGENT' THEN 1 ELSE 0 END) AS urgent, sum(CASE WHEN l_receiptdate > l_commitdate THEN l_extendedprice ELSE 0 END) AS late FROM lineitem JOIN orders ON o_orderkey = l_orderkey GROUP BY l_shipmode ORDER BY l_shipmode

-- share_of_steel share
SELECT 100 * sum(CASE WHEN p_type LIKE '%STEEL' THEN l_extendedprice ELSE 0 END) / sum(l_extendedprice) AS percent FROM lineitem JOIN part ON p_partkey = l_partkey WHERE l_shipdate >= '1996-01-01'

-- share_of_each_mode share
SELECT l_shipmode, sum(l_extendedprice) / (SELECT sum(l_extendedprice) FROM lineitem) AS part FROM lineitem GROUP BY l_shipmode ORDER BY l_shipmode

-- busy_suppliers distinct
SELECT l_shipmode, count(DISTINCT l_suppkey) AS suppliers, count(*) AS n FROM lineitem WHERE l_quantity > 40 GROUP BY l_shipmode HAVING count(*) > 100 ORDER BY l_shipmode
