package cli

import (
	"crypto/rand"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/splitsql/splitsql/internal/testdb"
)

// query starts an export of CSV to standard output.
func query(t *testing.T, url, sql string, more ...string) *process {
	t.Helper()
	return start(t, append([]string{"export", "--db", url, "--query", sql, "--out", "-"}, more...)...)
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

var mysqls = []testdb.Kind{testdb.MariaDB, testdb.MySQL}

func TestPostgresURLsOfHosts(t *testing.T) {
	db := testdb.New(t, testdb.Postgres)
	db.Exec(t, `CREATE SCHEMA "Shop"; CREATE TABLE "Shop".t AS SELECT 1 AS a`)
	for _, options := range []string{
		"schema=Shop&connection_limit=5&pgbouncer=true", "currentSchema=%22Shop%22&ApplicationName=x",
		"keepalives=1&keepalives_idle=30&gssencmode=disable&options=-c%20search_path%3D%22Shop%22",
	} {
		sameText(t, query(t, db.With(options).URL(), "TABLE t").succeeds(t), "a\n1\n")
	}
	query(t, db.With("fetchSize=5").URL(), "SELECT 1").fails(t, 1, "fetchSize is no option")
}

func TestMySQLURLsOfHosts(t *testing.T) {
	testdb.Each(t, mysqls, func(t *testing.T, db *testdb.DB) {
		url := db.With("useSSL=false&serverTimezone=UTC&allowPublicKeyRetrieval=true&charset=utf8&strict=true").URL()
		sameText(t, query(t, url, "SELECT CONVERT(X'F09F9880' USING utf8mb4) AS a").succeeds(t), "a\n😀\n")
		for _, name := range []string{"fetchSize", "fetch-size"} {
			query(t, db.With(name+"=5").URL(), "SELECT 1").fails(t, 1, "does not know "+name)
		}
		// A server either has TLS and uses it, or is refused.
		for _, options := range []string{"ssl-mode=REQUIRED", "useSSL=true"} {
			if p := query(t, db.With(options).URL(), "SHOW SESSION STATUS LIKE 'Ssl_version'").wait(); p.code != 0 {
				p.fails(t, 1, "does not support TLS")
			} else if !strings.Contains(p.stdout.String(), "TLSv") {
				t.Errorf("%s gave %s", options, &p.stdout)
			}
		}
	})
}

func TestMySQLChecksTheCertificate(t *testing.T) {
	db := testdb.New(t, testdb.MySQL)
	if p := query(t, db.With("ssl-mode=REQUIRED").URL(), "SELECT 1").wait(); p.code != 0 {
		t.Skipf("the server has no TLS: %s", &p.stderr)
	}
	other := httptest.NewTLSServer(nil)
	other.Close()
	stranger := write(t, filepath.Join(t.TempDir(), "ca.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: other.Certificate().Raw})))
	for _, options := range []string{"ssl-mode=VERIFY_CA", "ssl-mode=VERIFY_IDENTITY", "ssl-ca=" + stranger} {
		query(t, db.With(options).URL(), "SELECT 1").fails(t, 1, "certificate")
	}
	var folder string
	check(t, db.Pool.QueryRow("SELECT @@datadir").Scan(&folder))
	if own := filepath.Join(folder, "ca.pem"); exists(own) { // MySQL makes it when it first starts
		query(t, db.With("ssl-mode=VERIFY_CA&ssl-ca="+own).URL(), "SELECT 1").succeeds(t)
	}
}

func TestPostgresFromTheEnvironment(t *testing.T) {
	db := testdb.New(t, testdb.Postgres)
	db.Numbered(t, "items", 3)
	host, port, err := net.SplitHostPort(db.Addr)
	check(t, err)
	dir := t.TempDir()
	env := []string{"PGHOST=" + host, "PGPORT=" + port, "PGUSER=" + db.User, "PGPASSWORD=" + db.Password, "PGDATABASE=" + db.Name, "SPLITSQL_STORE=sqlite:" + dir + "/jobs.db"}
	startWith(t, env, binary(t), "explain", "--table", "items").fails(t, 2, "--db postgres://")
	for _, url := range []string{"postgres://", "postgresql://?application_name=x", "postgres:///" + db.Name} {
		startWith(t, env, binary(t), "export", "--db", url, "--table", "items", "--out", dir+"/a.csv").succeeds(t)
		eachOnce(t, readIDs(t, dir+"/a.csv"), 3)
	}
	// A job keeps the database that it was created for.
	startWith(t, env, binary(t), "job", "create", "j", "--db", "postgres://", "--table", "items", "--column", "id", "--lag", "1ms", "--out", dir+"/out").succeeds(t)
	startWith(t, append(env, "PGDATABASE=elsewhere"), binary(t), "job", "run", "j").succeeds(t)
	eachOnce(t, readIDs(t, dir+"/out/"), 3)
}

func TestMySQLPasswords(t *testing.T) {
	testdb.Each(t, mysqls, func(t *testing.T, db *testdb.DB) {
		user, home := "u"+strings.ToLower(rand.Text()[:12]), t.TempDir()
		for _, host := range []string{"@'%'", "@localhost"} { // an anonymous account would shadow the first
			db.Exec(t, "CREATE USER "+user+host+" IDENTIFIED BY 'made^up [7]'")
			defer db.Exec(t, "DROP USER "+user+host)
		}
		ask := func(url string) *process {
			return startWith(t, []string{"HOME=" + home, "MYSQL_PWD="}, binary(t), "export", "--db", url, "--query", "SELECT 1", "--out", "-")
		}
		ask("mysql://" + user + ":made^up [7]@" + db.Addr + "/").succeeds(t)
		ask("jdbc:mysql://" + db.Addr + "/?user=" + user + "&password=made^up%20[7]").succeeds(t)
		write(t, home+"/.my.cnf", "[client]\nuser="+user+"\npassword=\"made^up [7]\"\n")
		ask("mysql://" + user + "@" + db.Addr + "/").succeeds(t)
		ask("mysql://" + db.Addr + "/").succeeds(t)
		write(t, home+"/.my.cnf", "[client]\npassword=wrong\n")
		ask("mysql://"+user+"@"+db.Addr+"/").fails(t, 1, ".my.cnf")
		ask(db.URL()).succeeds(t) // whether or not that account has a password
	})
}
