// Package soak runs scans, exports and a job beside writers, on a small pool, while connections are
// cut and the server restarts. `make soak` runs it for minutes, and the tests for a few seconds.
package soak
