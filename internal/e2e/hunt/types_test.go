package hunt

import (
	"strings"

	"github.com/splitsql/splitsql/internal/testdb"
)

// class is what a query may do with a value.
type class int

const (
	number class = iota // it can be added up exactly, in any order
	text
	date
	other // it is only grouped, counted, sorted and compared
)

type columnType struct {
	declared string
	class    class
	// values are literals, with | between them. Two that a database takes for equal must respell alike.
	values string
}

func (c *columnType) literal(d *dice) string { return pick(d, strings.Split(c.values, "|")...) }

var (
	// small is the type of id and k, and of what is computed from them. It never overflows.
	small = &columnType{"int", number, "3|0|1|2|6|9|21"}
	wide  = &columnType{"int", number, "0|1|2|3|-7|2147483647|-2147483648"}
)

const (
	words   = "'a'|'A'|'a '|'b'|'B'|''|'c'|'ä'"
	days    = "'2026-01-01'|'2026-01-02'|'2024-02-29'|'9999-12-31'|'1000-01-01'"
	moments = "'2026-01-01 00:00:00'|'2026-01-01 10:00:00.120'|'2026-03-29 02:30:00.999'|'2999-01-01 00:00:00'"
	bigints = "1|-1|4|9223372036854775807|-9223372036854775807"
	doubles = "0.1|-1.2345678901234567e-100|1.7976931348623157e308|5e-324|0.30000000000000004"
	uuids   = "'00000002-0000-1000-8000-000000000001'|'00000001-0000-1000-8000-000000000002'|'00000000-0000-0000-0000-000000000000'|'ffffffff-ffff-4fff-bfff-ffffffffffff'"
)

// typesOf lists a database's column types. The first of each class but other compares with the rest of it.
func typesOf(kind testdb.Kind) []*columnType {
	switch kind {
	case testdb.Postgres:
		return postgresTypes
	case testdb.MySQL:
		return append(mysqlTypes[:len(mysqlTypes):len(mysqlTypes)],
			&columnType{"varchar(8) COLLATE utf8mb4_0900_ai_ci", text, words},
			&columnType{"char(4) COLLATE utf8mb4_0900_as_cs", text, words})
	case testdb.MariaDB:
		return append(mysqlTypes[:len(mysqlTypes):len(mysqlTypes)],
			&columnType{"uuid", other, uuids},
			&columnType{"inet6", other, "'::ffff:10.0.0.1'|'::'|'::1'|'ffff::'"})
	case testdb.SQLite:
		return sqliteTypes
	default:
		return sqlServerTypes
	}
}

var postgresTypes = []*columnType{
	wide,
	{"text", text, words + "|'it''s'|'😀'"},
	{"date", date, days + "|'infinity'|'0001-12-31 BC'"},
	{"smallint", number, "0|1|2|-32768|32767"},
	{"bigint", number, bigints},
	{"numeric(15,2)", number, "0|1|1.10|2.25|-4.50|9999999999999.99"},
	{"numeric", other, "1.0|1.00|'NaN'|1e-30|-1e30|2"},
	{"real", other, "'1.1'|'NaN'|'Infinity'|0|'-0'|'1.1000001'"},
	{"double precision", other, doubles + "|'NaN'|'-Infinity'"},
	{"text COLLATE blind", text, words},
	{`varchar(10) COLLATE "und-x-icu"`, text, words},
	{"char(4)", text, words},
	{"citext", text, words},
	{"timestamp", date, moments + "|'-infinity'"},
	{"timestamptz", date, "'2024-10-27 00:30:00+00'|'2024-10-27 01:30:00+00'|'2026-01-01 00:00:00+00'|'infinity'|'1800-01-01 00:00:00+00'"},
	{"boolean", other, "false|true"},
	{"bytea", other, `'\x01'|''|'\x00'|'\x0000'|'\x5c27'|'\xff'`},
	{"uuid", other, uuids},
	{"mood", other, "'ok'|'sad'|''|'glad'"},
	{"positive", number, "1|2|3|2147483647"},
	{"oid", other, "1|0|2147483648|4294967295"},
	{"time", other, "'12:00'|'00:00'|'24:00'|'23:59:59.999999'"},
	{"timetz", other, "'12:00+00'|'13:00+01'|'00:00+15:59'"},
	{"interval", other, "'1 month'|'29 days'|'-1 day +1 second'|'-0.000001 seconds'"},
	{"inet", other, "'10.0.0.1'|'10.0.0.1/8'|'::ffff:10.0.0.1'|'::'"},
	{"cidr", other, "'10.0.0.0/8'|'10.0.0.0/32'|'::/0'"},
	{"macaddr", other, "'08:00:2b:01:02:03'|'00:00:00:00:00:00'|'ff:ff:ff:ff:ff:ff'"},
	{"varbit", other, "B'1'|B''|B'0'|B'00'"},
	{"pg_lsn", other, "'16/374D848'|'0/0'|'FFFFFFFF/FFFFFFFF'"},
	{"int[]", other, "'{1}'|'{}'|'{1,2}'|'{NULL}'"},
	{"jsonb", other, `'1'|'"c"'|'[1]'|'null'`},
}

