package hunt

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/splitsql/splitsql/internal/testdb"
)

// schema has the tables t and u, and views over them. Each table has the columns id, whose values
// differ whether or not an index says so; k, which is often some row's id; i; and a, b and c, whose
// types are drawn.
type schema struct {
	kind testdb.Kind
	// params are the driver's.
	params        string
	tables, views []*relation
	setup         []definition
}

// definition is a statement that makes an object or fills it.
type definition struct {
	// object is the table or view that it belongs to.
	object string
	sql    string
	// An INSERT goes on with its rows and a tail.
	rows []string
	tail string
}

func (def definition) String() string { return def.sql + strings.Join(def.rows, ", ") + def.tail }

// postgresObjects are what postgresTypes need.
var postgresObjects = []definition{
	{object: "citext", sql: "CREATE EXTENSION citext"},
	{object: "blind", sql: "CREATE COLLATION blind (provider = icu, locale = '@colStrength=secondary', deterministic = false)"},
	{object: "mood", sql: "CREATE TYPE mood AS ENUM ('sad', 'ok', '', 'glad')"},
	{object: "positive", sql: "CREATE DOMAIN positive AS int CHECK (VALUE > 0)"},
}

func drawSchema(d *dice, kind testdb.Kind) *schema {
	s := &schema{kind: kind}
	switch {
	case kind == testdb.Postgres:
		s.params = pick(d, "", "default_query_exec_mode=describe_exec", "default_query_exec_mode=simple_protocol", "TimeZone=Europe/Berlin")
	case kind.IsMySQL():
		s.params = pick(d, "", "", "interpolateParams=true", "parseTime=false", "time_zone=%27-08:00%27")
	}
	all := typesOf(kind)
	types := []*columnType{pick(d, all...), pick(d, all...), pick(d, all...)}
	s.add(s.drawTable(d, "t", types), pick(d, 12, 12, 9, 9, 16, 16, 24, 1, 0), func(row int, c term) string { return value(d, row, c) })
	if class := types[0].class; class != other && d.oneIn(3) {
		// The two sides of a join then differ in type or collation.
		types[0] = filter(all, func(c *columnType) bool { return c.class == class })[0]
	}
	s.add(s.drawTable(d, "u", types), pick(d, 8, 8, 5, 12), func(row int, c term) string { return value(d, row, c) })
	for n := range 4 {
		g := &generator{dice: d, schema: s, inView: true, shapes: shapes{}}
		name, b := fmt.Sprint("v", n), g.inner(1)
		s.setup = append(s.setup, definition{object: name, sql: "CREATE VIEW " + name + g.define(b)})
		view := b.result(name)
		view.shapes, view.vague, view.nesting = g.shapes, g.vague, g.nesting+1
		s.views = append(s.views, view)
	}
	return s
}

func value(d *dice, row int, c term) string {
	switch {
	case c.name == "id":
		return strconv.Itoa(row * 3)
	case c.nullable && d.oneIn(4):
		return "NULL"
	case c.name == "k":
		return pick(d, "3", "0", "1", "6", "9")
	default:
		return c.typ.literal(d)
	}
}

// table is a relation that is yet to be made.
type table struct {
	*relation
	primary []sortKey
	// unique says of each index, other than the primary key, whether it is.
	unique []bool
}

