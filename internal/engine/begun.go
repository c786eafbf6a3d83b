package engine

// HasFirstRow reports whether the first rows of the work that remains have been read, and wait to be taken.
func (e *Engine) HasFirstRow() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.ledger.chunks) > 0 && len(e.ledger.chunks[0].batches) > 0
}
