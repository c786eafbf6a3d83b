package rewrite

import (
	"database/sql"
	"database/sql/driver"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// param is a placeholder with its value. Those with the same id stand for one argument.
type param struct {
	sqltext.Span
	id    int
	value any
}

// pgxType returns the name of v's type if pgx's main package defines it.
func pgxType(v any) string {
	t := reflect.TypeOf(v)
	if t == nil || !strings.HasPrefix(t.PkgPath(), "github.com/jackc/pgx/v") || strings.Count(t.PkgPath(), "/") > 3 {
		return ""
	}
	return t.Name()
}

// DriverOptions separates the leading arguments that choose pgx's protocol, and must go with every statement.
func DriverOptions(args []any) (options, rest []any) {
	n := 0
	for n < len(args) && pgxType(args[n]) == "QueryExecMode" {
		n++
	}
	return args[:n:n], args[n:]
}

// HasAtNames reports whether args is one of pgx's maps of named arguments.
func HasAtNames(args []any) bool {
	return len(args) == 1 && strings.HasSuffix(pgxType(args[0]), "NamedArgs") && reflect.TypeOf(args[0]).Kind() == reflect.Map
}

// bind finds the value of each placeholder. Where drivers disagree or would fail it refuses, and
// leaves the verdict to the driver.
func bind(rules *dialect.Rules, placeholders []sqltext.Param, args []any) ([]param, error) {
	atNames := HasAtNames(args)
	names, values, err := listArguments(args)
	if err != nil {
		return nil, err
	}
	params := make([]param, len(placeholders))
	for i, p := range placeholders {
		at := p.Ordinal - 1
		if named, ok := names[p.Name]; ok {
			at = named
		} else if p.Name != "" && rules.NamesNeedArguments && p.Name != strconv.Itoa(p.Ordinal) || atNames {
			at = -1
		}
		if at < 0 || at >= len(values) {
			return nil, Refusal("a placeholder has no argument; pass one for each")
		}
		if meansNow(rules, values[at]) {
			return nil, Refusal("an argument is a word for the current time, which differs between chunks; pass the time itself")
		}
		params[i] = param{Span: p.Span, id: at + 1, value: values[at]}
	}
	return params, nil
}

// meansNow reports whether the database could read v as the time of the statement.
func meansNow(rules *dialect.Rules, v any) bool {
	const longest = 40 // of a word with a time of day and a zone
	value := reflect.Indirect(reflect.ValueOf(v))
	return rules.MeansNow != nil && value.Kind() == reflect.String && value.Len() <= longest &&
		rules.MeansNow(strings.ToLower(strings.TrimSpace(value.String())))
}

// listArguments returns the plain values of args, and the places of the named ones.
func listArguments(args []any) (names map[string]int, values []any, err error) {
	if HasAtNames(args) {
		named := reflect.ValueOf(args[0])
		args = nil
		for name, value := range named.Seq2() {
			args = append(args, sql.Named(name.String(), value.Interface()))
		}
	}
	names, values = map[string]int{}, slices.Clone(args)
	for i, arg := range args {
		if named, ok := arg.(sql.NamedArg); ok {
			values[i] = named.Value
			if named.Name != "" {
				names[named.Name] = i
			}
		}
		if values[i], err = settle(values[i]); err != nil {
			return nil, nil, err
		}
	}
	return names, values, nil
}

// settle asks a Valuer for its value once, so that all chunks get the same.
func settle(arg any) (any, error) {
	if arg == nil {
		return arg, nil
	}
	t := reflect.TypeOf(arg)
	_, rewrites := t.MethodByName("RewriteQuery")
	if _, output := arg.(sql.Out); output || rewrites || pgxType(arg) != "" {
		return nil, Refuse("an argument of type %T changes how the driver runs the query; pass plain values", arg)
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	// The drivers' own types mean more to them than their Value says.
	valuer, ok := arg.(driver.Valuer)
	if !ok || strings.HasPrefix(t.PkgPath(), "github.com/jackc/") || strings.Contains(t.PkgPath(), "go-mssqldb") {
		return arg, nil
	}
	if v := reflect.ValueOf(arg); v.Kind() == reflect.Pointer && v.IsNil() {
		return arg, nil
	}
	value, err := valuer.Value()
	if err != nil {
		return nil, Refuse("the Value method of %T failed", arg)
	}
	if value == nil {
		return arg, nil // a driver may take the type of a NULL from the argument's
	}
	if b, ok := value.([]byte); ok {
		return slices.Clone(b), nil
	}
	return value, nil
}
