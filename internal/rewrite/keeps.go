package rewrite

// KeepsType reports whether a column of the result has the same type in a chunk as in the plain
// query, whatever plans the database chooses for them.
func (q *Query) KeepsType(i int) bool {
	if q.grammar.Buffering == nil && !q.grammar.Untyped {
		return true
	}
	return i < len(q.outputs) && q.storedOutput(i) && len(q.Sources) == 1 && !q.Distinct && q.Grouping.Empty() && !q.Compound
}
