package alikes

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
	"github.com/splitsql/splitsql/internal/testdb/tools"
)

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// galeraNode starts a node that listens at an address, and founds a cluster unless the settings name one.
func galeraNode(t *testing.T, listen string, settings ...string) *testdb.Server {
	t.Helper()
	provider := filepath.Join(tools.Prefix(testdb.Program(t, tools.MariaDB)), "lib", "libgalera_smm.so")
	if _, err := os.Stat(provider); err != nil {
		t.Skip("install Debian's galera-4: ", err)
	}
	node := testdb.StartServer(t, testdb.MariaDB, append([]string{
		"wsrep-on=ON", "wsrep-provider=" + provider, "wsrep-cluster-address=gcomm://", "wsrep-node-address=" + listen,
		"binlog-format=ROW", "innodb-autoinc-lock-mode=2", "wsrep-sst-method=skip", "wsrep-sync-wait=1",
		fmt.Sprintf("wsrep-provider-options=gmcast.listen_addr=tcp://%s;ist.recv_addr=%s;gcache.size=8M", listen, freeAddress(t)),
	}, settings...)...)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		// A node takes connections before it takes reads of a table.
		if err := node.Run(t.Context(), "SELECT count(*) FROM mysql.db"); err == nil || time.Now().After(deadline) {
			must(t, err)
			return node
		}
	}
}

// galeraPair starts two empty nodes. The second is told that it has the state of the first, since a
// copy would be sent by a program that listens on every interface.
func galeraPair(t *testing.T) (first, second *testdb.Server) {
	t.Helper()
	address, home := freeAddress(t), t.TempDir()
	first = galeraNode(t, address)
	var cluster, position string
	pool := first.Open(t)
	must(t, pool.QueryRowContext(t.Context(), "SHOW STATUS LIKE 'wsrep_cluster_state_uuid'").Scan(new(string), &cluster))
	must(t, pool.QueryRowContext(t.Context(), "SHOW STATUS LIKE 'wsrep_last_committed'").Scan(new(string), &position))
	state := fmt.Sprintf("version: 2.1\nuuid: %s\nseqno: %s\nsafe_to_bootstrap: 0\n", cluster, position)
	must(t, os.WriteFile(filepath.Join(home, "grastate.dat"), []byte(state), 0o600))
	return first, galeraNode(t, freeAddress(t), "wsrep-cluster-address=gcomm://"+address, "wsrep-data-home-dir="+home, "wsrep-start-position="+cluster+":"+position)
}

func TestGalera(t *testing.T) {
	long(t)
	first, second := galeraPair(t)
	db := first.New(t)
	db.Numbered(t, "items", 1000)
	must(t, second.Run(t.Context(), "SELECT count(*) FROM "+db.Name+".items")) // waits until it has caught up
	other := db.At(second.Addr).Open(t)
	t.Run("a lock does not reach the other node", func(t *testing.T) {
		locker, err := db.Pool.Conn(t.Context())
		must(t, err)
		defer locker.Close()
		_, err = locker.ExecContext(t.Context(), "LOCK TABLES items READ")
		must(t, err)
		defer func() {
			_, err := locker.ExecContext(t.Context(), "UNLOCK TABLES")
			must(t, err)
		}()
		_, err = other.ExecContext(t.Context(), "UPDATE items SET grp = 77 WHERE id = 5")
		must(t, err)
		if (&testdb.DB{Pool: other}).Int(t, "SELECT grp FROM items WHERE id = 5") != 77 {
			t.Error("the lock held off another node's write")
		}
	})
	plan := read(t, db, other, splitsql.Options{ChunkRows: 100, Workers: 3})
	if wantPlan(t, plan, splitsql.ByKey, false, "Galera"); plan.Workers != 3 {
		t.Errorf("%d workers", plan.Workers)
	}
	readsAlone(t, db, other, "Galera")
	warnsOnce(t, db, other, "on Galera")
}
