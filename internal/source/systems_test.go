package source

import "testing"

func TestDriveLetters(t *testing.T) {
	for path, want := range map[string]string{
		"/C:/data/shop.db": "C:/data/shop.db", `/d:\shop.db`: `d:\shop.db`, "C:/shop.db": "C:/shop.db",
		"/data/shop.db": "/data/shop.db", "//host/share/shop.db": "//host/share/shop.db",
	} {
		if got := localPath(path, "windows"); got != want || localPath(path, "darwin") != path {
			t.Errorf("%s became %s", path, got)
		}
	}
}

func TestOnlySQLServerScriptsEndInGo(t *testing.T) {
	const script = "SELECT * FROM orders\r\nGO"
	for raw, want := range map[string]string{"sqlserver://app@localhost/shop": "SELECT * FROM orders", "postgres://app@localhost/shop": script} {
		u, err := Parse(raw)
		if err != nil {
			t.Fatal(err)
		}
		if got := u.Statement(script); got != want {
			t.Errorf("%s: %q", raw, got)
		}
	}
}
