package lookup

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqlstore"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// formatVersion covers the tables, the identity of rows and the encoding of entries.
const formatVersion = 1

// The table of joins comes last, so that it exists only if both do.
var schema = []string{
	`CREATE TABLE IF NOT EXISTS splitsql_lookup_rows (
		id      {digest} NOT NULL,
		name    {name} NOT NULL,
		emitted {bytes} NOT NULL,
		PRIMARY KEY (id, name)
	){options}`,
	`CREATE TABLE IF NOT EXISTS splitsql_lookup_joins (
		name       {name} NOT NULL PRIMARY KEY,
		version    BIGINT NOT NULL,
		definition {text} NOT NULL,
		row_count  BIGINT NOT NULL,
		token      {name} NOT NULL
	){options}`,
}

// definition is the options that give stored entries their meaning.
type definition struct {
	Table        []string `json:"table"`
	On           []string `json:"on"`
	From         []int    `json:"from"`
	Columns      []string `json:"columns"`
	Left         bool     `json:"left"`
	Materialized bool     `json:"materialized"`
}

func (d definition) check(stored definition) error {
	differs := func(what string, was, is any) error {
		return fmt.Errorf("it was made with %s %v, not %v; restore that, or choose another Options.StateName", what, was, is)
	}
	switch {
	case !slices.Equal(stored.Table, d.Table):
		return differs("Options.Table", strings.Join(stored.Table, "."), strings.Join(d.Table, "."))
	case !slices.Equal(stored.On, d.On):
		return differs("Options.On", stored.On, d.On)
	case !slices.Equal(stored.From, d.From):
		return differs("Options.From", stored.From, d.From)
	case !slices.Equal(stored.Columns, d.Columns):
		return differs("Options.Columns", stored.Columns, d.Columns)
	case stored.Left != d.Left:
		return differs("Options.Left", stored.Left, d.Left)
	case stored.Materialized != d.Materialized:
		return differs("Materialized()", stored.Materialized, d.Materialized)
	}
	return nil
}

func openSQLStore(ctx context.Context, t *table, opts Options, materialized bool) (_ *sqlStore, err error) {
	s := &sqlStore{database: t.database, name: opts.StateName, doubts: map[string]commit{}}
	if opts.State != t.pool {
		if s.database, err = openDatabase(ctx, opts.State, nil, opts.Retries); err != nil {
			return nil, err
		}
	}
	var known bool
	if s.db, known = sqlstore.New(s.pool, s.spec); !known {
		return nil, fmt.Errorf("Options.State is %s; use SQLite, PostgreSQL, MySQL or MariaDB", s.spec.Name)
	}
	wanted := definition{On: t.On, From: opts.From, Columns: t.Columns, Left: opts.Left, Materialized: materialized}
	for _, part := range t.Name {
		wanted.Table = append(wanted.Table, part.Name)
	}
	return s, s.retry(ctx, func() error {
		if err := s.create(ctx); err != nil {
			return err
		}
		if err := s.load(ctx, wanted); !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if err := s.register(ctx, wanted); err != nil {
			return err
		}
		return s.load(ctx, wanted)
	})
}

// create makes the tables if they are missing. Otherwise it needs no right to.
func (s *sqlStore) create(ctx context.Context) error {
	_, err := s.spec.Catalog.Describe(ctx, s.pool, sqltext.Name{{Name: "splitsql_lookup_joins"}})
	if !errors.Is(err, dialect.ErrNoTable) {
		return err
	}
	for _, statement := range schema {
		// On PostgreSQL the loser of a race to create a table fails, and then finds it there.
		if s.db.On(s.pool).Exec(ctx, statement) == nil {
			continue
		}
		if err := s.db.On(s.pool).Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (s *sqlStore) register(ctx context.Context, d definition) error {
	text, err := json.Marshal(d)
	if err != nil {
		return err
	}
	return s.db.On(s.pool).Exec(ctx, `INSERT INTO splitsql_lookup_joins (name, version, definition, row_count, token) VALUES (?, ?, ?, 0, '') `+s.spec.Storage.Keep("name"),
		s.name, formatVersion, string(text))
}

// load reads the version alone first, since a newer format may have other columns.
func (s *sqlStore) load(ctx context.Context, wanted definition) error {
	q, name := s.db.On(s.pool), []any{s.name}
	var version int64
	if err := q.Scan(ctx, `SELECT version FROM splitsql_lookup_joins WHERE name = ?`, name, &version); err != nil {
		return err
	}
	if version > formatVersion {
		return fmt.Errorf("its format has version %d, newer than this program's %d; upgrade splitsql", version, formatVersion)
	}
	var text []byte
	if err := q.Scan(ctx, `SELECT definition, row_count, token FROM splitsql_lookup_joins WHERE name = ?`, name, &text, &s.held, &s.token); err != nil {
		return err
	}
	var stored definition
	if err := json.Unmarshal(text, &stored); err != nil {
		return fmt.Errorf("its definition is damaged: %w", err)
	}
	return wanted.check(stored)
}
