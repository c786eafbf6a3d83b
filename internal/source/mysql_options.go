package source

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"
)

func mysqlConfig(u *URL) (*mysql.Config, error) {
	// dburl adds options of its own, such as sql_mode=ansi, which would change what a query means.
	dsn := u.dsn
	if start := strings.LastIndex(dsn, ")/"); start >= 0 {
		path, _, _ := strings.Cut(dsn[start:], "?")
		dsn = dsn[:start] + path
	}
	var asked mysqlTLS
	given, forDriver := u.parsed.Query(), url.Values{}
	for name, values := range given {
		switch key := optionKey(name); {
		case idleOptions[key], name == "user", name == "password", name == "strict":
		case name != "tls" && aboutTLS(key):
			for _, value := range values {
				if err := asked.add(key, value); err != nil {
					return nil, badOptions(fmt.Errorf("%s=%s %w", name, value, err))
				}
			}
		default:
			forDriver[name] = values
		}
	}
	// The driver splits a list of character sets before it decodes it.
	config, err := mysql.ParseDSN(dsn + "?" + strings.ReplaceAll(forDriver.Encode(), "%2C", ","))
	if err == nil {
		err = asked.apply(config)
	}
	if err != nil {
		return nil, badOptions(err)
	}
	config.User = cmp.Or(config.User, given.Get("user"))
	config.Passwd = cmp.Or(config.Passwd, given.Get("password"), os.Getenv("MYSQL_PWD"))
	config.Timeout = cmp.Or(config.Timeout, connectTimeout)
	if config.Params == nil {
		config.Params = map[string]string{}
	}
	config.Logger = &mysql.NopLogger{} // it would print errors that are returned as well
	return config, nil
}

// tlsLevel orders the values of the mysql client's --ssl-mode.
type tlsLevel int

const (
	tlsDisabled tlsLevel = iota
	tlsPreferred
	tlsRequired
	tlsVerifyCA
	tlsVerifyIdentity
)

// tlsLevels holds what the options of other clients ask for, by the optionKey of name and value.
// Where clients differ on one, it has the strictest meaning.
var tlsLevels = map[string]map[string]tlsLevel{
	"sslmode": {
		"disabled": tlsDisabled, "disable": tlsDisabled, "preferred": tlsPreferred, "prefer": tlsPreferred,
		"required": tlsRequired, "require": tlsRequired, "trust": tlsRequired,
		"verifyca": tlsVerifyCA, "verifyidentity": tlsVerifyIdentity, "verifyfull": tlsVerifyIdentity,
	},
	"usessl":                  onOrOff(tlsRequired),
	"requiressl":              onOrOff(tlsRequired),
	"verifyservercertificate": onOrOff(tlsVerifyCA),
	"sslverifycert":           onOrOff(tlsVerifyCA),
	"sslverifyidentity":       onOrOff(tlsVerifyIdentity),
	"sslverifyservercert":     onOrOff(tlsVerifyIdentity),
	"sslaccept":               {"strict": tlsVerifyIdentity, "acceptinvalidcerts": tlsRequired},
	"ssl": {
		"true": tlsVerifyIdentity, "1": tlsVerifyIdentity, "false": tlsDisabled, "0": tlsDisabled,
		`{"rejectunauthorized":true}`: tlsVerifyIdentity, `{"rejectunauthorized":false}`: tlsRequired,
	},
}

func onOrOff(on tlsLevel) map[string]tlsLevel {
	return map[string]tlsLevel{"true": on, "1": on, "false": tlsDisabled, "0": tlsDisabled}
}

// mysqlTLS is the most that any option of a URL asks for.
type mysqlTLS struct {
	level         tlsLevel
	ca, cert, key string // files
}

func (t *mysqlTLS) add(key, value string) error {
	level, known := tlsLevels[key][optionKey(value)]
	switch {
	case known:
	case key == "sslca" || key == "sslrootcert":
		t.ca, level = value, tlsVerifyCA
	case key == "sslcert":
		t.cert, level = value, tlsRequired
	case key == "sslkey":
		t.key, level = value, tlsRequired
	default:
		return errors.New("is not known; write ssl-mode=REQUIRED to encrypt, or ssl-mode=VERIFY_IDENTITY&ssl-ca=FILE to check the server too")
	}
	t.level = max(t.level, level)
	return nil
}

// apply raises config, which has the driver's own option tls, to what was asked for.
func (t *mysqlTLS) apply(config *mysql.Config) error {
	if t.level == tlsDisabled || t.level == tlsPreferred && config.TLS != nil {
		return nil
	}
	if config.TLS != nil && !config.TLS.InsecureSkipVerify {
		t.level = tlsVerifyIdentity
	}
	host, _, _ := net.SplitHostPort(config.Addr)
	c := &tls.Config{ServerName: host, InsecureSkipVerify: t.level < tlsVerifyIdentity}
	if t.ca != "" {
		text, err := os.ReadFile(t.ca)
		if err != nil {
			return fmt.Errorf("ssl-ca: %w", err)
		}
		if c.RootCAs = x509.NewCertPool(); !c.RootCAs.AppendCertsFromPEM(text) {
			return fmt.Errorf("ssl-ca: %s holds no certificate in PEM", t.ca)
		}
	}
	if t.cert != "" || t.key != "" {
		pair, err := tls.LoadX509KeyPair(t.cert, t.key)
		if err != nil {
			return fmt.Errorf("ssl-cert and ssl-key: %w", err)
		}
		c.Certificates = []tls.Certificate{pair}
	}
	if t.level == tlsVerifyCA { // crypto/tls checks the chain only together with the name
		c.VerifyConnection = func(state tls.ConnectionState) error {
			chain := x509.VerifyOptions{Roots: c.RootCAs, Intermediates: x509.NewCertPool()}
			for _, cert := range state.PeerCertificates[1:] {
				chain.Intermediates.AddCert(cert)
			}
			_, err := state.PeerCertificates[0].Verify(chain)
			return err
		}
	}
	config.TLS, config.AllowFallbackToPlaintext = c, t.level == tlsPreferred
	return nil
}
