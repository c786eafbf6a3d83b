package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxSQLFile = 16 << 20

// ReadSQL reads a statement as editors save it, in UTF-8 or UTF-16. It refuses other encodings, since
// a wrong guess would change a literal and so the rows. For the same reason line ends stay as they
// are, as do comments and a final semicolon.
func ReadSQL(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxSQLFile+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxSQLFile {
		return "", errors.New("it is larger than 16 MiB, which is too much for a statement")
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(unmarked(data).NewDecoder()), data); err != nil {
		return "", err
	}
	text := string(data)
	if !strings.Contains(text, "\n") { // its lines end in CR, which ends no comment in MySQL or SQLite
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	// Some DOS tools end a file with Ctrl-Z.
	text = strings.TrimRight(strings.TrimLeft(text, "\uFEFF"), "\x1a \t\r\n")
	for n, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", fmt.Errorf("line %d is not UTF-8 or UTF-16 text; save the file as UTF-8", n+1)
		}
	}
	switch {
	case strings.HasSuffix(text, "\uFFFD"):
		return "", errors.New("it ends in half a character; save the file as UTF-8")
	case strings.TrimSpace(text) == "":
		return "", errors.New("it holds no statement")
	}
	return text, nil
}

// unmarked returns the encoding of a file without a byte-order mark. SQL starts with ASCII, which in
// UTF-16 has a zero byte.
func unmarked(data []byte) encoding.Encoding {
	switch bytes.IndexByte(data, 0) {
	case 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case 1:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	}
	return encoding.Nop
}
