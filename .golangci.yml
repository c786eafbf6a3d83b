version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      # Imports go one way. Each rule allows a layer the project's packages below it, and no driver.
      rules:
        text:
          list-mode: strict
          files: ["**/internal/sqltext/*.go", "**/internal/rowbuf/*.go", "**/internal/fault/*.go", "**/internal/fingerprint/*.go", "**/internal/backoff/*.go", "!$test"]
          allow:
            - $gostd
        statements:
          list-mode: strict
          files: ["**/internal/dialect/*.go", "**/internal/rewrite/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/splitsql/splitsql/internal/sqltext
            - github.com/splitsql/splitsql/internal/rowbuf
            - github.com/splitsql/splitsql/internal/dialect
        checkpoint:
          list-mode: strict
          files: ["**/internal/checkpoint/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/splitsql/splitsql/internal/fault
            - github.com/splitsql/splitsql/internal/fingerprint
            - github.com/splitsql/splitsql/internal/dialect
        drift:
          list-mode: strict
          files: ["**/internal/drift/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/splitsql/splitsql/internal/fault
            - github.com/splitsql/splitsql/internal/fingerprint
            - github.com/splitsql/splitsql/internal/sqltext
            - github.com/splitsql/splitsql/internal/dialect
            - github.com/splitsql/splitsql/internal/checkpoint
        session:
          list-mode: strict
          files: ["**/internal/session/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/splitsql/splitsql/internal/fault
            - github.com/splitsql/splitsql/internal/fingerprint
            - github.com/splitsql/splitsql/internal/backoff
            - github.com/splitsql/splitsql/internal/sqltext
            - github.com/splitsql/splitsql/internal/rowbuf
            - github.com/splitsql/splitsql/internal/dialect
            - github.com/splitsql/splitsql/internal/drift
        engine:
          list-mode: strict
          files: ["**/internal/engine/*.go", "!$test"]
          allow:
            - $gostd
            - golang.org/x/sync/errgroup
            - github.com/splitsql/splitsql/internal/fault
            - github.com/splitsql/splitsql/internal/backoff
            - github.com/splitsql/splitsql/internal/rowbuf
            - github.com/splitsql/splitsql/internal/checkpoint
            - github.com/splitsql/splitsql/internal/session
        chunker:
          list-mode: strict
          files: ["**/internal/chunker/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/splitsql/splitsql/internal/fault
            - github.com/splitsql/splitsql/internal/fingerprint
            - github.com/splitsql/splitsql/internal/sqltext
            - github.com/splitsql/splitsql/internal/rowbuf
            - github.com/splitsql/splitsql/internal/dialect
            - github.com/splitsql/splitsql/internal/rewrite
            - github.com/splitsql/splitsql/internal/checkpoint
            - github.com/splitsql/splitsql/internal/session
            - github.com/splitsql/splitsql/internal/engine
        planner:
          list-mode: strict
          files: ["**/internal/planner/*.go", "!$test"]
          allow: [$gostd, golang.org/x/sync/errgroup, github.com/splitsql/splitsql/internal/, github.com/splitsql/splitsql/dialects$]
          deny:
            - pkg: github.com/splitsql/splitsql/internal/engine
            - pkg: github.com/splitsql/splitsql/internal/cursor
            - pkg: github.com/splitsql/splitsql/internal/plain
            - pkg: github.com/splitsql/splitsql/internal/scan
            - pkg: github.com/splitsql/splitsql/internal/follow
            - pkg: github.com/splitsql/splitsql/internal/connector
        cursor:
          list-mode: strict
          files: ["**/internal/cursor/*.go", "!$test"]
          allow: [$gostd, golang.org/x/sync/errgroup, github.com/splitsql/splitsql/internal/, github.com/splitsql/splitsql/dialects$]
          deny:
            - pkg: github.com/splitsql/splitsql/internal/chunker
            - pkg: github.com/splitsql/splitsql/internal/plain
            - pkg: github.com/splitsql/splitsql/internal/scan
            - pkg: github.com/splitsql/splitsql/internal/follow
            - pkg: github.com/splitsql/splitsql/internal/connector
        plain:
          list-mode: strict
          files: ["**/internal/plain/*.go", "!$test"]
          allow: [$gostd, golang.org/x/sync/errgroup, github.com/splitsql/splitsql/internal/, github.com/splitsql/splitsql/dialects$]
          deny:
            - pkg: github.com/splitsql/splitsql/internal/chunker
            - pkg: github.com/splitsql/splitsql/internal/scan
            - pkg: github.com/splitsql/splitsql/internal/follow
            - pkg: github.com/splitsql/splitsql/internal/connector
        merge:
          list-mode: strict
          files: ["**/internal/merge/*.go", "!$test"]
          allow: [$gostd, golang.org/x/sync/errgroup, github.com/splitsql/splitsql/internal/, github.com/splitsql/splitsql/dialects$]
          deny:
            - pkg: github.com/splitsql/splitsql/internal/plain
            - pkg: github.com/splitsql/splitsql/internal/scan
            - pkg: github.com/splitsql/splitsql/internal/follow
            - pkg: github.com/splitsql/splitsql/internal/connector
        scan:
          list-mode: strict
          files: ["**/internal/scan/*.go", "!$test"]
          allow: [$gostd, golang.org/x/sync/errgroup, github.com/splitsql/splitsql/internal/, github.com/splitsql/splitsql/dialects$]
          deny:
            - pkg: github.com/splitsql/splitsql/internal/follow
            - pkg: github.com/splitsql/splitsql/internal/connector
        top:
          list-mode: strict
          files: ["**/internal/follow/*.go", "**/internal/connector/*.go", "!$test"]
          allow: [$gostd, golang.org/x/sync/errgroup, github.com/splitsql/splitsql/internal/, github.com/splitsql/splitsql/dialects$]
          deny:
            - pkg: github.com/splitsql/splitsql/internal/chunker
    errcheck:
      exclude-functions:
        - (*database/sql.Tx).Rollback # deferred, it fails after every Commit
    errorlint:
      errorf: false # %v is the way to keep an error out of the chain
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      # Test doubles and callbacks name parameters to show what they stand for.
      - path: _test\.go
        linters: [revive]
        text: unused-parameter

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
