# WITH installs missing programs into a cache folder, and can start throwaway servers.
WITH = go run ./scripts/with

# internal/e2e is a module of its own. In its workspace, PKGS may name packages of both.
test lint: export GOWORK = $(CURDIR)/internal/e2e/go.work

PKGS ?= ./internal/e2e/... ./...
TESTFLAGS ?=
BENCHFLAGS ?=
BENCHGO ?= go1.27.3

.PHONY: test lint bench

test:
	SPLITSQL_TEST_REQUIRE=1 $(WITH) -servers -tools postgres,psql,mariadb,mysql,pgbouncer,temporal,pyarrow \
		go test -race -count=1 -timeout=30m $(TESTFLAGS) $(PKGS)

lint:
	$(WITH) -tools golangci-lint golangci-lint run $(PKGS)

# Since Go 1.27 drivers scan rows themselves, which changes what db.Query costs.
bench:
	GOTOOLCHAIN=$(BENCHGO) go run ./internal/bench/run $(BENCHFLAGS)
