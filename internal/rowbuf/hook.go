package rowbuf

import (
	"context"
	"database/sql/driver"
)

// A Hook runs a query on a connection whose driver it knows, and reads the rows more cheaply than
// the driver would, with the same values and errors. To leave the query to the driver it returns
// [driver.ErrSkip], having sent nothing.
type Hook func(ctx context.Context, conn driver.Conn, query string, args []driver.NamedValue) (Source, error)

var hooks []Hook

// Register adds a hook to every [Conn]. Only an init function may call it.
func Register(hook Hook) { hooks = append(hooks, hook) }

type withoutHooksKey struct{}

// WithoutHooks returns a context whose queries are left to the driver, so that a test can compare
// the two paths in one process.
func WithoutHooks(ctx context.Context) context.Context {
	return context.WithValue(ctx, withoutHooksKey{}, true)
}

// Hooked reports whether a hook is reading s.
func Hooked(s Stream) bool {
	own, ok := s.(*stream)
	if ok {
		_, ok = own.source.(hookSource)
	}
	return ok
}

type hookSource struct{ Source }

// queryHooks returns driver.ErrSkip if no hook takes the query.
func queryHooks(ctx context.Context, conn driver.Conn, query string, args []driver.NamedValue) (Source, error) {
	if ctx.Value(withoutHooksKey{}) != nil {
		return nil, driver.ErrSkip
	}
	for _, hook := range hooks {
		if source, err := hook(ctx, conn, query, args); !skipped(err) {
			return hookSource{source}, err
		}
	}
	return nil, driver.ErrSkip
}
