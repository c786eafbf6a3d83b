package keys

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/splitsql/splitsql/internal/detect"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
	"github.com/splitsql/splitsql/internal/testdb"
)

// explainers has the statement that plans a filter with the index on k, and what its answer says if that seeks.
var explainers = map[testdb.Kind]struct {
	statement string
	seeks     *regexp.Regexp
}{
	testdb.Postgres: {"EXPLAIN SELECT id FROM %s WHERE", regexp.MustCompile(`Index Cond: \(+k\b`)},
	testdb.MariaDB:  {"EXPLAIN SELECT id FROM %s FORCE INDEX (k) WHERE", regexp.MustCompile(`type:(range|ref)\b`)},
	testdb.MySQL:    {"EXPLAIN FORMAT=TRADITIONAL SELECT id FROM %s FORCE INDEX (k) WHERE", regexp.MustCompile(`type:(range|ref)\b`)},
	testdb.SQLite:   {"EXPLAIN QUERY PLAN SELECT id FROM %s WHERE", regexp.MustCompile(`SEARCH .*\(k[<=>]`)},
}

// checkSeeks plans each comparison with the table's first value, which is neither its least nor its greatest.
func checkSeeks(t *testing.T, db *testdb.DB, name string) {
	explainer, known := explainers[db.Kind]
	if !known {
		return
	}
	ctx := t.Context()
	driver, err := detect.Pool(ctx, db.Pool, nil)
	must(t, err)
	table, err := driver.Spec.Catalog.Describe(ctx, db.Pool, sqltext.Name{{Name: name}})
	must(t, err)
	form := table.Column("k").Form
	if form == nil {
		t.Fatal("the type has no key form")
	}
	bound, err := form.Value(db.Rows(t, "SELECT "+form.Expression("k")+" FROM "+name+" WHERE id = 0")[0][0])
	must(t, err)
	for _, op := range []string{"=", ">", "<="} {
		query := driver.Spec.Render(dialect.Clause(fmt.Sprintf(explainer.statement, name), form.Condition("k", op, bound)))
		steps, err := dialect.Records(ctx, db.Pool, query.Text, query.Args...)
		must(t, err)
		if !explainer.seeks.MatchString(fmt.Sprint(steps)) {
			t.Errorf("%s does not seek: %v", query.Text, steps)
		}
	}
}
