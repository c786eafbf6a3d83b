package session

import "context"

// Confirm follows the last chunk. last is the anchor's session, or nil.
func (g *Group) Confirm(context.Context, *Session) error { return nil }

// Borrows reports whether the group shares its connections with other scans, so that not even the
// anchor may keep one while it waits.
func (g *Group) Borrows() bool { return false }
