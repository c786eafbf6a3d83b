package lookup

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/splitsql/splitsql/dialects"
	"github.com/splitsql/splitsql/internal/backoff"
	"github.com/splitsql/splitsql/internal/detect"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqlstore"
)

// database is a pool whose dialect is known.
type database struct {
	pool    *sql.DB
	spec    *dialect.Spec
	retries int
}

func openDatabase(ctx context.Context, pool *sql.DB, given dialects.Dialect, retries int) (database, error) {
	driver, err := detect.Pool(ctx, pool, given)
	switch {
	case err != nil:
		return database{}, err
	case driver.Mock:
		return database{}, errors.New("a mock has no catalog to read; test with a SQLite database")
	case driver.Spec == nil:
		return database{}, fmt.Errorf("the driver %T is not known; set Options.Dialect, which applies to the pool given to New", pool.Driver())
	}
	return database{pool: pool, spec: driver.Spec, retries: retries}, nil
}

// retry calls try, and again after a transient fault.
func (d database) retry(ctx context.Context, try func() error) error {
	return sqlstore.Retry(ctx, try, func(failures int, err error) (time.Duration, bool) {
		// Once ctx has ended the pause is cut short, and the error then says so.
		return backoff.Delay(failures), ctx.Err() != nil || failures <= d.retries && d.spec.IsTransient(err)
	})
}

// split cuts items into groups for one statement each: at most so many, and not much over a
// megabyte, which any server's packet limit allows.
func split[T any](items []T, most int, size func(T) int) (groups [][]T) {
	const mostBytes = 1 << 20
	for len(items) > 0 {
		n, bytes := 1, size(items[0])
		for ; n < min(len(items), most); n++ {
			if bytes += size(items[n]); bytes > mostBytes {
				break
			}
		}
		groups, items = append(groups, items[:n]), items[n:]
	}
	return groups
}
