// Package tools finds the programs that tests and benchmarks run, and installs
// missing ones into a cache folder. It changes nothing else on the machine, and
// needs no privileges.
package tools

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Tool is a program, with the packages that supply it.
type Tool struct {
	Name     string   // its folder in the cache
	program  string   // its file name
	siblings []string // other programs that come with it
	probe    []string // arguments that make it print proof
	proof    string   // text that only a suitable build prints
	pinned   bool     // only the copy in the cache will do
	debian   []string
	conda    []string
	module   string // a Go package and version
}

// The tools. Pyarrow and ConnectorX are Python interpreters with that module.
var (
	Postgres = Tool{
		Name: "postgres", program: "postgres", siblings: []string{"initdb", "pg_basebackup"},
		debian: []string{"postgresql"}, conda: []string{"postgresql>=16"},
	}
	Psql = Tool{
		Name: "psql", program: "psql", probe: []string{"--version"}, proof: "PostgreSQL",
		debian: []string{"postgresql-client"}, conda: []string{"postgresql>=16"},
	}
	MariaDB = Tool{
		Name: "mariadb", program: "mariadbd", siblings: []string{"mariadb-install-db", "mariadb-tzinfo-to-sql"},
		debian: []string{"mariadb-server", "mariadb-server-core", "mariadb-client-core"},
	}
	MySQL = Tool{
		Name: "mysql", program: "mysqld", siblings: []string{"mysql_tzinfo_to_sql"},
		probe: []string{"--version"}, proof: "Ver 8.4.", conda: []string{"mysql-server=8.4", "mysql-client=8.4"},
	}
	PgBouncer = Tool{Name: "pgbouncer", program: "pgbouncer", debian: []string{"pgbouncer"}}
	Temporal  = Tool{Name: "temporal", program: "temporal", conda: []string{"temporalio-cli"}}
	Pyarrow   = Tool{
		Name: "pyarrow", program: "python3", probe: []string{"-c", "import pyarrow.parquet; print('found')"}, proof: "found\n",
		conda: []string{"python=3.12", "pyarrow"},
	}
	ConnectorX = Tool{
		Name: "connectorx", program: "python3", probe: []string{"-c", "import pyarrow, connectorx; print(connectorx.__version__)"},
		proof: "0.3.3", conda: []string{"connectorx=0.3.3", "pyarrow", "numpy<2"},
	}
	Mydumper = Tool{Name: "mydumper", program: "mydumper", debian: []string{"mydumper"}}
	Linter   = Tool{
		Name: "golangci-lint", program: "golangci-lint", pinned: true,
		conda:  []string{"golangci-lint=" + linterVersion},
		module: "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v" + linterVersion,
	}
	APIDiff = Tool{
		Name: "apidiff", program: "apidiff", pinned: true,
		module: "golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f",
	}
)

const linterVersion = "2.12.2"

// Named returns the tool with the given Name.
func Named(name string) (Tool, error) {
	for _, t := range []Tool{Postgres, Psql, MariaDB, MySQL, PgBouncer, Temporal, Pyarrow, ConnectorX, Mydumper, Linter, APIDiff} {
		if t.Name == name {
			return t, nil
		}
	}
	return Tool{}, fmt.Errorf("no tool is called %q", name)
}

// Cache is the folder that holds installed tools: $SPLITSQL_TOOLS, or one in
// the user's cache. Root's is outside its home, because PostgreSQL and
// PgBouncer refuse to run as root and another user must be able to read them.
func Cache() string {
	if dir := os.Getenv("SPLITSQL_TOOLS"); dir != "" {
		return dir
	}
	if os.Geteuid() == 0 {
		return "/var/cache/splitsql"
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return filepath.Join(os.TempDir(), fmt.Sprint("splitsql-tools-", os.Geteuid()))
	}
	return filepath.Join(dir, "splitsql")
}

func (t Tool) home() string { return filepath.Join(Cache(), t.Name) }

// Find returns the program's path. It looks in the cache, in the folders where
// Debian keeps servers, and on PATH.
func (t Tool) Find(ctx context.Context) (string, error) {
	if recipe, _ := os.ReadFile(filepath.Join(t.home(), doneFile)); string(recipe) == t.recipe() {
		return filepath.Join(t.home(), "bin", t.program), nil
	}
	dirs, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	slices.Reverse(dirs)
	for _, dir := range slices.Concat(dirs, filepath.SplitList(os.Getenv("PATH")), []string{"/usr/sbin"}) {
		if path, err := exec.LookPath(filepath.Join(dir, t.program)); err == nil && !t.pinned && t.suits(ctx, path) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not installed", t.Name)
}

func (t Tool) suits(ctx context.Context, path string) bool {
	if slices.ContainsFunc(t.siblings, func(name string) bool { return Sibling(path, name) == "" }) {
		return false
	}
	if t.probe == nil {
		return true
	}
	out, err := exec.CommandContext(ctx, path, t.probe...).Output()
	return err == nil && strings.Contains(string(out), t.proof)
}

// Sibling returns the path of a program that came with the one at path, or "".
func Sibling(path, name string) string {
	for _, dir := range []string{".", "../bin"} {
		if found, err := exec.LookPath(filepath.Join(filepath.Dir(path), dir, name)); err == nil {
			return found
		}
	}
	return ""
}

// Prefix returns the folder that holds bin and share for the program at path.
func Prefix(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	prefix := filepath.Dir(filepath.Dir(path))
	if _, err := os.Stat(filepath.Join(prefix, "usr")); err == nil {
		return filepath.Join(prefix, "usr") // unpacked from Debian's packages
	}
	return prefix
}
