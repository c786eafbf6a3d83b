package lookup

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/sqlstore"
)

// sqlStore keeps entries in SQL tables, with one transaction for each update.
//
// Every transaction leaves a random token in the join's row, so the next can tell who wrote last.
// That exposes a second Join under the same name, and settles a commit whose answer was lost.
type sqlStore struct {
	database
	db   *sqlstore.DB
	name string

	// held and token are as of the last commit known to have succeeded.
	held  int64
	token string
	// doubts has each commit that has failed since, by its token.
	doubts map[string]commit
}

// write sets an entry, or deletes it if that is empty.
type write struct {
	id    rowID
	entry entry
}

const entriesPerStatement = 256

func (s *sqlStore) rows() int64 { return s.held }

func (s *sqlStore) update(ctx context.Context, u update) error {
	var last commit
	err := s.retry(ctx, func() error { return s.transact(ctx, u, &last) })
	undoable := func(c commit) bool { return !c.shared }
	switch {
	case err == nil:
		return nil
	case last.shared:
		return fmt.Errorf("%w (a commit went unconfirmed; call New, and then go on from the checkpoint that is stored)", err)
	case u.along == nil && slices.ContainsFunc(slices.Collect(maps.Values(s.doubts)), undoable):
		return fmt.Errorf("%w (a commit went unconfirmed; if it took effect, the next Apply of this Join undoes it)", err)
	}
	return err
}

// errLanded says that a shared commit took effect, though it seemed to fail.
var errLanded = errors.New("the unconfirmed commit of an earlier ApplyTx took effect; call New, and then go on from the checkpoint that is stored")

// transact is one try of u. last is the latest commit that any of its tries has sent.
func (s *sqlStore) transact(ctx context.Context, u update, last *commit) error {
	var c commit
	atCommit, err := s.db.Transact(ctx, func(tx *sql.Tx) (err error) {
		q := s.db.On(tx)
		if c, err = s.lock(ctx, q); err != nil {
			return err
		}
		if c.shared {
			return errLanded
		}
		if err := s.write(ctx, q, c.undo); err != nil {
			return err
		}
		if c, err = s.stage(ctx, q, u); err != nil || !c.shared {
			return err
		}
		if err := q.ExecAll(ctx, s.spec.Storage.FreeIndexes); err != nil {
			return err
		}
		return u.along(tx)
	})
	if errors.Is(err, errLanded) && c.token == last.token {
		err = nil // it was this update's own
	}
	if atCommit {
		s.doubts[c.token], *last = c, c
	} else if err == nil {
		s.held, s.token = c.held, c.token
		clear(s.doubts)
	}
	return err
}

// commit is what a transaction leaves behind.
type commit struct {
	token string
	held  int64
	// undo takes back its writes to the state.
	undo []write
	// shared is true if it holds the caller's writes too, and so cannot be taken back.
	shared bool
}

// stage writes the edit of u, and a new token.
func (s *sqlStore) stage(ctx context.Context, q sqlstore.Session, u update) (commit, error) {
	before, err := s.read(ctx, q, u.ids)
	if err != nil {
		return commit{}, err
	}
	e, err := u.play(before)
	if err != nil {
		return commit{}, err
	}
	c := commit{token: rand.Text(), held: s.held + e.added, shared: u.along != nil}
	var do []write
	for i, id := range u.ids {
		if e.entries[i] != before[i] {
			do, c.undo = append(do, write{id, e.entries[i]}), append(c.undo, write{id, before[i]})
		}
	}
	if err := s.write(ctx, q, do); err != nil {
		return commit{}, err
	}
	return c, q.Exec(ctx, `UPDATE splitsql_lookup_joins SET row_count = ?, token = ? WHERE name = ?`, c.held, c.token, s.name)
}

// lock takes the join's row. If a commit in doubt took effect it returns that, and else the zero one.
func (s *sqlStore) lock(ctx context.Context, q sqlstore.Session) (commit, error) {
	if err := q.ExecAll(ctx, s.spec.Storage.ForceIndexes); err != nil {
		return commit{}, err
	}
	// The write comes first: SQLite then need not upgrade a read lock, and MySQL takes its snapshot after the wait.
	if err := q.Exec(ctx, `UPDATE splitsql_lookup_joins SET token = token WHERE name = ?`, s.name); err != nil {
		return commit{}, err
	}
	var token string
	err := q.Scan(ctx, `SELECT token FROM splitsql_lookup_joins WHERE name = ?`, []any{s.name}, &token)
	landed, doubted := s.doubts[token]
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return commit{}, fmt.Errorf("%q has been deleted", s.name)
	case err == nil && token != s.token && !doubted:
		return commit{}, fmt.Errorf("another Join has written to %q; give each its own Options.StateName, or call New to take over", s.name)
	}
	return landed, err
}

func (s *sqlStore) read(ctx context.Context, q sqlstore.Session, ids []rowID) ([]entry, error) {
	found := map[string]entry{}
	for some := range slices.Chunk(ids, entriesPerStatement) {
		where, args := s.where(some)
		err := q.Each(ctx, `SELECT id, emitted FROM splitsql_lookup_rows`+where, args, func(rows *sql.Rows) error {
			var id, emitted []byte
			err := rows.Scan(&id, &emitted)
			found[string(id)] = entry(emitted)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	entries := make([]entry, len(ids))
	for i, id := range ids {
		entries[i] = found[string(id[:])]
	}
	return entries, nil
}

func (s *sqlStore) write(ctx context.Context, q sqlstore.Session, writes []write) error {
	var gone []rowID
	var kept []write
	for _, w := range writes {
		if w.entry == "" {
			gone = append(gone, w.id)
		} else {
			kept = append(kept, w)
		}
	}
	for some := range slices.Chunk(gone, entriesPerStatement) {
		where, args := s.where(some)
		if err := q.Exec(ctx, `DELETE FROM splitsql_lookup_rows`+where, args...); err != nil {
			return err
		}
	}
	replace := s.spec.Storage.Replace([]string{"id", "name"}, "emitted")
	for _, some := range split(kept, entriesPerStatement, func(w write) int { return len(w.entry) }) {
		var args []any
		for _, w := range some {
			args = append(args, w.id[:], s.name, []byte(w.entry))
		}
		values := "(?, ?, ?)" + strings.Repeat(", (?, ?, ?)", len(some)-1)
		if err := q.Exec(ctx, `INSERT INTO splitsql_lookup_rows (id, name, emitted) VALUES `+values+` `+replace, args...); err != nil {
			return err
		}
	}
	return nil
}

// where selects ids. It repeats the last up to a power of two, so that few statements get prepared.
func (s *sqlStore) where(ids []rowID) (string, []any) {
	n, args := 1<<bits.Len(uint(len(ids)-1)), []any{s.name}
	for i := range n {
		args = append(args, ids[min(i, len(ids)-1)][:])
	}
	return " WHERE name = ? AND id IN (?" + strings.Repeat(", ?", n-1) + ")", args
}
