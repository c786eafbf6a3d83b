package source

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"
)

func TestURLsLoseTheirPasswords(t *testing.T) {
	for raw, want := range map[string]string{
		"postgres://app:s3cret@db:5433/shop?sslmode=disable":   "postgres://app@db:5433/shop?sslmode=disable",
		"postgresql://db/shop?password=s3cret&user=me@example": "postgresql://db/shop?user=me%40example",
		"MariaDB://app:s3@cret@db/shop":                        "mariadb://app@db/shop",
		"sqlserver://sa:s3cret@db?database=shop&Pwd=s3cret":    "sqlserver://sa@db?database=shop",
	} {
		if u, err := Parse(raw); err != nil || u.String() != want || !u.HasPassword() {
			t.Errorf("%s: got %v, %v; want %s", raw, u, err, want)
		}
	}
}

func TestBadURLsShowNoPassword(t *testing.T) {
	for _, raw := range []string{
		"postgres://app:s3cret@db:port/shop", "postgres://app:s3cret%zz@db/shop", "postgres://app:12/s3cret@db/shop",
		"postgres://app:12?s3cret@db/shop", "postgres://app:12#s3cret@db/shop", "oracle://app:s3cret@db", "nope://app:s3cret@db",
		"app:s3cret@tcp(db)/shop", "host=db password=s3cret", "sqlite:", "",
	} {
		if _, err := Parse(raw); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v", raw, err)
		}
	}
}

func TestMySQLTakesOnlyTheUsersOptions(t *testing.T) {
	u, err := Parse("mysql://app:a%3Fb%29%2Fc@db/shop?sql_select_limit=7")
	if err != nil {
		t.Fatal(err)
	}
	config, err := mysqlConfig(u)
	if err != nil || config.Passwd != "a?b)/c" || config.Addr != "db:3306" || config.DBName != "shop" ||
		!reflect.DeepEqual(config.Params, map[string]string{"sql_select_limit": "7"}) {
		t.Errorf("got %+v, %v", config, err)
	}
}

func TestQuoteTable(t *testing.T) {
	for _, c := range []struct {
		kind        *kind
		table, want string
	}{
		{postgresKind, `Sales."Order.Lines"`, `"sales"."Order.Lines"`},
		{postgresKind, `t"; DROP TABLE t`, `"t""; DROP TABLE t"`},
		{mysqlKind, "shop.order", "`shop`.`order`"},
		{mysqlKind, "order lines`", "`order lines```"},
		{sqlServerKind, "dbo.[a]]b]", "[dbo].[a]]b]"},
		{sqliteKind, "select", `"select"`},
	} {
		if got := quoteTable(c.kind.grammar(), c.table); got != c.want {
			t.Errorf("%s: got %s, want %s", c.table, got, c.want)
		}
	}
}

func TestArgs(t *testing.T) {
	texts := []string{"7", "007", "1.5", "1.50", "1e3", "x"}
	if got, want := (&DB{URL: &URL{kind: sqliteKind}}).Args(texts), []any{int64(7), "007", 1.5, "1.50", "1e3", "x"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func TestReadSQL(t *testing.T) {
	const want = "-- é\nSELECT '😀\n';"
	wide := func(text string, order binary.AppendByteOrder) string {
		var b []byte
		for _, unit := range utf16.Encode([]rune(text)) {
			b = order.AppendUint16(b, unit)
		}
		return string(b)
	}
	windows := strings.ReplaceAll(want, "\n", "\r\n") + "\r\n"
	kept := strings.TrimSpace(windows)
	for data, want := range map[string]string{
		want: want, "\uFEFF" + windows: kept, strings.ReplaceAll(want, "\n", "\r"): want, windows + "\x1a": kept, "SELECT '\r'\n": "SELECT '\r'",
		wide("\uFEFF"+windows, binary.LittleEndian): kept, wide("\uFEFF"+want, binary.BigEndian): want,
		wide(want, binary.LittleEndian): want, wide(want, binary.BigEndian): want,
	} {
		if got, err := ReadSQL(strings.NewReader(data)); err != nil || got != want {
			t.Errorf("%q: got %q, %v", data, got, err)
		}
	}
	for data, cause := range map[string]string{"\uFEFF \n": "no statement", "SELECT\n'caf\xe9'": "line 2", "\uFEFFSELECT '\xe9'": "line 1", "\xff\xfeS\x00E": "half a character"} {
		if _, err := ReadSQL(strings.NewReader(data)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %s", data, err, cause)
		}
	}
}

func TestSQLiteIsOnlyRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a #1 100%.db")
	if _, err := Open(t.Context(), "sqlite:"+path); err == nil || exists(path) {
		t.Fatalf("a missing file gave %v, and exists: %t", err, exists(path))
	}
	writable, err := OpenWritable(t.Context(), "sqlite://"+path)
	if err != nil {
		t.Fatal(err)
	}
	defer writable.Close()
	if _, err := writable.Exec("CREATE TABLE t (at DATETIME); INSERT INTO t VALUES ('2024-05-01T00:00:00.000Z')"); err != nil {
		t.Fatal(err)
	}
	db, err := Open(t.Context(), "sqlite:"+path+"?mode=rwc")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec("DELETE FROM t"); err == nil {
		t.Error("the session can write")
	}
	for query, read := range map[string]bool{
		"DELETE FROM t": false, "SELECT 1; SELECT 2": false, "/* a */ ; -- b\n": false, "/* a */ SELECT ';' /* b */; -- c": true,
		"SELECT '\xff'; SELECT 2": false, "VALUES (1); VALUES (2)": false, "VALUES (1);": true,
	} {
		if err := db.CheckRead(t.Context(), query); errors.Is(err, ErrNotARead) == read {
			t.Errorf("%q: CheckRead gave %v", query, err)
		}
	}
	stmt, err := db.Prepare("SELECT at FROM t")
	if err != nil {
		t.Fatal(err)
	}
	defer stmt.Close()
	var direct, prepared any
	err = errors.Join(db.QueryRow("SELECT at FROM t").Scan(&direct), stmt.QueryRow().Scan(&prepared))
	if err != nil || direct != "2024-05-01T00:00:00.000Z" || prepared != direct {
		t.Errorf("the text came as %#v and %#v, %v", direct, prepared, err)
	}
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}
