package source

import (
	"strings"
	"unicode"

	"github.com/splitsql/splitsql/internal/sqltext"
)

// Statement returns the text of a saved script without what only the database's own editor reads.
func (u *URL) Statement(script string) string {
	return strings.TrimRightFunc(sqltext.WithoutGo(script, u.kind.grammar().Syntax), unicode.IsSpace)
}
