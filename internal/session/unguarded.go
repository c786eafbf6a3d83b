package session

// Unguarded reports whether the session is in a transaction that would take a write, and then roll it back.
func (s *Session) Unguarded() bool {
	return s.inSnapshot && !s.group.config.Spec.Snapshots.StopsWrites
}
