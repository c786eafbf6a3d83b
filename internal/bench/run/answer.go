package main

import (
	"fmt"
	"hash/maphash"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// answer digests a result. Those of one process are equal if their columns, their rows, and the
// order of the values that the query sorts by are.
type answer struct {
	columns       string
	rows          int64
	values, order uint64
}

var seed = maphash.MakeSeed()

// readAnswer scans the rows of query into `any`.
func readAnswer(rows interface {
	rowSource
	Columns() ([]string, error)
}, query string,
) (a answer, err error) {
	names, err := rows.Columns()
	if err != nil {
		return a, err
	}
	sorted, err := sortedColumns(query, names)
	if err != nil {
		return a, err
	}
	a.columns = strings.Join(names, ", ")
	values, dest := make([]any, len(names)), make([]any, len(names))
	for i := range dest {
		dest[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return a, err
		}
		var row uint64
		for _, v := range values {
			row = mix(row, v)
		}
		for _, i := range sorted {
			a.order = mix(a.order, values[i])
		}
		a.rows, a.values = a.rows+1, a.values+row
	}
	return a, rows.Err()
}

// mix adds a value to a digest, in a few nanoseconds.
func mix(digest uint64, value any) uint64 {
	var word uint64
	switch v := value.(type) {
	case nil:
		word = math.MaxUint32
	case int64:
		word = uint64(v)
	case float64:
		word = math.Float64bits(v)
	case string:
		word = maphash.String(seed, v)
	case []byte:
		word = ^maphash.Bytes(seed, v)
	case time.Time:
		word = uint64(v.UnixNano())
	default:
		word = maphash.Comparable(seed, v)
	}
	digest = (digest ^ word + 1) * 0x9e3779b97f4a7c15
	return digest ^ digest>>32
}

var orderBy = regexp.MustCompile(`^ ORDER BY ([^()]*?)( LIMIT .*)?$`)

// sortedColumns returns the columns that the query's last clause sorts by.
func sortedColumns(query string, names []string) (columns []int, err error) {
	start := strings.LastIndex(query, " ORDER BY ")
	if start < 0 {
		return nil, nil
	}
	clause := orderBy.FindStringSubmatch(query[start:])
	if clause == nil {
		return nil, nil // it is a window's
	}
	for term := range strings.SplitSeq(clause[1], ", ") {
		name := strings.Trim(strings.TrimSuffix(term[strings.LastIndex(term, ".")+1:], " DESC"), "`\"")
		position, err := strconv.Atoi(name)
		if err != nil {
			position = slices.Index(names, name) + 1
		}
		if position == 0 {
			return nil, fmt.Errorf("the order cannot be checked, since %s is not selected", term)
		}
		columns = append(columns, position-1)
	}
	return columns, nil
}
