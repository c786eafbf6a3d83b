-- Totals and top rows of the table Lineitem. SQLite keeps its decimals as floats, whose sums depend
-- on their order, so there the integers are summed.

-- summary totals pg mysql
SELECT returnflag, linestatus, sum(quantity), sum(extendedprice), sum(extendedprice * (1 - discount)), avg(discount), count(*) FROM lineitem GROUP BY returnflag, linestatus ORDER BY returnflag, linestatus

-- summary totals sqlite
SELECT returnflag, linestatus, sum(linenumber), sum(partkey), sum(partkey * (1 - linenumber)), avg(suppkey), count(*) FROM lineitem GROUP BY returnflag, linestatus ORDER BY returnflag, linestatus

-- by_day totals pg mysql
SELECT shipdate, count(*), sum(extendedprice) FROM lineitem GROUP BY shipdate

-- by_day totals sqlite
SELECT shipdate, count(*), sum(partkey) FROM lineitem GROUP BY shipdate

-- top_100 limit
SELECT * FROM lineitem ORDER BY extendedprice DESC, orderkey, linenumber LIMIT 100

-- count totals
SELECT count(*) FROM lineitem

-- many_groups totals slow
SELECT extendedprice, count(*) FROM lineitem GROUP BY extendedprice
