package source

import "strings"

// optionKey folds the spellings of one option: ssl-mode, ssl_mode and sslMode.
func optionKey(name string) string {
	return strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))
}

// aboutTLS reports whether leaving out an option might weaken the connection.
func aboutTLS(key string) bool {
	for _, word := range []string{"ssl", "tls", "certificate", "encrypt"} {
		if strings.Contains(key, word) && !strings.Contains(key, ".") && !strings.Contains(key, "encryption") {
			return true
		}
	}
	return false
}

// idleOptions are those of other clients that change neither the rows nor the connection's safety.
// Hosts put them in the URLs that they hand out.
var idleOptions = map[string]bool{
	// libpq. Go keeps TCP connections alive by itself.
	"keepalives": true, "keepalivesidle": true, "keepalivesinterval": true, "keepalivescount": true,
	"fallbackapplicationname": true, "loadbalancehosts": true,
	// Pools, and the tags of hosts.
	"connectionlimit": true, "pooltimeout": true, "pool": true, "poolmaxconns": true, "poolminconns": true,
	"statementcachesize": true, "supa": true, "reconnect": true,
	// JDBC.
	"autoreconnect": true, "useunicode": true, "characterencoding": true, "servertimezone": true, "uselegacydatetimecode": true,
	"allowpublickeyretrieval": true, "zerodatetimebehavior": true, "rewritebatchedstatements": true, "rewritebatchedinserts": true,
	"cacheprepstmts": true, "useserverprepstmts": true, "preparethreshold": true, "tcpkeepalive": true,
}
