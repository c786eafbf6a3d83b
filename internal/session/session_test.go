package session

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// journal is a driver that keeps the statements of each connection.
type journal struct {
	mu    sync.Mutex
	conns []*journalConn
}

type journalConn struct {
	driver.Conn
	statements []string
	closed     bool
}

func (j *journal) Driver() driver.Driver { return nil }

func (j *journal) Connect(context.Context) (driver.Conn, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.conns = append(j.conns, &journalConn{})
	return j.conns[len(j.conns)-1], nil
}

func (c *journalConn) Close() error {
	c.closed = true
	return nil
}

func (c *journalConn) ExecContext(_ context.Context, text string, _ []driver.NamedValue) (driver.Result, error) {
	c.statements = append(c.statements, text)
	return driver.ResultNoRows, nil
}

func (j *journal) String() string {
	var lines []string
	for _, c := range j.conns {
		lines = append(lines, strings.Join(c.statements, " "))
	}
	return strings.Join(lines, " | ")
}

var (
	exporting = dialect.Snapshots{
		Begin: dialect.Run("begin"), End: dialect.Run("end"), Keep: dialect.Run("keep"),
		Export: func(context.Context, dialect.Conn) (string, error) { return "7", nil },
		Join:   func(ctx context.Context, c dialect.Conn, id string) error { return dialect.Run("join"+id)(ctx, c) },
	}
	freezing = dialect.Snapshots{
		Begin: dialect.Run("begin"), End: dialect.Run("end"),
		Freeze: func(ctx context.Context, c dialect.Conn, _ []sqltext.Name) (func(context.Context) error, error) {
			return func(ctx context.Context) error { return dialect.Run("thaw")(ctx, c) }, dialect.Run("freeze")(ctx, c)
		},
	}
)

// required returns a group of three workers that has taken a required snapshot.
func required(t *testing.T, snapshots dialect.Snapshots, mostConns int) (*Group, *journal) {
	j := &journal{}
	pool := sql.OpenDB(j)
	t.Cleanup(func() { _ = pool.Close() })
	pool.SetMaxOpenConns(mostConns)
	g := NewGroup(Config{Pool: pool, Spec: &dialect.Spec{Snapshots: snapshots}, Workers: 3, Snapshot: Required, Logger: slog.New(slog.DiscardHandler)})
	if err := g.SecureUnknown(t.Context()); err != nil {
		t.Fatal(err)
	}
	return g, j
}

func TestHelpersJoinTheAnchorsSnapshot(t *testing.T) {
	g, j := required(t, exporting, 0)
	if _, err := g.Join(t.Context(), t.Context(), Role{}); err != nil {
		t.Fatal(err)
	}
	if g.Close(); j.String() != "begin keep end | join7 end" {
		t.Errorf("the connections ran %s", j)
	}
}

func TestARequiredSnapshotIsNotReplaced(t *testing.T) {
	g, j := required(t, exporting, 0)
	g.Initial(0).Close(true)
	if _, err := g.Join(t.Context(), t.Context(), Role{Anchor: true}); !errors.Is(err, fault.ErrNoSnapshot) || !j.conns[0].closed {
		t.Errorf("got %v, and the broken connection is closed: %v", err, j.conns[0].closed)
	}
}

func TestPinnedWorkersBeginUnderOneLock(t *testing.T) {
	for mostConns, want := range map[int]string{
		0: "begin end | freeze thaw | begin end | begin end",
		3: "begin end | freeze thaw | begin end",
		2: "begin end",
	} {
		g, j := required(t, freezing, mostConns)
		workers, _ := g.Workers()
		if g.Close(); j.String() != want || workers != strings.Count(want, "begin") {
			t.Errorf("with a pool of %d, %d workers ran %s; want %s", mostConns, workers, j, want)
		}
	}
}

func TestOnlyTransientFaultsAreTriedAgain(t *testing.T) {
	config := Config{Retries: 1, Logger: slog.New(slog.DiscardHandler)}
	for cause, want := range map[error]int{io.ErrUnexpectedEOF: 2, errors.New("syntax error"): 1, &net.OpError{Op: "dial", Err: io.EOF}: 1} {
		tries := 0
		err := config.Retrier(nil).Do(t.Context(), func() error {
			tries++
			return cause
		})
		if !errors.Is(err, cause) || tries != want {
			t.Errorf("%v: %d tries ended with %v; want %d", cause, tries, err, want)
		}
	}
}
