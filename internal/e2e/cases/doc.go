// Package cases runs small tables and queries on which splitting tends to go
// wrong, on real databases, with the plain query as the right answer. The cases
// are model-written, and live in testdata/*.sql.
//
// A case is its name and these lines, then set-up statements, each of which ends
// with a semicolon at the end of a line:
//
//	-- case: NAME
//	-- why: what it guards against
//	-- on: postgres mysql mariadb sqlite sqlserver
//	-- dsn: a=b&c=d      driver parameters, if any
//
// Its queries follow. Each is these lines, then its text:
//
//	-- query: split      must be read in several chunks; "any" need not be;
//	                     with "ordered" after either, the sequence counts too
//	-- query: merged     the same, however few rows it gives, except on PostgreSQL;
//	                     its whole case is then read under SnapshotOff
//	-- on: postgres      only some of the case's databases
//	-- args: [3, "x"]    arguments, in JSON
//	-- key: a, b         Options.Key
//
// PostgreSQL needs ICU and the citext extension. The SQL for SQL Server is
// checked by a parser, and runs only if SPLITSQL_TEST_SQLSERVER is set.
package cases
