package export

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// reservedName matches the manifest, and what Windows takes for a device.
var reservedName = regexp.MustCompile(`(?i)^(manifest\.json|(con|prn|aux|nul|com\d|lpt\d)( *\..*)?)$`)

// folderNames gives each table a folder that lies inside the output, and that no file system takes for
// another's. A plain name stays as it is. The result does not depend on the order of the tables.
func folderNames(tables []Table) []string {
	const longest = 200
	names, keys, uses := make([]string, len(tables)), make([]string, len(tables)), map[string]int{}
	for i, t := range tables {
		names[i] = escapeName(t.Name)
		keys[i] = norm.NFC.String(cases.Fold().String(norm.NFD.String(names[i])))
		uses[keys[i]]++
	}
	for i, name := range names {
		if name == "" || len(name) > longest || uses[keys[i]] > 1 || reservedName.MatchString(keys[i]) {
			// Windows would still see a device in what comes before a dot.
			stem := strings.ReplaceAll(strings.ToValidUTF8(name[:min(len(name), longest)], ""), ".", "_")
			names[i] = stem + "~" + digest(tables[i].ID)[:12]
		}
	}
	return names
}

// escapeName percent-encodes all but letters, digits and a few signs that are harmless in a path.
func escapeName(name string) string {
	var b strings.Builder
	for i := 0; i < len(name); {
		r, size := utf8.DecodeRuneInString(name[i:])
		inside := i > 0 && i+size < len(name)
		if unicode.In(r, unicode.L, unicode.N, unicode.M) || strings.ContainsRune("_-$", r) || inside && (r == '.' || r == ' ') {
			b.WriteRune(r)
		} else {
			for _, c := range []byte(name[i : i+size]) {
				fmt.Fprintf(&b, "%%%02X", c)
			}
		}
		i += size
	}
	return b.String()
}
