package source

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/splitsql/splitsql/internal/tabular"
)

func parsed(t *testing.T, raw string) *URL {
	t.Helper()
	u, err := Parse(raw)
	check(t, err)
	return u
}

func TestPasswordsNeedFewEscapes(t *testing.T) {
	const password = "a^b|c d\"<>[]{}\\`é@:+;&=$"
	pg, err := postgresConfig(parsed(t, "postgres://app:"+password+"@db/shop"))
	check(t, err)
	my, err := mysqlConfig(parsed(t, "mysql://app:"+password+"@db/shop"))
	check(t, err)
	if pg.Password != password || my.Passwd != password {
		t.Errorf("got %q and %q", pg.Password, my.Passwd)
	}
}

func TestAStoredURLMeansTheSame(t *testing.T) {
	const want = "-c timezone=Etc/GMT+3 -c a.b=x;y"
	u := parsed(t, "postgres://app:s3@db/shop?options=-c%20timezone%3DEtc/GMT+3%20-c%20a.b%3Dx;y")
	stored := parsed(t, u.String())
	for _, u := range []*URL{u, stored, parsed(t, stored.WithLoginOf(u))} {
		if config, err := postgresConfig(u); err != nil || config.RuntimeParams["options"] != want {
			t.Errorf("%s: got %v, %v", u, config, err)
		}
	}
}

func TestSchemesOfOtherClients(t *testing.T) {
	for raw, want := range map[string]string{
		"jdbc:postgresql://db/shop?user=app&password=s3": "postgresql://db/shop?user=app",
		"postgresql+psycopg2://app@db/shop":              "postgresql://app@db/shop",
		"mysql+pymysql://app@db/shop":                    "mysql://app@db/shop",
	} {
		if got := parsed(t, raw).String(); got != want {
			t.Errorf("%s: got %s", raw, got)
		}
	}
}

func TestMySQLTakesTheStrictestTLS(t *testing.T) {
	level := func(c *mysql.Config) tlsLevel {
		switch {
		case c.TLS == nil:
			return tlsDisabled
		case c.AllowFallbackToPlaintext:
			return tlsPreferred
		case !c.TLS.InsecureSkipVerify:
			return tlsVerifyIdentity
		case c.TLS.VerifyConnection != nil:
			return tlsVerifyCA
		}
		return tlsRequired
	}
	for options, want := range map[string]tlsLevel{
		"": tlsDisabled, "useSSL=false": tlsDisabled, "sslMode=PREFERRED": tlsPreferred, "ssl-mode=REQUIRED": tlsRequired,
		"useSSL=true": tlsRequired, "ssl_mode=required&tls=preferred": tlsRequired, "sslmode=require&tls=false": tlsRequired,
		"requireSSL=true&allowFallbackToPlaintext=true": tlsRequired, "ssl-mode=REQUIRED&ssl-mode=DISABLED": tlsRequired,
		"useSSL=true&verifyServerCertificate=true": tlsVerifyCA, "ssl-mode=VERIFY_IDENTITY": tlsVerifyIdentity,
		"tls=true&ssl-mode=DISABLED": tlsVerifyIdentity, "tls=true&useSSL=true": tlsVerifyIdentity,
		"sslaccept=strict": tlsVerifyIdentity, `ssl={"rejectUnauthorized":true}`: tlsVerifyIdentity,
	} {
		config, err := mysqlConfig(parsed(t, "mysql://app@db/shop?"+options))
		if check(t, err); level(config) != want || len(config.Params) > 0 {
			t.Errorf("%s: got level %d and the variables %v, want level %d", options, level(config), config.Params, want)
		}
	}
}

func TestUnknownTLSIsRefusedBeforeConnecting(t *testing.T) {
	for _, option := range []string{"ssl-mode=maybe", "enabledTLSProtocols=TLSv1.3", "ssl-ca=missing.pem", "encrypt=true"} {
		name, _, _ := strings.Cut(option, "=")
		if _, err := mysqlConfig(parsed(t, "mysql://app@db/shop?"+option)); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("MySQL with %s: got %v", option, err)
		}
	}
	for _, option := range []string{"ssl=require", "sslMode=require", "sslaccept=strict", "sslcrl=a.crl", "gssencmode=require", "tls=true"} {
		name, _, _ := strings.Cut(option, "=")
		if _, err := postgresConfig(parsed(t, "postgres://app@db/shop?"+option)); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("PostgreSQL with %s: got %v", option, err)
		}
	}
}

func TestOptionFile(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for text, want := range map[string]string{
		"[client]\npassword=s3":                                               "s3",
		"\uFEFF[Client]\r\npassword = s3;x  # the new one\r\n":                "s3;x",
		"!includedir /etc/mysql\n[client]\nno-beep\npassword=\"a#b c\" # d\n": "a#b c",
		"[client]\npassword='a\\\\b%(c)s'\n[mysqldump]\npassword=other\n":     `a\b%(c)s`,
		"[client]\npassword=old\n[mysql]\npassword=new\n":                     "new",
		"[client]\npassword\n":                                                "",
	} {
		check(t, os.WriteFile(filepath.Join(home, ".my.cnf"), []byte(text), 0o600))
		var config mysql.Config
		if borrowLogin(&config); config.Passwd != want {
			t.Errorf("%q: got %q, want %q", text, config.Passwd, want)
		}
	}
}

func TestSQLiteGuessesFromAllRows(t *testing.T) {
	db := sqliteWith(t, `CREATE TABLE t (id INTEGER PRIMARY KEY, whole, price, late, mixed, never, at DATETIME, raw, given);
		INSERT INTO t VALUES (1, 1, 10, NULL, NULL, NULL, NULL, NULL, 1), (2, 2, 2.5, 1, 1, NULL, '2024-05-01', x'00', 1), (3, 3, 4, 2, 'a', NULL, NULL, NULL, 1)`)
	got, err := db.Guess(t.Context(), "SELECT * FROM t WHERE id > ?; -- all", []any{0},
		tabular.Encoding{Format: tabular.Parquet, Types: []tabular.Column{{Name: "given"}}})
	want := map[int]tabular.Type{1: tabular.Int64, 2: tabular.Float64, 3: tabular.Int64, 4: tabular.Text, 5: tabular.Text, 6: tabular.Text, 7: tabular.Bytes}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