func (s *schema) drawTable(d *dice, name string, types []*columnType) table {
	tab := table{relation: &relation{from: name}}
	for n, typ := range append([]*columnType{small, small, wide}, types...) {
		c := term{name: []string{"id", "k", "i", "a", "b", "c"}[n], typ: typ, family: "int", nullable: n > 0 && d.oneIn(2)}
		if c.sql = c.name; n > 2 {
			c.family = c.name
		}
		tab.columns = append(tab.columns, c)
	}
	// MySQL indexes only a prefix of a TEXT.
	indexable := filter(tab.columns, func(c term) bool { return !s.kind.IsMySQL() || c.typ.declared != "text" })
	id := tab.columns[0]
	// SQLite lets a primary key hold NULL.
	required := filter(indexable[1:], func(c term) bool { return !c.nullable || s.kind == testdb.SQLite })
	switch pick(d, "id", "id", "id", "with id", "with id", "natural", "natural", "none") {
	case "id":
		tab.primary = s.drawIndex(d, []term{id}, true)
	case "with id":
		tab.primary = s.drawIndex(d, append(some(d, 1+d.roll(2), required), id), true)
	case "natural":
		tab.primary = s.drawIndex(d, some(d, 2+d.roll(2), required), true)
	}
	for range pick(d, 1, 2, 2, 0) {
		columns := some(d, pick(d, 1, 1, 2, 2, 3, 4), indexable)
		tab.indexes = append(tab.indexes, s.drawIndex(d, columns, false))
		tab.unique = append(tab.unique, len(columns) > 1 && d.oneIn(2))
	}
	return tab
}

func (s *schema) drawIndex(d *dice, columns []term, primary bool) (index []sortKey) {
	for _, c := range columns {
		key := sortKey{term: c, descending: (!primary || s.kind != testdb.Postgres) && d.oneIn(4)}
		switch {
		case primary || !d.oneIn(5):
		case s.kind == testdb.Postgres:
			key.nulls = pick(d, "FIRST", "LAST")
		case s.kind == testdb.SQLite:
			key.collation = pick(d, "NOCASE", "BINARY", "RTRIM")
		}
		index = append(index, key)
	}
	return index
}

// add defines a table with up to so many rows. The database leaves out those that a unique index forbids.
func (s *schema) add(tab table, rows int, value func(row int, c term) string) {
	name := tab.from
	ignoring := map[testdb.Kind]string{testdb.SQLServer: " WITH (IGNORE_DUP_KEY = ON)"}[s.kind]
	parts := mapped(tab.columns, func(c term) string {
		declared := c.typ.declared
		if s.kind == testdb.SQLite && c.name == "id" && rows%2 == 0 {
			declared = "integer" // as a primary key, the rowid
		}
		return c.name + " " + declared + map[bool]string{true: " NULL", false: " NOT NULL"}[c.nullable]
	})
	if tab.primary != nil {
		parts = append(parts, "PRIMARY KEY ("+spell(tab.primary)+")"+ignoring)
	}
	s.setup = append(s.setup, definition{object: name, sql: "CREATE TABLE " + name + " (" + strings.Join(parts, ", ") + ")"})
	tab.keys = [][]term{tab.columns[:1]}
	for n, index := range tab.indexes {
		sql := fmt.Sprintf("INDEX %s_%d ON %[1]s (%[3]s)", name, n, spell(index))
		if tab.unique[n] {
			sql = "UNIQUE " + sql + ignoring
			tab.addKey(index)
		}
		s.setup = append(s.setup, definition{object: name, sql: "CREATE " + sql})
	}
	if tab.primary != nil {
		tab.addKey(tab.primary)
		tab.indexes = slices.Insert(tab.indexes, 0, tab.primary)
	}
	insert := definition{object: name, sql: "INSERT INTO " + name + " VALUES "}
	switch {
	case s.kind.IsMySQL():
		insert.sql = "INSERT IGNORE INTO " + name + " VALUES "
	case s.kind != testdb.SQLServer:
		insert.tail = " ON CONFLICT DO NOTHING"
	}
	for row := range rows {
		insert.rows = append(insert.rows, "("+strings.Join(mapped(tab.columns, func(c term) string { return value(row, c) }), ",")+")")
	}
	// SQL Server takes 1,000 rows in a statement.
	for part := range slices.Chunk(insert.rows, 1000) {
		insert.rows = part
		s.setup = append(s.setup, insert)
	}
	s.tables = append(s.tables, tab.relation)
}

// addKey records a unique index, if it tells all rows apart.
func (tab table) addKey(index []sortKey) {
	if !slices.ContainsFunc(index, func(k sortKey) bool { return k.nullable || k.collation != "" }) {
		tab.keys = append(tab.keys, termsOf(index))
	}
}
