package temporal

import (
	"errors"
	"fmt"

	sdk "go.temporal.io/sdk/temporal"

	"github.com/splitsql/splitsql/internal/detect"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/redact"
)

// An activity gives up after so many attempts in a row without progress: outageTries if connections
// or workers are being lost, and otherwise errorTries.
const (
	outageTries = 60
	errorTries  = 5
)

// readError is an error of planning or opening the scan's own query.
type readError struct{ error }

func (e readError) Unwrap() error { return e.error }

// failure decides whether err is retried. The result has no cause, since Temporal would store each
// message of the chain as it is.
func (a *activities) failure(t *attempt, err error) error {
	if t.ctx.Err() != nil {
		return t.ctx.Err()
	}
	message, kind, tries := err.Error(), "", int32(errorTries)
	var options sdk.ApplicationErrorOptions
	// If detection fails, its nil Spec still knows a lost connection.
	driver, _ := detect.Pool(t.ctx, a.pool, a.options.Dialect)
	if chosen, ok := errors.AsType[*sdk.ApplicationError](err); ok {
		message, kind = chosen.Message(), chosen.Type()
		if chosen.Unwrap() != nil {
			message += ": " + chosen.Unwrap().Error()
		}
		options.NonRetryable, options.NextRetryDelay = chosen.NonRetryable(), chosen.NextRetryDelay()
	} else if driver.Spec.IsTransient(err) {
		tries = outageTries
	} else {
		options.NonRetryable = errors.As(err, new(readError)) || dialect.AnyError(err, isFromDatabase)
	}
	if !options.NonRetryable && t.stalled() >= tries {
		message, options.NonRetryable = fmt.Sprintf("giving up after %d attempts without progress: %s", t.stalled(), message), true
	}
	return sdk.NewApplicationErrorWithOptions(scrub(message), kind, options)
}

// isFromDatabase recognises the errors of drivers by their codes, so as to import none.
func isFromDatabase(err error) bool {
	switch err.(type) { //nolint:errorlint // the caller walks the chain
	case interface{ SQLState() string }, interface{ Code() int }:
		return true
	}
	return dialect.IntegerField(err, "Number") != 0 || dialect.IntegerField(err, "ExtendedCode") != 0
}

func permanent(err error) error {
	return sdk.NewNonRetryableApplicationError(scrub(err.Error()), "", nil)
}

// scrub makes a message fit for the history: without passwords, and short.
func scrub(message string) string {
	return fmt.Sprintf("%.2000s", redact.Passwords(message))
}
