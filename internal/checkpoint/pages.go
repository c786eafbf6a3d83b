package checkpoint

import "github.com/splitsql/splitsql/internal/fingerprint"

// Pages is a table's layout in the snapshot in which the finished pages were read.
type Pages struct {
	Count    int64            `json:"count"`
	Identity fingerprint.Hash `json:"identity"`
	Horizon  uint64           `json:"horizon"`
}

// PageRange returns the span of the pages (after, through]. Its bounds are tuples of one page number.
func PageRange(after, through int64, since uint64) Span {
	return Span{After: Tuple{after}, Through: Tuple{through}, Since: since}
}

// Pages is the inverse of PageRange.
func (s *Span) Pages() (after, through int64) {
	after, _ = s.After[0].(int64)
	through, _ = s.Through[0].(int64)
	return after, through
}

// ToResume adds to the remaining ranges the places that their rows may have moved to in a table
// that now has so many pages: the finished pages, for rows written since the old snapshot, and any
// new pages.
func (p *Pages) ToResume(remaining []Span, pages int64) []Span {
	var spans []Span
	reached := int64(-1)
	add := func(through int64, since uint64) {
		if through <= reached {
			return
		}
		if n := len(spans) - 1; n >= 0 && (spans[n].Since == 0) == (since == 0) {
			spans[n].Through, spans[n].Since = Tuple{through}, min(spans[n].Since, since)
		} else {
			spans = append(spans, PageRange(reached, through, since))
		}
		reached = through
	}
	for _, s := range remaining {
		after, through := s.Pages()
		add(after, p.Horizon)
		add(through, s.Since)
	}
	add(p.Count-1, p.Horizon)
	add(pages-1, 0)
	return spans
}
