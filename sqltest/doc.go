// Package sqltest tests code that uses splitsql, without a database server.
//
//   - [NewMock] gives a *splitsql.DB over go-sqlmock, which gets exactly the caller's statements.
//   - [Splittable] lets a mock serve code that sets MustSplit, or calls Follow.
//   - [Open] gives a *splitsql.DB over a [Table] in memory, which the real engine splits and resumes.
//   - [Shuffle] delivers that table's chunks out of order, as parallel workers do.
//   - [FailAfter] fails a cursor at an exact row.
//   - [CrashAtEveryRow] crashes a [Job] at each row in turn, and resumes it.
//
// A Table answers queries of this form, with ? or $1 for arguments:
//
//	SELECT * | count(*) | column [AS name], ...
//	FROM table [alias]
//	[WHERE condition]
//	[ORDER BY column [ASC | DESC], ...]
//	[LIMIT n [OFFSET m]]
//
// A condition is made of = <> != < <= > >=, IN, BETWEEN and IS NULL, with NOT, AND, OR and
// parentheses. Names match in any case, text compares byte by byte, and NULL sorts first. Any
// other statement is an error.
package sqltest
