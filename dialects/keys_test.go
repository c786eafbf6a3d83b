package dialects

import (
	"fmt"
	"strings"
	"testing"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/golden"
)

// formCase is a key form, and what the driver gives for its expression.
type formCase struct {
	name  string
	form  *dialect.Form
	value any
}

func checkForms(t *testing.T, name string, spec *dialect.Spec, cases []formCase) {
	t.Helper()
	var out strings.Builder
	for _, c := range cases {
		bound, err := c.form.Value(c.value)
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		where := spec.Render(c.form.Condition("k", ">", bound))
		fmt.Fprintf(&out, "\n%s\n----\nselect: %s\nwhere:  %s", c.name, c.form.Expression("k"), golden.Statement(where.Text, where.Args))
	}
	golden.Check(t, name, out.String())
}

func TestPostgresForms(t *testing.T) {
	of := func(base string, value any) formCase { return formCase{base, postgresForm(base), value} }
	checkForms(t, "postgres", postgres, []formCase{
		of("int8", int64(1)), of("text", "a"), of("numeric", "1.50"), of("bytea", "00ff"), of("float4", "3f8ccccd"),
		of("float8", "fff0000000000000"), of("timestamptz", "0002c86a0f2b3601"), of("timestamp", "ff1af9deec5b2000"), of("date", "80000000"),
		of("timetz", "12:00:00+01"),
	})
}

func TestMySQLForms(t *testing.T) {
	of := func(text, collation, value string) formCase {
		return formCase{strings.TrimSpace(text + " " + collation), parseMySQLType(text, collation, false).form(), []byte(value)}
	}
	checkForms(t, "mysql", mysql, []formCase{
		of("bigint unsigned", "", "18446744073709551615"), of("tinyint(1)", "", "1"), of("bit(8)", "", "48"), of("decimal(15,2)", "", "1.50"),
		of("enum('z','a','m')", "", "1"), of("varbinary(8)", "", "\xff"), of("varchar(8)", "latin1_swedish_ci", "\xe4"),
		of("date", "", "2024-02-29"), of("date", "", "0000-00-00"), of("datetime", "", "2024-02-31 12:00:00"),
		of("timestamp", "", "1729990800.000000"), of("timestamp", "", "0.000000"),
	})
}

func TestSQLiteForms(t *testing.T) {
	of := func(declared string, value any) formCase {
		return formCase{declared, sqliteForm(declared, "UTF-8"), value}
	}
	checkForms(t, "sqlite", sqlite, []formCase{of("INTEGER", int64(1)), of("TEXT", "t"), of("BLOB", []byte{}), of("DATETIME", "t2024-01-02T03:04:05Z")})
}

// The values have the Go types that go-mssqldb gives.
func TestSQLServerForms(t *testing.T) {
	of := func(name string, value any) formCase {
		return formCase{name, sqlServerType{name: name, collation: "Latin1_General_CI_AS", precision: 15, scale: 2}.form(), value}
	}
	checkForms(t, "sqlserver", sqlServer, []formCase{
		of("tinyint", int64(255)), of("bit", true), of("real", 1.100000023841858), of("decimal", []byte("1.50")), of("money", []byte("1.0001")),
		of("uniqueidentifier", "6F9619FF-8B86-D011-B42D-00C04FC964FF"), of("date", "2024-02-01"), of("datetime", "2024-02-01T00:00:00.003"),
		of("datetimeoffset", "2024-02-01T13:00:00.25+01:00"), of("varbinary", []byte{0xff}), of("nvarchar", []byte{0, 0xd8}), of("varchar", "ä"),
	})
}
