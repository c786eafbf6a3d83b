package splitsql_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"time"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/sqltest"
)

// openOrders stands in for sql.Open. Its table orders has the key (shop, id) and 100 rows, whose
// totals run from 1 to 100.
func openOrders() *sql.DB {
	orders := sqltest.Table{Name: "orders", Columns: []string{"shop", "id", "total"}, Key: []string{"shop", "id"}}
	for id := 1; id <= 100; id++ {
		orders.Rows = append(orders.Rows, []any{id / 90, id, id})
	}
	db, err := sqltest.Open(orders, splitsql.Options{})
	check(err)
	return db.DB
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// sumTotals adds up a result of one column.
func sumTotals(rows *splitsql.Cursor) (sum int) {
	defer rows.Close()
	for rows.Next() {
		var total int
		check(rows.Scan(&total))
		sum += total
	}
	check(rows.Err())
	return sum
}

func Example() {
	db := splitsql.Wrap(openOrders(), splitsql.Options{})
	defer db.Close()

	rows, err := db.ParallelQuery(context.Background(), "SELECT total FROM orders WHERE total > ?", 50)
	check(err)
	defer rows.Close()
	sum := 0
	for rows.Next() {
		var total int
		check(rows.Scan(&total))
		sum += total
	}
	check(rows.Err())
	fmt.Println(sum, rows.Plan().Strategy, rows.Plan().Key)
	// Output: 3775 ByKey [shop id]
}

func ExampleDB_Explain() {
	db := splitsql.Wrap(openOrders(), splitsql.Options{})
	defer db.Close()

	for _, query := range []string{"SELECT * FROM orders ORDER BY shop, id", "SELECT * FROM orders ORDER BY total"} {
		plan, err := db.Explain(context.Background(), query)
		check(err)
		fmt.Printf("%v: %s\n", plan.Strategy, plan.Reason)
	}
	// Output:
	// ByKey: the primary key of orders is (shop, id)
	// Single: ORDER BY total follows no index of orders; add one, or drop the ORDER BY
}

func ExampleDB_Resume() {
	db := splitsql.Wrap(openOrders(), splitsql.Options{Guarantee: splitsql.ExactlyOnce})
	defer db.Close()
	const query = "SELECT total FROM orders ORDER BY shop, id"

	rows, err := db.ParallelQuery(context.Background(), query)
	check(err)
	for range 98 {
		rows.Next()
	}
	saved, err := json.Marshal(rows.Ack())
	check(err)
	check(rows.Close())

	// Later, in another process:
	var from splitsql.Checkpoint
	check(json.Unmarshal(saved, &from))
	rows, err = db.Resume(context.Background(), from, query)
	check(err)
	fmt.Println(sumTotals(rows), rows.Checkpoint().Done())
	// Output: 199 true
}

func ExampleCursor_OnCheckpoint() {
	db := splitsql.Wrap(openOrders(), splitsql.Options{})
	defer db.Close()

	rows, err := db.ParallelQuery(context.Background(), "SELECT total FROM orders")
	check(err)
	rows.OnCheckpoint(time.Minute, func(at splitsql.Checkpoint) error {
		// Flush the output here, and then store at.
		fmt.Println("saved after", rows.Progress().Rows, "rows; done:", at.Done())
		return nil
	})
	sumTotals(rows)
	// Output: saved after 100 rows; done: true
}

func ExampleCursor_Each() {
	db := splitsql.Wrap(openOrders(), splitsql.Options{})
	defer db.Close()

	rows, err := db.ParallelQuery(context.Background(), "SELECT total FROM orders")
	check(err)
	var sums [2]int
	check(rows.Each(len(sums), func(_ context.Context, batch *splitsql.Batch) error {
		for batch.Next() {
			var total int
			if err := batch.Scan(&total); err != nil {
				return err
			}
			sums[batch.Worker()] += total
		}
		return batch.Err()
	}))
	fmt.Println(sums[0] + sums[1])
	// Output: 5050
}

func ExampleDB_QuerySplits() {
	db := splitsql.Wrap(openOrders(), splitsql.Options{})
	defer db.Close()

	rows, err := db.QuerySplits(context.Background(), splitsql.Checkpoint{}, func(_ context.Context, shop int64) (splitsql.Split, error) {
		if shop == 2 {
			return splitsql.Split{}, io.EOF
		}
		return splitsql.Split{ID: fmt.Sprint("shop ", shop), Query: "SELECT total FROM orders WHERE shop = ?", Args: []any{shop}}, nil
	})
	check(err)
	fmt.Println(sumTotals(rows), rows.Progress().Chunks)
	// Output: 5050 2
}

func ExampleDB_Partition() {
	db := splitsql.Wrap(openOrders(), splitsql.Options{})
	defer db.Close()
	const query = "SELECT total FROM orders"

	parts, err := db.Partition(context.Background(), 2, query)
	check(err)
	for _, part := range parts {
		rows, err := db.Resume(context.Background(), part, query) // on any machine
		check(err)
		fmt.Println(sumTotals(rows))
	}
	// Output:
	// 1275
	// 3775
}

func ExampleDB_Follow() {
	db := splitsql.Wrap(openOrders(), splitsql.Options{})
	defer db.Close()

	var from splitsql.Checkpoint
	mark := splitsql.Watermark{Column: "id", After: 97, Lag: time.Millisecond}
	for range 2 {
		rows, err := db.Follow(context.Background(), from, mark, "SELECT total FROM orders")
		check(err)
		sum := sumTotals(rows)
		from = rows.Checkpoint()
		fmt.Println(sum, "new, up to", from.Watermark())
	}
	// Output:
	// 297 new, up to 100
	// 0 new, up to 100
}

func ExampleDB_Connector() {
	db := splitsql.Wrap(openOrders(), splitsql.Options{})
	defer db.Close()

	pool := sql.OpenDB(db.Connector()) // for sqlc, sqlx or GORM
	defer pool.Close()
	var total int
	check(pool.QueryRow("SELECT total FROM orders WHERE shop = ? AND id = ?", 0, 42).Scan(&total))
	fmt.Println(total)
	// Output: 42
}
