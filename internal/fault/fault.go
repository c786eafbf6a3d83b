// Package fault holds the errors that cross packages. The root exports the first five.
package fault

import (
	"context"
	"errors"
	"fmt"
	"io"
)

// The root documents these.
var (
	ErrUnsplittable       = errors.New("splitsql: cannot split")
	ErrNoSnapshot         = errors.New("splitsql: no shared snapshot")
	ErrCheckpointMismatch = errors.New("splitsql: checkpoint does not match")
	ErrCheckpointInvalid  = errors.New("splitsql: invalid checkpoint")
	ErrResultChanged      = errors.New("splitsql: result changed")
)

// These have the texts of database/sql's.
var (
	ErrClosed = errors.New("sql: Rows are closed")
	ErrNoRow  = errors.New("sql: Scan called without calling Next")
)

// ErrResumedWrite refuses to run a statement with effects a second time.
var ErrResumedWrite = errors.New("splitsql: a statement that writes or locks runs exactly once, so it cannot be resumed or partitioned")

// ErrUnlike says that a connection would not see what the first one of its scan saw.
var ErrUnlike = errors.New("it differs from the connection that began the scan")

// UsageError is a mistake of the caller's, which falling back to a plain query would hide.
type UsageError string

func (e UsageError) Error() string { return "splitsql: " + string(e) }

// Misuse returns a UsageError.
func Misuse(format string, args ...any) error { return UsageError(fmt.Sprintf(format, args...)) }

// Mismatch returns ErrCheckpointMismatch with its cause.
func Mismatch(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrCheckpointMismatch, fmt.Sprintf(format, args...))
}

// RejectedError is the database's error for the caller's own query.
type RejectedError struct{ Cause error }

func (e RejectedError) Error() string { return e.Cause.Error() }
func (e RejectedError) Unwrap() error { return e.Cause }

// CallerError is the error of a function of the caller's.
type CallerError struct{ Cause error }

func (e CallerError) Error() string { return e.Cause.Error() }
func (e CallerError) Unwrap() error { return e.Cause }

// ConnectError says that the pool gave no connection.
type ConnectError struct{ Cause error }

func (e ConnectError) Error() string { return "splitsql: connecting: " + e.Cause.Error() }
func (e ConnectError) Unwrap() error { return e.Cause }

// IsEnd reports whether err is io.EOF itself. One that wraps it is a failure, such as a lost connection.
func IsEnd(err error) bool { return err == io.EOF } //nolint:errorlint // see above

// NotEOF keeps the io.EOF of a driver or a caller from passing for the end of the rows.
func NotEOF(err error) error {
	if IsEnd(err) {
		return fmt.Errorf("splitsql: %w", err)
	}
	return err
}

// Cause returns why ctx has ended.
func Cause(ctx context.Context) error { return NotEOF(context.Cause(ctx)) }
