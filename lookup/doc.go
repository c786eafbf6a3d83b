// Package lookup enriches a stream of changes from a database table.
//
// [New] describes the join, and [Join.Apply] takes changes and returns them with the columns of
// the matching rows appended:
//
//	join, err := lookup.New(ctx, db, lookup.Options{
//		Table:   "customers",
//		On:      []string{"email"},
//		From:    []int{1},
//		Columns: []string{"name", "tier"},
//	})
//	...
//	out, err := join.Apply(ctx, []lookup.Change{{Kind: lookup.Insert, Row: []any{17, "ada@example.com"}}})
//
// If the table changes between a row's insert and its delete, looking it up again would retract a
// row that was never emitted. A materialized join remembers what it emitted for each input row and
// retracts just that. [Materialize] says when a join does so, and [Options.State] where it keeps
// what it remembers. [Join.ApplyTx] commits that state together with the caller's own writes.
//
// The package works on PostgreSQL, MySQL, MariaDB, SQLite and SQL Server, and imports no driver.
package lookup
