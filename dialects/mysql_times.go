package dialects

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/splitsql/splitsql/internal/dialect"
)

var mysqlDatePattern = regexp.MustCompile(`^((\d{4})-(\d\d)-\d\d)(?: \d\d:\d\d:\d\d(?:\.\d+)?)?$`)

// compareDate compares a DATE or DATETIME. A table can hold 0000-00-00 or 2024-02-31, yet as a bound
// MySQL would reject or alter them, depending on sql_mode. Such a date is compared as a number,
// between two real dates that let an index seek. The zero date goes as a bare 0 if bareZero, which MySQL
// rejects when it pushes the condition into the arms of a UNION.
func compareDate(bareZero bool) func(column, op string, v any) dialect.SQL {
	return func(column, op string, v any) dialect.SQL { return dateCondition(column, op, v, bareZero) }
}

func dateCondition(column, op string, v any, bareZero bool) dialect.SQL {
	text, _ := v.(string)
	m := mysqlDatePattern.FindStringSubmatch(text)
	if m == nil {
		return dialect.Compare(column, op, dialect.Bind(v))
	}
	if day, err := time.Parse(time.DateOnly, m[1]); err == nil && day.Year() > 0 {
		return dialect.Compare(column, op, dialect.Bind(v))
	}
	number := strings.NewReplacer("-", "", " ", "", ":", "").Replace(text)
	if bareZero && strings.Trim(number, "0.") == "" {
		return dialect.Compare(column, op, dialect.Text("0"))
	}
	year, _ := strconv.Atoi(m[2])
	month, _ := strconv.Atoi(m[3])
	var low, high dialect.SQL
	if before := time.Date(year, time.Month(max(month, 1)), 0, 0, 0, 0, 0, time.UTC); before.Year() > 0 {
		low = dialect.Bind(before.Format(time.DateOnly))
	}
	if after := time.Date(max(year, 1), time.Month(month+1), 1, 0, 0, 0, 0, time.UTC); after.Year() <= 9999 {
		high = dialect.Bind(after.Format(time.DateOnly))
	}
	exact := dialect.Compare(column+" + 0", op, dialect.Format("CAST(%s AS DECIMAL(20,6))", dialect.Bind(number)))
	return guarded(column, op, exact, low, high)
}

// guarded adds to a comparison that no index can seek the wider limits that one can. A limit may be nil.
func guarded(column, op string, exact, low, high dialect.SQL) dialect.SQL {
	if op[0] != '<' && low != nil {
		exact = dialect.And(dialect.Compare(column, ">=", low), exact)
	}
	if op[0] != '>' && high != nil {
		exact = dialect.And(dialect.Compare(column, "<=", high), exact)
	}
	return exact
}

// epochOf gives 0 for the zero timestamp, which is NULL to some servers.
func epochOf(column string) string {
	return "COALESCE(UNIX_TIMESTAMP(" + column + "), IF(" + column + " IS NULL, NULL, 0))"
}

func selectTimestamp(column string) string {
	return "CAST(CAST(" + epochOf(column) + " AS DECIMAL(20,6)) AS BINARY)"
}

// compareTimestamp compares seconds since 1970, because local time repeats an hour when clocks go
// back. No index can seek that, so a guard on the column stands beside it. The guard is wider by
// the shift of the session's zone in the hours round the bound, which is nearly always none.
func compareTimestamp(column, op string, v any) dialect.SQL {
	const day, lastSafe = 86400, math.MaxInt32 - 86400
	epoch := dialect.Format("CAST(%s AS DECIMAL(20,6))", dialect.Bind(v))
	shift := dialect.Format("ABS(TIMESTAMPDIFF(SECOND, FROM_UNIXTIME(%s - 10800), FROM_UNIXTIME(%s + 10800)) - 21600)", epoch, epoch)
	low, high := dialect.Format("FROM_UNIXTIME(%s - %s)", epoch, shift), dialect.Format("FROM_UNIXTIME(%s + %s)", epoch, shift)

	// FROM_UNIXTIME is NULL beyond the ends of the type.
	text, _ := v.(string)
	switch seconds, _ := strconv.ParseFloat(text, 64); {
	case seconds < day:
		low, high = nil, dialect.Text(fmt.Sprintf("FROM_UNIXTIME(%d)", 2*day))
	case seconds > lastSafe:
		low, high = dialect.Text(fmt.Sprintf("FROM_UNIXTIME(%d)", lastSafe-day)), nil
	}
	return guarded(column, op, dialect.Compare(epochOf(column), op, epoch), low, high)
}
