package lookup

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
	"github.com/splitsql/splitsql/lookup"
)

// reportJob tells a subprocess to follow orders through a join into a table, and to kill itself at a step.
type reportJob struct {
	Kind  testdb.Kind
	DSN   string
	DieAt int
}

const jobVariable = "SPLITSQL_TEST_REPORT_JOB"

func TestMain(m *testing.M) {
	var job reportJob
	if json.Unmarshal([]byte(os.Getenv(jobVariable)), &job) != nil {
		m.Run()
	} else if err := job.run(context.Background()); err != nil {
		fmt.Println(err)
		os.Exit(3)
	}
}

func (j *reportJob) step() {
	if j.DieAt--; j.DieAt == 0 {
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
		select {}
	}
}

var reportJoin = lookup.Options{Table: "teams", On: []string{"team"}, From: []int{1}, Columns: []string{"rnk"}, Left: true}

func (j *reportJob) run(ctx context.Context) error {
	pool, err := sql.Open(j.Kind.Driver(), j.DSN)
	if err != nil {
		return err
	}
	join, err := lookup.New(ctx, pool, stored(reportJoin, pool))
	if err != nil {
		return err
	}
	var from splitsql.Checkpoint
	if err := pool.QueryRow("SELECT reached FROM progress").Scan(&from); err != nil {
		return err
	}
	db := splitsql.Wrap(pool, splitsql.Options{ChunkRows: 17, Guarantee: splitsql.ExactlyOnce})
	orders, err := db.Follow(ctx, from, splitsql.Watermark{Column: "id", Lag: time.Millisecond}, "SELECT id, team FROM orders")
	if err != nil {
		return err
	}
	defer orders.Close()
	var pending changes
	commit := func(at splitsql.Checkpoint) error {
		j.step()
		defer j.step()
		batch := pending
		pending = nil
		return join.ApplyTx(ctx, batch, func(tx *sql.Tx, out changes) error { return j.write(tx, out, at) })
	}
	orders.OnCheckpoint(time.Hour, commit)
	for orders.Next() {
		var id, team int64
		if err := orders.Scan(&id, &team); err != nil {
			return err
		}
		if pending = append(pending, ins(id, team)); len(pending) == 7 {
			if err := commit(orders.Ack()); err != nil {
				return err
			}
		}
	}
	return orders.Err()
}

func (j *reportJob) write(tx *sql.Tx, out changes, at splitsql.Checkpoint) error {
	j.step()
	for _, c := range out {
		if _, err := tx.Exec(j.Kind.Rebind("INSERT INTO report VALUES (?, ?, ?)"), c.Row...); err != nil {
			return err
		}
	}
	j.step()
	defer j.step()
	_, err := tx.Exec(j.Kind.Rebind("UPDATE progress SET reached = ?"), at)
	return err
}

// killed runs the job, and reports whether it reached its step.
func (j reportJob) killed(t *testing.T) bool {
	text, err := json.Marshal(j)
	must(t, err)
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), jobVariable+"="+string(text), "GORACE=atexit_sleep_ms=0")
	out, err := cmd.CombinedOutput()
	if len(out) > 0 || cmd.ProcessState == nil {
		t.Fatalf("the job ended with %v: %s", err, out)
	}
	return err != nil
}

func TestFollowIntoAJoinIntoATableAcrossKills(t *testing.T) {
	long(t)
	const rounds, perRound, stepsPerBatch = 2, 60, 5
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		teams(t, db)
		db.Exec(t, "CREATE TABLE orders (id BIGINT PRIMARY KEY, team BIGINT)")
		db.Exec(t, "CREATE TABLE report (id BIGINT, team BIGINT, rnk BIGINT)")
		db.Exec(t, "CREATE TABLE progress (reached TEXT)")
		db.Exec(t, "INSERT INTO progress VALUES (NULL)")
		random, kills := rand.New(rand.NewPCG(1, 2)), 0
		for round := range rounds {
			db.Exec(t, fmt.Sprintf("INSERT INTO orders SELECT i + %d, i %% 4 FROM %s", round*perRound, db.Kind.Series(perRound)))
			// Each step of a batch has its turn, after one or two whole batches.
			for (reportJob{db.Kind, db.DSN(), 1 + kills%stepsPerBatch + stepsPerBatch*(1+random.IntN(2))}).killed(t) {
				if kills++; kills > 100 {
					t.Fatal("the job makes no progress")
				}
			}
		}
		if kills < stepsPerBatch {
			t.Errorf("there were only %d kills", kills)
		}
		want := db.Rows(t, "SELECT o.id, o.team, t.rnk FROM orders o LEFT JOIN teams t ON t.team = o.team")
		testdb.SameRows(t, want, db.Rows(t, "SELECT id, team, rnk FROM report"))

		// The state holds each order once: a second retraction of it finds nothing.
		j := newJoin(t, db.Pool, stored(reportJoin, db.Pool))
		sameStats(t, j, rounds*perRound, 0)
		var deletes changes
		for id := range int64(rounds * perRound) {
			deletes = append(deletes, del(id, id%4), del(id, id%4))
		}
		if out := apply(t, j, deletes...); len(out) != len(want) {
			t.Errorf("%d rows are retracted of %d", len(out), len(want))
		}
		sameStats(t, j, 0, rounds*perRound)
	})
}
