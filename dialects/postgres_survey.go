package dialects

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// postgresSettings change what a statement means, or how its values are spelt.
var postgresSettings = strings.Fields(`search_path row_security TimeZone timezone_abbreviations DateStyle IntervalStyle
	extra_float_digits bytea_output client_encoding standard_conforming_strings array_nulls transform_null_equals
	lc_monetary lc_numeric lc_time default_text_search_config xmlbinary xmloption quote_all_identifiers gin_fuzzy_search_limit`)

// postgresAnySetting stands for a setting whose name is computed. No two connections agree in it.
const postgresAnySetting = "a setting whose name is computed"

var postgresSettingCall = regexp.MustCompile(`(?i)\bcurrent_setting\s*\(\s*(?:'([^']+)'(?:::text)?\s*[,)])?`)

// Settings has to look for names: the server does not list the custom ones that a session has set.
func (postgresCatalog) Settings(ctx context.Context, c dialect.Conn, texts []string) ([]string, error) {
	known := len(texts) > 0
	if !known {
		policies, err := dialect.Records(ctx, c, `SELECT DISTINCT pg_get_expr(polqual, polrelid) AS text FROM pg_catalog.pg_policy WHERE polcmd IN ('r', '*')`)
		if err != nil {
			return nil, err
		}
		for _, policy := range policies {
			texts = append(texts, policy["text"])
		}
	}
	var names []string
	for _, text := range texts {
		if !strings.Contains(strings.ToLower(text), "current_setting") {
			continue // far quicker than the pattern, on a long text
		}
		for _, call := range postgresSettingCall.FindAllStringSubmatch(text, -1) {
			if call[1] != "" {
				names = append(names, call[1])
			} else if known {
				names = append(names, postgresAnySetting)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

const postgresSurvey = `SELECT json_build_object(
  'settings', (SELECT json_object_agg(name, value) FROM (
    SELECT name, CASE name WHEN '` + postgresAnySetting + `' THEN pg_backend_pid()::text ELSE quote_nullable(current_setting(name, true)) END
    FROM json_array_elements_text($1::text::json) name
    UNION ALL VALUES ('role', current_user::text), ('session user', session_user::text), ('database', current_database()::text)) s(name, value)),
  'connections', (SELECT greatest(rolconnlimit, 0) FROM pg_catalog.pg_roles WHERE rolname = session_user AND NOT rolsuper),
  'tables', (SELECT json_agg(json_build_object(
      'id', c.oid::text,
      'temporary', c.relpersistence = 't',
      'partitioned', c.relkind = 'p',
      'definition', CASE c.relkind WHEN 'v' THEN pg_get_viewdef(c.oid) END,
      'columns', (SELECT json_agg(json_build_object(
          'name', attname, 'type', atttypid::text, 'collation', attcollation::text, 'number', attnum) ORDER BY attnum)
        FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped)
    ) ORDER BY t.place)
    FROM json_array_elements_text($2::text::json) WITH ORDINALITY t(name, place)
    LEFT JOIN LATERAL (SELECT oid, relkind, relpersistence FROM pg_catalog.pg_class WHERE oid = to_regclass(t.name) OFFSET 0) c ON true)
)::text`

func (postgresCatalog) Survey(ctx context.Context, c dialect.Conn, q dialect.Question) (survey dialect.Survey, err error) {
	args := []any{jsonList(slices.Concat(postgresSettings, q.Settings)), postgresList(q.Tables)}
	err = scanJSON(ctx, c, dialect.Statement{Text: postgresSurvey, Args: args}, &survey)
	return survey, err
}

// postgresList passes names as JSON, which every driver can bind as it cannot an array.
func postgresList(tables []sqltext.Name) string {
	quoted := make([]string, len(tables))
	for i, name := range tables {
		quoted[i] = postgresGrammar.QuoteName(name)
	}
	return jsonList(quoted)
}

func jsonList(list []string) string {
	text, _ := json.Marshal(list) // strings always have a form
	return string(text)
}

// Replaced needs no more than the oids. They outlast a rewrite, a standby's promotion and pg_upgrade.
func (postgresCatalog) Replaced(_ context.Context, _ dialect.Conn, was, now string) (bool, error) {
	return was != now, nil
}
