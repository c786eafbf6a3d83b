package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/splitsql/splitsql/internal/backoff"
	"github.com/splitsql/splitsql/internal/testdb"
)

// The table accounts always has these rows, with balances that add up to zero.
const accounts = 10_000

func noteOf(id int) string { return fmt.Sprint("row ", id) }

func (w *world) createTables() {
	w.db.Numbered(w.t, "accounts", accounts)
	w.db.Exec(w.t, "ALTER TABLE accounts ADD balance BIGINT NOT NULL DEFAULT 0")
	id := "BIGINT AUTO_INCREMENT"
	if w.db.Kind == testdb.Postgres {
		id = "bigserial"
	}
	w.db.Exec(w.t, "CREATE TABLE events (id "+id+" PRIMARY KEY, amount INT)")
}

// keepWriting times each write that no restart comes near. Such a write must succeed.
func (w *world) keepWriting(ctx context.Context, random *rand.Rand, write func(*rand.Rand) error) {
	failures := 0
	for backoff.Sleep(ctx, 10*time.Millisecond) == nil {
		w.mu.Lock()
		before, began := w.restarts, time.Now()
		w.mu.Unlock()
		err := write(random)
		w.mu.Lock()
		if steady := w.restarts == before && before%2 == 0; steady && err == nil {
			w.longest, failures = max(w.longest, time.Since(began)), 0
		} else if steady {
			// Each connection that the restart left in the pool may fail once.
			if failures++; failures > poolSize {
				w.t.Errorf("a writer keeps failing: %v", err)
			}
		}
		w.mu.Unlock()
	}
}

// transfer locks the lower id first, so that two of them cannot deadlock.
func (w *world) transfer(random *rand.Rand) error {
	tx, err := w.db.Pool.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback()
	amount := random.IntN(100)
	for half, change := range []int{amount, -amount} {
		id := half*accounts/2 + 1 + random.IntN(accounts/2)
		if _, err := tx.Exec(w.db.Rebind("UPDATE accounts SET balance = balance + ? WHERE id = ?"), change, id); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// addEvent has one caller, so ids are committed in their order and any lag will do.
func (w *world) addEvent(random *rand.Rand) error {
	_, err := w.db.Pool.Exec(w.db.Rebind("INSERT INTO events (amount) VALUES (?)"), random.IntN(100))
	return err
}
