package dialect

import (
	"context"
	"database/sql"
)

// Storage is what the library needs to keep tables of its own in a database. Tables that earlier
// releases made stay as they are, so the types may not change.
type Storage struct {
	// The column types. All compare exactly. Name holds 255 bytes and Digest 32, and both can be keys.
	Name, Text, Digest, Bytes string
	// Options ends a CREATE TABLE.
	Options string
	// Now is the database's clock, in milliseconds since 1970.
	Now string

	// Keep ends an INSERT that leaves alone a row with the same key. It takes any of the columns.
	Keep func(column string) string
	// Replace ends an INSERT that overwrites column in a row with the same key.
	Replace func(key []string, column string) string

	// Isolation is a level at which a transaction that has waited for a row's lock sees what its
	// holder wrote, provided that the wait came before any read.
	Isolation sql.IsolationLevel
	// Embedded is true if there is no network, so that a failed commit did not happen.
	Embedded bool
	// ForceIndexes makes the rest of a transaction use indexes however small its tables are, and
	// FreeIndexes ends that. They may be empty.
	ForceIndexes, FreeIndexes []string
	// LockSchema keeps other migrations out, from the transaction's first write at the latest, until
	// unlock and the end of the transaction.
	LockSchema func(ctx context.Context, tx Conn) (unlock func(), err error)
}
