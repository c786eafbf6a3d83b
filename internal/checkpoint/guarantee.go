package checkpoint

// Guarantee says what a resume does with a span that was begun. Its numbers are stored, and are
// those of the root's.
type Guarantee int

// The root documents these.
const (
	AtLeastOnce Guarantee = iota
	ExactlyOnce
	AtMostOnce
)

func (g Guarantee) String() string {
	return ConstantName("Guarantee", int(g), "AtLeastOnce", "ExactlyOnce", "AtMostOnce")
}

// Valid reports whether g is one of the constants.
func (g Guarantee) Valid() bool { return g >= AtLeastOnce && g <= AtMostOnce }

// ResumesUnder reports whether a checkpoint of g holds all that the other guarantee needs.
func (g Guarantee) ResumesUnder(other Guarantee) bool { return g == other || g == ExactlyOnce }

// AllowsRepeats reports whether a resume may deliver a row again.
func (g Guarantee) AllowsRepeats() bool { return g == AtLeastOnce }

// VerifiesOffsets reports whether rows without a unique key are hashed, to be skipped later.
func (g Guarantee) VerifiesOffsets() bool { return g == ExactlyOnce }

// ClaimsAhead reports whether a row counts as handled, and its span is saved as begun, before the
// caller sees it.
func (g Guarantee) ClaimsAhead() bool { return g == AtMostOnce }

// ToResume returns what a new cursor reads of a checkpoint's spans. One that is still Begun is
// read whole, and its first Rows are skipped.
func (g Guarantee) ToResume(spans []Span, unique bool) []Span {
	var remaining []Span
	for _, s := range spans {
		if s.Begun && g == AtMostOnce {
			continue
		}
		if unique || g == AtLeastOnce || s.Rows == 0 {
			s.Begun, s.Tally = false, Tally{}
		}
		remaining = append(remaining, s)
	}
	return remaining
}