var mysqlTypes = []*columnType{
	wide,
	{"varchar(20) COLLATE utf8mb4_bin", text, `'a'|'A'|'b'|'it''s'|'"q"'|'😀'|'é'|_utf8mb4 X'5c'|_utf8mb4 X'610062'|_utf8mb4 X'0a'|'<&>'|'1e3'|'true'`},
	{"date", date, days},
	{"bigint unsigned", number, "0|1|5|18446744073709551615|9223372036854775808"},
	{"bigint", number, bigints + "|-9223372036854775808"},
	{"smallint unsigned", number, "0|3|65535"},
	{"tinyint(1)", number, "0|1|2"},
	{"decimal(15,2)", number, "0|1.10|2.25|-4.50|0.01|9999999999999.99|3.33"},
	{"decimal(40,10)", number, "0.0000000001|1|-2.5|123456789012345678901234567890.0123456789"},
	{"double", number, "0.25|-1.5|1024|0|3"},
	{"float", other, "0.1|1.2345678|3e38|-1e-37|0"},
	{"double", other, doubles},
	{"varchar(10) COLLATE utf8mb4_general_ci", text, words + "|'null'"},
	{"varchar(8) COLLATE utf8mb4_unicode_ci", text, words + "|'ß'|'ss'"},
	{"char(4) CHARACTER SET latin1 COLLATE latin1_german1_ci", text, "'ä'|'a'|'o'|'ß'|'€'|''|'z'"},
	{"text", text, "'one'|'two'|''|'three'"},
	{"enum('small','medium','large','')", other, "'small'|'medium'|'large'|''"},
	{"set('z','a')", other, "'z'|'a'|'z,a'|''"},
	{"varbinary(4)", other, "X''|X'00'|X'ff'|X'6100'|X'61'"},
	{"binary(2)", other, "X'0000'|X'ff00'|X'6100'|X'5c27'"},
	{"datetime", date, "'2026-01-01 00:00:00'|'2026-01-01 10:00:00'|'2026-03-29 02:30:00'|'9999-12-31 23:59:59'"},
	{"datetime(3)", date, moments},
	{"timestamp", date, "'2026-01-01 00:00:00'|'2026-10-25 02:30:00'|'1970-01-02 00:00:01'"},
	{"time(2)", other, "'00:00:00'|'-838:59:59'|'100:00:00.25'|'-00:00:00.01'"},
	{"year", other, "0|1901|2026|2155"},
	{"bit(9)", other, "0|1|256"},
	{"int(5) zerofill", other, "0|12|123456"},
}

var sqliteTypes = []*columnType{
	wide,
	{"text", text, "'a'|'A'|'b'|'it''s'|'😀'|'5'|'10'|CAST(X'ff' AS TEXT)"},
	{"date", date, "'2026-01-01'|'2026-01-02'|'2024-02-29'|'soon'"},
	{"bigint", number, "1|4|9007199254740993|4611686018427387904"},
	{"decimal(15,2)", number, "0|1.25|2|-4.5|100"},
	{"real", number, "0.25|-1.5|1024|0|3"},
	{"", number, "1|2|2.5|'3'|'x'|X'34'"},
	{"real", other, doubles + "|9e999|-9e999"},
	{"", other, "1|1.0|'1'|X'31'|X''|''|2.5|-9223372036854775808|'2026-01-01'"},
	{"numeric", other, "1|1.5|'a'|X'00'|9223372036854775807|9223372036854775808.0"},
	{"blob", other, "X''|X'00'|X'ff'|X'6100'|'a'"},
	{"text COLLATE NOCASE", text, "'a'|'A'|'b'|'B'|''|'c'|'5'|'10'"},
	{"varchar(9) COLLATE RTRIM", text, "'a'|'a '|'b'"},
	{"boolean", other, "0|1"},
	{"datetime", date, "'2026-01-01 00:00:00'|'2026-01-01T10:00:00.120+02:00'|1767225600|'2999-01-01'"},
}

var sqlServerTypes = []*columnType{
	wide,
	{"varchar(8) COLLATE Latin1_General_CI_AS", text, words},
	{"date", date, days},
	{"bigint", number, bigints},
	{"decimal(15,2)", number, "0|1.10|2.25|-4.50|9999999999999.99"},
	{"float", other, "1e-1|1e300|-2e0"},
	{"nvarchar(8) COLLATE Latin1_General_CI_AS", text, words},
	{"datetime2(3)", date, moments},
	{"uniqueidentifier", other, uuids},
	{"varbinary(2)", other, "0x01|0x|0xffff"},
}
