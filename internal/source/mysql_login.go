package source

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-sql-driver/mysql"
	"gopkg.in/ini.v1"
)

// borrowLogin gives config the password of ~/.my.cnf, and its user if config has none. It reports
// whether there was a password. A file that cannot be read has none, as for the mysql client.
func borrowLogin(config *mysql.Config) bool {
	home, err := os.UserHomeDir()
	if err != nil {
		return false
	}
	file, err := ini.LoadSources(ini.LoadOptions{
		Insensitive: true, SkipUnrecognizableLines: true, KeyValueDelimiters: "=",
		IgnoreInlineComment: true, IgnoreContinuation: true, PreserveSurroundedQuote: true,
	}, filepath.Join(home, ".my.cnf"))
	if err != nil {
		return false
	}
	option := func(name string) (value string) {
		for _, section := range file.Sections() {
			if group := section.Name(); (group == "client" || group == "mysql" || group == "client-mariadb") && section.HasKey(name) {
				value = optionValue(section.Key(name).Value())
			}
		}
		return value
	}
	config.User, config.Passwd = cmp.Or(config.User, option("user")), option("password")
	return config.Passwd != ""
}

var optionEscapes = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`, `\s`, " ", `\t`, "\t", `\n`, "\n", `\r`, "\r", `\b`, "\b")

// optionValue applies MySQL's own rules: a # outside quotes starts a comment, and a backslash escapes.
func optionValue(text string) string {
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quote != 0:
			i++
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && c == '#':
			text = strings.TrimSpace(text[:i])
		}
	}
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		text = text[1:last]
	}
	return optionEscapes.Replace(text)
}
