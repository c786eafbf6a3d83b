package dialect

import (
	"context"
	"fmt"
	"slices"

	"github.com/splitsql/splitsql/internal/sqltext"
)

// Routine is a function, aggregate or operator that is not built in.
type Routine struct {
	sqltext.Call
	// Steady is true if its value depends on its arguments alone.
	Steady bool
}

// RoutineCatalog is a Catalog of a database in which a user's routine can have a built-in's name.
type RoutineCatalog interface {
	// Routines returns, in one round trip, the routines that the calls could mean on c. One that
	// could stand behind a field or an operator has that kind.
	Routines(ctx context.Context, c Conn, calls []sqltext.Call) ([]Routine, error)
}

// Rival says which of the calls may not be what it was taken for, and is empty if all are. A
// routine that is steady and of the same kind, as the max of an extension's type is, is no rival.
func Rival(ctx context.Context, catalog Catalog, c Conn, calls []sqltext.Call) (string, error) {
	lister, ok := catalog.(RoutineCatalog)
	if !ok || len(calls) == 0 {
		return "", nil
	}
	routines, err := lister.Routines(ctx, c, calls)
	if err != nil {
		return "", err
	}
	for _, routine := range routines {
		switch assumed := slices.Contains(calls, routine.Call); {
		case assumed && routine.Steady:
		case assumed && routine.Kind == sqltext.CallOperator:
			return fmt.Sprintf("an operator %s has a function that is not known to give the same value in every chunk; declare that IMMUTABLE", routine.Name), nil
		case assumed && routine.Kind == sqltext.CallField:
			return fmt.Sprintf("the field %s may call a function that is not known to give the same value in every chunk; declare that IMMUTABLE", routine.Name), nil
		case routine.Kind <= sqltext.CallSet && slices.ContainsFunc(calls, func(call sqltext.Call) bool { return call.Name == routine.Name && call.Kind <= sqltext.CallSet }):
			return fmt.Sprintf("the database has a function %s of its own, which the query may mean in place of the built-in; rename it, or apply it in Go", routine.Name), nil
		}
	}
	return "", nil
}

// BufferCatalog is a Catalog of a database that describes a computed column by the type of the
// temporary table through which the plan passes it.
type BufferCatalog interface {
	// Buffers reports whether the plan of a query passes its result through a temporary table.
	Buffers(ctx context.Context, c Conn, query Statement) (bool, error)
}
