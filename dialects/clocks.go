package dialects

import "github.com/splitsql/splitsql/internal/sqltext"

// Each of these is a Rules.Clock.

// postgresClock reads through JSON, whose times are in ISO 8601 under any DateStyle. The moment is
// taken in a transaction, where the statement's own start is later than the plain query's would be.
func postgresClock(name, text string) (read, literal string) {
	types := map[string]string{
		"now": "timestamptz", "current_timestamp": "timestamptz", "transaction_timestamp": "timestamptz", "statement_timestamp": "timestamptz",
		"localtimestamp": "timestamp", "current_date": "date", "current_time": "timetz", "localtime": "time",
	}
	if types[name] == "" {
		return "", ""
	} else if name == "statement_timestamp" {
		text = "now()"
	}
	return "to_json(" + text + ") #>> '{}'", "('%s'::" + types[name] + ")"
}

func mysqlClock(name, text string) (read, literal string) {
	const timestamp, date, time = "(TIMESTAMP '%s')", "(DATE '%s')", "(TIME '%s')"
	literal = map[string]string{
		"now": timestamp, "current_timestamp": timestamp, "localtime": timestamp, "localtimestamp": timestamp, "utc_timestamp": timestamp,
		"curdate": date, "current_date": date, "utc_date": date, "curtime": time, "current_time": time, "utc_time": time,
		"unix_timestamp": "CAST('%s' AS SIGNED)",
	}[name]
	if literal == "" {
		return "", ""
	}
	return "CAST(CAST(" + text + " AS CHAR) AS BINARY)", literal
}

// sqliteClock marks a time as UTC, as 'now' is, so that the modifier 'utc' leaves it alone.
func sqliteClock(name, text string) (read, literal string) {
	literal = map[string]string{sqltext.ClockWord: "'%sZ'", sqltext.ClockOnlyTime: "'%sZ')", sqltext.ClockLastTime: ", '%sZ')"}[name]
	if literal != "" {
		return "strftime('%Y-%m-%d %H:%M:%f', 'now')", literal
	} else if name == "current_date" || name == "current_time" || name == "current_timestamp" {
		return text, "('%s')"
	}
	return "", ""
}

func sqlServerClock(name, text string) (read, literal string) {
	target := map[string]string{
		"getdate": "datetime", "getutcdate": "datetime", "current_timestamp": "datetime", "current_date": "date",
		"sysdatetime": "datetime2(7)", "sysutcdatetime": "datetime2(7)", "sysdatetimeoffset": "datetimeoffset(7)",
	}[name]
	if target == "" {
		return "", ""
	}
	return "CONVERT(varchar(48), " + text + ", 126)", "CONVERT(" + target + ", '%s', 126)"
}
