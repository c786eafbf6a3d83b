package tools

import (
	"fmt"
	"os"
)

// ServersVariable is the environment variable that, set to "oldest" or "newest", replaces the
// usual PostgreSQL and MySQL with that end of the supported releases. conda-forge has no MariaDB server.
const ServersVariable = "SPLITSQL_TEST_SERVERS"

var ends = map[string]map[string]Tool{
	"oldest": {
		Postgres.Name: Postgres.release("12", "postgresql=12", "tzdata"), // that package does not ask for its zones
		MySQL.Name:    MySQL.release("8.0", "mysql-server=8.0", "mysql-client=8.0"),
	},
	"newest": {
		Postgres.Name: Postgres.release("18", "postgresql=18"),
		MySQL.Name:    MySQL.release("9", "mysql-server=9", "mysql-client=9"),
	},
}

// release is the latest build that conda-forge has of one version.
func (t Tool) release(version string, packages ...string) Tool {
	return Tool{Name: t.Name + "-" + version, program: t.program, siblings: t.siblings, pinned: true, conda: packages}
}

// Chosen returns the release of a server that [ServersVariable] asks for.
func (t Tool) Chosen() Tool {
	if release, ok := ends[os.Getenv(ServersVariable)][t.Name]; ok {
		return release
	}
	return t
}

// CheckChoice reports a misspelt [ServersVariable], which would leave the usual servers in place.
func CheckChoice() error {
	if end := os.Getenv(ServersVariable); end != "" && ends[end] == nil {
		return fmt.Errorf("%s is %q; it may be oldest or newest", ServersVariable, end)
	}
	return nil
}
