// Package hunt looks for a query that splitsql answers differently from db.Query. It draws tables,
// views, queries whose answer SQL determines, options and rows to stop at, all from a seed.
//
// Under go test it is brief, and always draws the same. `make hunt` draws something new each time:
//
//	make hunt HUNTFLAGS='-queries 50000 -run TestHunt/sqlite'
//	make hunt HUNTFLAGS='-queries 2000 -seed 7 -shape totals'
//
// It reports how many queries were compared and how many of those were split, for each database and
// shape. A difference is shrunk, and printed as a case for ../cases/testdata/hunted.sql.
//
// With SPLITSQL_TEST_SQLSERVER set it also hunts there. Without, that SQL is only parsed.
package hunt
