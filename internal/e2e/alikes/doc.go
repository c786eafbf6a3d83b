// Package alikes tests the servers that only speak PostgreSQL's or MySQL's protocol. Galera runs, as
// does a CockroachDB that SPLITSQL_TEST_COCKROACH names. The others are imitated: a real PostgreSQL or
// MariaDB is made to say what they say about themselves, and to set the traps that they are known for.
// An imitation shows what splitsql does on hearing that, and nothing about the server itself.
package alikes
