package main

import (
	"fmt"
	"time"

	"github.com/splitsql/splitsql/internal/bench"
	"github.com/splitsql/splitsql/internal/testdb"
)

// workload is a query and the tables that it reads.
type workload struct {
	Query string
	Shape string // the Go type of each column: i int64, f float64, s string, b []byte, t time.Time, a any
	Sum   int    // an integer column, whose sum is the checksum

	sumName string
	tables  []bench.Table
}

var (
	lineitem = workload{"SELECT * FROM lineitem", "iiiisssssstttsss", 0, "orderkey", []bench.Table{bench.Lineitem}}
	floats   = workload{lineitem.Query, "iiiiffffsstttsss", 0, "orderkey", lineitem.tables}
	hundred  = workload{"SELECT * FROM lineitem WHERE orderkey < 75", lineitem.Shape, 0, "orderkey", lineitem.tables}
	skew     = workload{"SELECT * FROM skew", "iiis", 1, "id", []bench.Table{bench.Skew}}
	hashed   = workload{"SELECT id, sha2(repeat(note, 100), 256) AS hash FROM skew", "is", 0, "id", skew.tables}
	events   = workload{"SELECT * FROM events", "bits", 1, "seq", []bench.Table{bench.Events}}
	heap     = workload{"SELECT * FROM heap", "its", 0, "seq", []bench.Table{bench.Heap}}
	joined   = workload{
		"SELECT * FROM lineitem JOIN skew ON tenant = 1 AND id = orderkey", lineitem.Shape + skew.Shape, 0, "orderkey",
		[]bench.Table{bench.Lineitem, bench.Skew},
	}
)

// reader is a way to read a workload.
type reader string

const (
	plainQuery    reader = "db.Query"
	parallelQuery reader = "ParallelQuery"
	exactlyOnce   reader = "ExactlyOnce"
	each          reader = "Each"
	connectorX    reader = "ConnectorX"
	export        reader = "splitsql export"
	psqlCopy      reader = `psql \copy`
	mydumper      reader = "mydumper"
)

// contender is a reader at a table size.
type contender struct {
	reader reader
	large  bool // reads ten times the rows
	once   bool // too slow for more than one round
}

func (c contender) String() string {
	if c.large {
		return string(c.reader) + ", ten times the rows"
	}
	return string(c.reader)
}

// conditions are what an experiment changes from a default scan.
type conditions struct {
	Workers int
	Hashes  int    // rounds of SHA-256 that the consumer spends on each row
	Repeat  int    // run the query so often, and count its round trips
	Params  string // for the driver
}

// experiment is a workload, and figures that compare contenders on it.
type experiment struct {
	name, title string
	kind        testdb.Kind
	rows        int
	work        workload
	conditions  conditions
	link        testdb.Link
	figures     []figure
}

var productNames = map[testdb.Kind]string{
	testdb.Postgres: "PostgreSQL", testdb.MariaDB: "MariaDB", testdb.MySQL: "MySQL", testdb.SQLite: "SQLite",
}

