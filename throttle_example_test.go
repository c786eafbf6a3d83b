package splitsql_test

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/splitsql/splitsql"
)

// whileAbove returns a throttle that pauses a scan while a query gives more than limit. It should
// have a pool of its own.
func whileAbove(monitor *sql.DB, query string, limit float64) func(context.Context) error {
	return func(ctx context.Context) error {
		for {
			var value float64
			if err := monitor.QueryRowContext(ctx, query).Scan(&value); err != nil || value <= limit {
				return err
			}
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(time.Second):
			}
		}
	}
}

func ExampleOptions_throttle() {
	// On a PostgreSQL primary, the query could give the bytes by which its replicas lag:
	//
	//	SELECT coalesce(max(pg_wal_lsn_diff(pg_current_wal_lsn(), replay_lsn)), 0) FROM pg_stat_replication
	//
	// On MySQL, it could give the load:
	//
	//	SELECT variable_value FROM performance_schema.global_status WHERE variable_name = 'Threads_running'
	monitor := openOrders()
	defer monitor.Close()
	calm := whileAbove(monitor, "SELECT total FROM orders WHERE id = 7", 25)

	db := splitsql.Wrap(openOrders(), splitsql.Options{Throttle: calm, MustSplit: true})
	defer db.Close()
	rows, err := db.ParallelQuery(context.Background(), "SELECT total FROM orders")
	check(err)
	fmt.Println(sumTotals(rows))
	// Output: 5050
}
