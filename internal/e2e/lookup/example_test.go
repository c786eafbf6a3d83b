package lookup_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"time"

	_ "modernc.org/sqlite"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/lookup"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func openDatabase(script string) *sql.DB {
	db, err := sql.Open("sqlite", ":memory:")
	check(err)
	db.SetMaxOpenConns(1)
	_, err = db.Exec(script)
	check(err)
	return db
}

func openShop() *sql.DB {
	return openDatabase(`CREATE TABLE customers (id INTEGER PRIMARY KEY, email TEXT COLLATE NOCASE UNIQUE, tier TEXT);
		INSERT INTO customers VALUES (1, 'ada@example.com', 'gold'), (2, 'bo@example.com', 'silver')`)
}

// The delete retracts the row that was emitted, though the table has changed.
func Example_retraction() {
	ctx, shop := context.Background(), openShop()
	defer shop.Close()
	join, err := lookup.New(ctx, shop, lookup.Options{Table: "customers", On: []string{"email"}, From: []int{1}, Columns: []string{"tier"}})
	check(err)

	order := []any{17, "Ada@example.com"}
	out, err := join.Apply(ctx, []lookup.Change{{Kind: lookup.Insert, Row: order}})
	check(err)
	fmt.Println(out)

	_, err = shop.Exec("UPDATE customers SET tier = 'platinum'")
	check(err)
	out, err = join.Apply(ctx, []lookup.Change{{Kind: lookup.Delete, Row: order}})
	check(err)
	fmt.Println(out)
	// Output:
	// [{Insert [17 Ada@example.com gold]}]
	// [{Delete [17 Ada@example.com gold]}]
}

// Follow delivers new orders, and the join adds each customer's tier. The rows of the report and
// the checkpoint are committed together, so each order is reported once wherever the program dies.
func Example_follow() {
	ctx, shop := context.Background(), openShop()
	defer shop.Close()
	// The orders have a pool of their own, so that a look-up never waits for the cursor's connection.
	sales := openDatabase(`CREATE TABLE orders (id INTEGER PRIMARY KEY, email TEXT);
		INSERT INTO orders VALUES (1, 'Ada@example.com'), (2, 'cy@example.com'), (3, 'bo@example.com')`)
	defer sales.Close()
	target := openDatabase(`CREATE TABLE report (id INTEGER, email TEXT, tier TEXT);
		CREATE TABLE progress (checkpoint TEXT); INSERT INTO progress VALUES (NULL)`)
	defer target.Close()

	run := func() {
		join, err := lookup.New(ctx, shop, lookup.Options{
			Table: "customers", On: []string{"email"}, From: []int{1}, Columns: []string{"tier"},
			Left: true, InsertOnly: true, State: target, StateName: "report",
		})
		check(err)
		var from splitsql.Checkpoint
		check(target.QueryRow("SELECT checkpoint FROM progress").Scan(&from))

		var pending []lookup.Change
		commit := func(at splitsql.Checkpoint) error {
			batch := pending
			pending = nil
			return join.ApplyTx(ctx, batch, func(tx *sql.Tx, out []lookup.Change) error {
				for _, change := range out {
					if _, err := tx.Exec("INSERT INTO report VALUES (?, ?, ?)", change.Row...); err != nil {
						return err
					}
				}
				_, err := tx.Exec("UPDATE progress SET checkpoint = ?", at)
				return err
			})
		}

		// With Poll set, the cursor would wait for further orders instead of ending.
		mark := splitsql.Watermark{Column: "id", Lag: 10 * time.Millisecond}
		db := splitsql.Wrap(sales, splitsql.Options{Guarantee: splitsql.ExactlyOnce})
		orders, err := db.Follow(ctx, from, mark, "SELECT id, email FROM orders")
		check(err)
		defer orders.Close()
		orders.OnCheckpoint(time.Second, commit)
		for orders.Next() {
			row := make([]any, 2)
			check(orders.Scan(&row[0], &row[1]))
			if pending = append(pending, lookup.Change{Kind: lookup.Insert, Row: row}); len(pending) == 5000 {
				check(commit(orders.Ack()))
			}
		}
		check(orders.Err())
	}
	run()
	_, err := sales.Exec("INSERT INTO orders VALUES (4, 'ada@example.com')")
	check(err)
	run()

	var report string
	check(target.QueryRow("SELECT group_concat(concat_ws(' ', id, email, tier), char(10) ORDER BY id) FROM report").Scan(&report))
	fmt.Println(report)
	// Output:
	// 1 Ada@example.com gold
	// 2 cy@example.com
	// 3 bo@example.com silver
	// 4 ada@example.com gold
}
