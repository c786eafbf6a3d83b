package dialect

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/splitsql/splitsql/internal/sqltext"
)

// Grammar is how a database spells statements.
type Grammar struct {
	Syntax sqltext.Syntax
	Rules
	// Quotes are the two marks round a name.
	Quotes [2]string
	// Numbered is the mark before a parameter's number, or empty for a bare "?".
	Numbered string
	// MaxParams is the most parameters in a statement.
	MaxParams int
	// Limit follows an ORDER BY, and keeps count rows after the first skip.
	Limit func(count, skip SQL) SQL
	// NoRows follows a query and empties it without running it. If it is empty, a false filter does that.
	NoRows string

	// NullsLast is true if NULL sorts after every value.
	NullsLast bool
	// Heap is true if an index does not end with the primary key, which is then in no order within it.
	Heap bool
	// SeeksOr is true if an index can seek each arm of an OR, in order. Otherwise every arm of a
	// key range takes a query of its own.
	SeeksOr bool
	// TextProtocol is true if a query without arguments is answered in text. SpelledByProtocol then
	// reports whether that may spell a column unlike the binary protocol, given the driver's name for
	// its type, and the declared one if it is a table's own column.
	TextProtocol      bool
	SpelledByProtocol func(databaseType, declared string) bool
}

// Quote returns name as an identifier.
func (g *Grammar) Quote(name string) string {
	return g.Quotes[0] + strings.ReplaceAll(name, g.Quotes[1], g.Quotes[1]+g.Quotes[1]) + g.Quotes[1]
}

// QuoteName returns a dotted name with each part quoted.
func (g *Grammar) QuoteName(name sqltext.Name) string {
	parts := make([]string, len(name))
	for i, part := range name {
		parts[i] = g.Quote(part.Name)
	}
	return strings.Join(parts, ".")
}

// Collated returns an expression under a collation, which may be empty.
func (g *Grammar) Collated(expression, collation string) string {
	if collation == "" {
		return expression
	}
	return expression + " COLLATE " + g.Quote(collation)
}

// Placeholder returns parameter number n, counted from 1.
func (g *Grammar) Placeholder(n int) string {
	if g.Numbered == "" {
		return "?"
	}
	return g.Numbered + strconv.Itoa(n)
}

// Find returns the place in names of the one that name means, or -1 if there is not just one.
func (g *Grammar) Find(names []string, name string) int {
	same := func(other string) bool { return other == name }
	if !slices.ContainsFunc(names, same) {
		same = func(other string) bool { return g.SameName(other, name) }
	}
	i := slices.IndexFunc(names, same)
	if i >= 0 && slices.ContainsFunc(names[i+1:], same) {
		return -1
	}
	return i
}

// Statement is SQL that is ready to send.
type Statement struct {
	Text string
	Args []any
}

// Render numbers the parameters of s.
func (g *Grammar) Render(s SQL) Statement {
	var text strings.Builder
	var args []any
	numbers := map[int]int{}
	for _, p := range s {
		if !p.bound {
			text.WriteString(p.text)
			continue
		}
		// PostgreSQL infers one type for a parameter, and matches "$1" in GROUP BY by number.
		n, seen := numbers[p.shared]
		if !seen || p.shared == 0 || g.Numbered == "" {
			args = append(args, bindable(p.value))
			n = len(args)
			numbers[p.shared] = n
		}
		text.WriteString(g.Placeholder(n))
	}
	return Statement{Text: text.String(), Args: args}
}

// Inlines reports whether RenderInline can write all the parameters of s.
func (s SQL) Inlines() bool {
	return !slices.ContainsFunc(s, func(p part) bool {
		switch p.value.(type) {
		case int64, uint64, float64, string:
			return false
		}
		return p.bound
	})
}

// RenderInline is Render for a statement that must stay on the text protocol. Its parameters
// must be key values. They become numbers, or strings that no SQL mode can read in two ways.
func (g *Grammar) RenderInline(s SQL) Statement {
	var text strings.Builder
	for _, p := range s {
		if p.bound {
			text.WriteString(literal(p.value))
		} else {
			text.WriteString(p.text)
		}
	}
	return Statement{Text: text.String()}
}

func bindable(v any) any {
	if b, ok := v.(Blob); ok {
		return append([]byte{}, b...)
	}
	return v
}

func literal(v any) string {
	switch v := v.(type) {
	case int64, uint64:
		return fmt.Sprint(v)
	case float64:
		return strconv.FormatFloat(v, 'e', -1, 64)
	}
	s := fmt.Sprint(v)
	if strings.Trim(s, "0123456789abcdefABCDEF :.-") == "" {
		return "'" + s + "'"
	}
	return "X'" + hex.EncodeToString([]byte(s)) + "'"
}
