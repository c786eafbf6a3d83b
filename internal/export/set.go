package export

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/tabular"
)

// Set is a folder Target that gets several tables, each in a folder of its own, and a manifest.
// Every table has its own state, so that a save costs the same however many there are.
type Set struct {
	target *Target
	job    *Job // nil if nothing is saved
	// Written is true if an earlier run wrote every table, so that only Publish is left to do.
	Written bool
}

// Table is a table that a Set is to hold.
type Table struct {
	// Name is for people, and ID is any text that no other table has.
	Name, ID string
}

// Member is the place of one table in a Set. Different members may be used at once.
type Member struct {
	// State is what has been written of the table.
	State State

	name, folder string
	staging      *Target
	job          *Job
}

// OpenSet continues the saved state of job, if there is any. With a nil job it starts afresh, and
// nothing will be saved. Another job's state is an ErrStateMismatch.
func (t *Target) OpenSet(job *Job) (*Set, error) {
	s := &Set{target: t, job: job}
	if job != nil && t.Resumable() {
		was, err := t.read(job)
		s.Written = was.Publishing
		return s, err
	}
	return s, t.Reset()
}

// Members makes room for the tables, in their order.
func (s *Set) Members(tables []Table) ([]*Member, error) {
	t, members := s.target, make([]*Member, len(tables))
	for i, folder := range folderNames(tables) {
		if info, err := os.Stat(filepath.Join(t.path, folder)); err == nil && !info.IsDir() {
			return nil, fmt.Errorf("cannot write the table %s: %s is a file, not a folder", tables[i].Name, filepath.Join(t.path, folder))
		}
		staging := &Target{folder: true, state: t.in(tablesName, folder+".json"), parts: filepath.Join(t.parts, folder)}
		members[i] = &Member{name: tables[i].Name, folder: folder, staging: staging}
	}
	return members, errors.Join(os.MkdirAll(t.in(tablesName), folderMode), os.MkdirAll(t.parts, folderMode))
}

// Begin is called once the tables are known to be readable. From then on the set can be resumed.
func (s *Set) Begin() error {
	if s.job == nil {
		return nil
	}
	return s.target.store(saved{Job: *s.job, Several: true})
}

// Load sets State to what was saved for job, and has Write save its progress. See [Target.Load].
func (m *Member) Load(job *Job) (err error) {
	m.job = job
	if m.State, err = m.staging.Load(job); m.State.Checkpoint.Done() && len(m.State.Parts) == 0 {
		m.State = State{} // an empty table has yet to get its file
	}
	return err
}

// Write drains cur, which continues from State, and closes it.
func (m *Member) Write(ctx context.Context, cur *splitsql.Cursor, opts Options) (err error) {
	if m.State.Columns == nil {
		if err := errors.Join(os.RemoveAll(m.staging.state), os.RemoveAll(m.staging.parts)); err != nil {
			_ = cur.Close()
			return err
		}
	}
	m.State, err = m.staging.drain(ctx, cur, m.job, m.State, opts)
	return err
}

// Complete records that these members, all written, are the whole export.
func (s *Set) Complete(members []*Member, snapshot bool) error {
	manifest, wanted := Manifest{Version: manifestVersion, Snapshot: snapshot}, map[string]bool{}
	for _, m := range members {
		table := ManifestTable{Name: m.name, Rows: m.State.Rows(), Columns: m.State.Columns}
		for _, part := range m.State.Parts {
			part.Name = path.Join(m.folder, part.Name)
			table.Files = append(table.Files, part)
		}
		manifest.Tables, wanted[m.folder] = append(manifest.Tables, table), true
	}
	t := s.target
	staged, err := os.ReadDir(t.parts)
	if err != nil {
		return err
	}
	for _, entry := range staged {
		if wanted[entry.Name()] {
			continue
		}
		// An earlier run began a table that has since been dropped.
		if err := errors.Join(os.RemoveAll(t.in(tablesName, entry.Name()+".json")), os.RemoveAll(filepath.Join(t.parts, entry.Name()))); err != nil {
			return err
		}
	}
	if err := manifest.write(filepath.Join(t.parts, manifestName)); err != nil || s.job == nil {
		return err
	}
	return t.store(saved{Job: *s.job, Several: true, Publishing: true})
}

// Publish moves a complete export to the output, and discards the state. It can be repeated after a crash.
func (s *Set) Publish(encoding tabular.Encoding) (Manifest, error) {
	t := s.target
	manifest, err := readManifest(filepath.Join(t.parts, manifestName))
	switch {
	case errors.Is(err, fs.ErrNotExist): // an earlier run has moved it, and that is the last step
		manifest, err = readManifest(filepath.Join(t.path, manifestName))
	case err == nil && !exists(t.path):
		err = errors.Join(rename(t.parts, t.path), syncFolder(filepath.Dir(t.path)))
		return manifest, s.end(err)
	case err == nil:
		return manifest, s.end(s.merge(manifest, encoding.Extension()))
	}
	if err != nil {
		return manifest, fmt.Errorf("%w: its manifest cannot be read: %w", ErrStateMismatch, err)
	}
	return manifest, s.end(nil)
}

func (s *Set) end(err error) error {
	if err != nil {
		return err
	}
	return s.target.Reset()
}

// merge publishes into a folder that exists. That has no manifest while it holds parts of two exports.
func (s *Set) merge(manifest Manifest, extension string) error {
	t := s.target
	if err := os.Remove(filepath.Join(t.path, manifestName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := syncFolder(t.path); err != nil {
		return err
	}
	for _, table := range manifest.Tables {
		var folder string
		var parts []Part
		for _, part := range table.Files {
			folder, part.Name = path.Dir(part.Name), path.Base(part.Name)
			parts = append(parts, part)
		}
		if !plainName(folder) {
			return fmt.Errorf("%w: its manifest is damaged", ErrStateMismatch)
		}
		one := Target{path: filepath.Join(t.path, folder), parts: filepath.Join(t.parts, folder)}
		if err := one.publishFolder(parts, extension); err != nil {
			return err
		}
	}
	if err := syncFolder(t.path); err != nil {
		return err
	}
	return errors.Join(rename(filepath.Join(t.parts, manifestName), filepath.Join(t.path, manifestName)), syncFolder(t.path))
}