func experiments(rows int) []experiment {
	var (
		plain, split    = contender{reader: plainQuery}, contender{reader: parallelQuery}
		cx, exact       = contender{reader: connectorX}, contender{reader: exactlyOnce}
		exporter, psql  = contender{reader: export}, contender{reader: psqlCopy}
		slowPlain       = contender{reader: plainQuery, once: true}
		largeSplit      = contender{reader: parallelQuery, large: true}
		largeExporter   = contender{reader: export, large: true, once: true}
		largePsql       = contender{reader: psqlCopy, large: true, once: true}
		postgres, maria = testdb.Postgres, testdb.MariaDB
		all             []experiment
	)
	// The result of add is valid until the next call.
	add := func(kind testdb.Kind, name, title string, work workload, figures ...figure) *experiment {
		all = append(all, experiment{
			name: string(kind) + "/" + name, title: productNames[kind] + " " + title, kind: kind, rows: rows, work: work, figures: figures,
		})
		return &all[len(all)-1]
	}

	add(postgres, "lineitem", "lineitem", lineitem,
		speed(split, plain), cpuRatio(split, plain), speed(split, cx),
		firstRow(split), speed(exact, split), allocations(split), allocations(plain))
	add(postgres, "exact", "events (random key)", events, speed(exact, split))
	add(postgres, "floats", "lineitem, decimals as float64", floats, speed(split, plain))
	add(postgres, "events", "events (random key)", events, speed(split, plain))
	add(postgres, "heap", "heap (no key)", heap, speed(split, plain))
	add(postgres, "join", "lineitem joined to skew", joined, speed(split, plain))
	add(postgres, "each", "skew, costly consumer", skew, speed(contender{reader: each}, plain)).conditions.Hashes = 10
	add(maria, "lineitem", "lineitem", lineitem,
		speed(split, plain), speed(split, cx), firstRow(split), allocations(split), allocations(plain))
	add(maria, "sha2", "sha2 over skew", hashed, speed(split, plain))
	add(testdb.MySQL, "lineitem", "lineitem", lineitem, speed(split, plain))
	add(testdb.SQLite, "lineitem", "lineitem", floats, speed(split, plain))

	for _, kind := range []testdb.Kind{postgres, maria} {
		for _, link := range []struct {
			name, title string
			delay       time.Duration
		}{{"capped", "", 0}, {"distant", " and 20 ms", 20 * time.Millisecond}} {
			e := add(kind, link.name, fmt.Sprintf("skew, 8 workers, 5 MB/s each%s", link.title), skew, speed(split, slowPlain))
			e.conditions.Workers, e.link = 8, testdb.Link{Rate: 5e6, RoundTrip: link.delay}
		}
	}
	e := add(maria, "interpolated", "skew, the same with interpolateParams", skew, speed(split, slowPlain))
	e.conditions, e.link = conditions{Workers: 8, Params: "interpolateParams=true"}, testdb.Link{Rate: 5e6, RoundTrip: 20 * time.Millisecond}
	for _, kind := range []testdb.Kind{postgres, maria} {
		add(kind, "small", "100 rows, repeated", hundred, extraTrips(split, plain)).conditions.Repeat = 200
	}

	add(postgres, "export", "lineitem to CSV", lineitem, speed(exporter, psql), peak(exporter))
	add(maria, "export", "lineitem to a file", lineitem, speed(exporter, contender{reader: mydumper}))

	add(postgres, "scale", "lineitem", lineitem, timeRatio(largeSplit, split), peakRatio(largeSplit, split))
	add(postgres, "export-scale", "lineitem to CSV", lineitem,
		speed(largeExporter, largePsql), peak(largeExporter), peakRatio(largeExporter, exporter))
	return append(all, shapes(rows)...)
}

// shapesGroup begins the names of the experiments that the report gives a geometric mean of.
const shapesGroup = "shapes/"

// shapes are the reads that gain least from splitting: narrow rows, a filter, and random keys.
func shapes(rows int) (all []experiment) {
	add := func(name, title string, by reader, work workload, kinds ...testdb.Kind) {
		split, plain := contender{reader: by}, contender{reader: plainQuery}
		for _, kind := range kinds {
			all = append(all, experiment{
				name: shapesGroup + string(kind) + "/" + name, title: productNames[kind] + " " + title, kind: kind, rows: rows, work: work,
				figures: []figure{speed(split, plain), totalCPURatio(split, plain)},
			})
		}
	}
	var (
		amounts  = workload{"SELECT amount FROM skew", "a", 0, "amount", skew.tables}
		parts    = workload{"SELECT partkey FROM lineitem", "a", 0, "partkey", lineitem.tables}
		untyped  = workload{skew.Query, "aaaa", 1, "id", skew.tables}
		filtered = workload{"SELECT orderkey, comment FROM lineitem WHERE comment LIKE '%abc%'", "is", 0, "orderkey", lineitem.tables}
		notes    = workload{"SELECT seq, note FROM events", "is", 0, "seq", events.tables}
		ordered  = workload{"SELECT * FROM events ORDER BY id", events.Shape, 1, "seq", events.tables}
	)
	add("column", "one column of skew, into any", parallelQuery, amounts, testdb.Postgres, testdb.MariaDB, testdb.MySQL)
	add("column", "one column of lineitem, into any", parallelQuery, parts, testdb.SQLite)
	add("skew", "skew, into any", parallelQuery, untyped, testdb.Postgres)
	add("skew", "skew", parallelQuery, skew, testdb.MariaDB, testdb.MySQL)
	add("like", "two columns of lineitem, with LIKE", parallelQuery, filtered, testdb.Local...)
	add("hidden-key", "events without their key", parallelQuery, notes, testdb.MariaDB, testdb.MySQL)
	add("ordered", "events in the key's order", parallelQuery, ordered, testdb.Postgres)
	add("exact", "events under ExactlyOnce", exactlyOnce, events, testdb.Postgres)
	return all
}
