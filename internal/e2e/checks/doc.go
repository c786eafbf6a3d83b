// Package checks tests, on real databases, what a scan does when its connections differ or its tables
// change, how it shares connections with others, and BeginRead.
package checks
