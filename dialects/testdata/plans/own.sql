-- What stands in for a query of the workload in a language that the workload does not cover.

-- last30_now clock sqlite
SELECT * FROM events WHERE created_at >= date('now', '-30 days')

-- last30_current_date clock sqlite
SELECT * FROM events WHERE created_at >= date(CURRENT_DATE, '-30 days')

-- unnest_tags function sqlite
SELECT e.id, t.value FROM events e, json_each(e.props, '$.tags') AS t

-- last30_now clock sqlserver
SELECT * FROM events WHERE created_at >= DATEADD(day, -30, SYSDATETIME())

-- last30_current_date clock sqlserver
SELECT * FROM events WHERE created_at >= DATEADD(day, -30, CAST(GETDATE() AS date))

-- report_date_column clock sqlserver
SELECT CURRENT_TIMESTAMP AS report_date, o.* FROM orders o

-- top_n limit sqlserver
SELECT TOP 100 * FROM orders ORDER BY o_totalprice DESC, o_orderkey

-- safety_cap limit sqlserver
SELECT * FROM orders ORDER BY o_orderkey OFFSET 0 ROWS FETCH NEXT 1000000 ROWS ONLY

-- page limit sqlserver
SELECT * FROM lineitem ORDER BY l_orderkey, l_linenumber OFFSET 200000 ROWS FETCH NEXT 100000 ROWS ONLY

-- gorm_in_batches orm sqlserver args=150000|1000
SELECT * FROM "events" WHERE "events"."id" > $1 ORDER BY "events"."id" OFFSET 0 ROWS FETCH NEXT $2 ROWS ONLY

-- unnest_tags function sqlserver
SELECT e.id, t.value FROM events e CROSS APPLY OPENJSON(e.props, '$.tags') AS t
