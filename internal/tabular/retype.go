package tabular

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

// TypeList names the types that a user may choose.
const TypeList = "text, int32, int64, uint64, float32, float64, decimal(P,S), bool, date, time, timestamp, timestamptz, json, uuid or bytes"

var (
	typeAliases = map[string]Type{
		"text": Text, "string": Text, "varchar": Text, "json": JSON, "uuid": UUID, "bytes": Bytes, "binary": Bytes, "blob": Bytes,
		"bool": Bool, "boolean": Bool, "int32": Int32, "int64": Int64, "int": Int64, "integer": Int64, "bigint": Int64, "uint64": Uint64,
		"float32": Float32, "float64": Float64, "float": Float64, "double": Float64, "real": Float64,
		"date": Date, "time": Clock, "timestamp": Timestamp, "datetime": Timestamp, "timestamptz": Instant, "instant": Instant,
	}
	decimalName = regexp.MustCompile(`^(?:decimal|numeric)\((\d{1,3})(?:,(\d{1,3}))?\)$`)
)

// ParseTypes reads settings of the form COLUMN=TYPE, for [Encoding.Types].
func ParseTypes(settings []string) (types []Column, err error) {
	for _, setting := range settings {
		at := strings.LastIndexByte(setting, '=')
		if at < 1 {
			return nil, fmt.Errorf("--type needs COLUMN=TYPE, not %q", setting)
		}
		name := strings.ToLower(strings.Join(strings.Fields(setting[at+1:]), ""))
		c := Column{Name: setting[:at], Type: typeAliases[name]}
		if m := decimalName.FindStringSubmatch(name); m != nil {
			c.Type, c.Precision, c.Scale = Decimal, digits([]byte(m[1])), digits([]byte(m[2]))
		}
		if base, fine := strings.CutSuffix(name, "(9)"); fine && (typeAliases[base] == Timestamp || typeAliases[base] == Instant) {
			c.Type, c.Scale = typeAliases[base], 9
		}
		switch {
		case c.Type == "":
			return nil, fmt.Errorf("--type %s: the type is unknown; use %s", setting, TypeList)
		case c.Type == Decimal && !c.fitsParquetDecimal():
			return nil, fmt.Errorf("--type %s: a decimal has 1 to %d digits in all, and no more than those after the point", setting, maxDecimalDigits)
		case slices.ContainsFunc(types, func(other Column) bool { return other.Name == c.Name }):
			return nil, fmt.Errorf("--type names the column %q twice", c.Name)
		}
		types = append(types, c)
	}
	slices.SortFunc(types, func(a, b Column) int { return strings.Compare(a.Name, b.Name) })
	return types, nil
}

// UnknownColumnError says that a type was chosen for a column that the result lacks.
type UnknownColumnError struct {
	name  string
	names []string
}

func (e UnknownColumnError) Error() string {
	return fmt.Sprintf("--type names the column %q, and the result has only %s", e.name, strings.Join(e.names, ", "))
}

// Retype gives columns the Types of e. A name is that of JSON Lines and Parquet, so a second id is
// id_2. Its letter case matters only between columns that differ in no other way.
func (e Encoding) Retype(columns []Column) error {
	for i, c := range columns {
		// Microseconds would lose a digit, and nanoseconds reach only from 1678 to 2262.
		if e.Typed() && c.Scale > 6 && (c.Type == Timestamp || c.Type == Instant) {
			columns[i].Type, columns[i].From = Text, c.Type
		}
	}
	names := uniqueNames(columns)
	for _, chosen := range e.Types {
		i := findName(names, chosen.Name)
		if i < 0 {
			return UnknownColumnError{chosen.Name, names}
		}
		if chosen.Name, chosen.From = columns[i].Name, columns[i].given(); columns[i].Guessed {
			chosen.From = Text // the guess may differ between runs, and means nothing to a value
		}
		columns[i] = chosen
	}
	return nil
}

// For returns e without the Types of columns other than these.
func (e Encoding) For(columns []Column) Encoding {
	names := uniqueNames(columns)
	e.Types = slices.DeleteFunc(slices.Clone(e.Types), func(chosen Column) bool { return findName(names, chosen.Name) < 0 })
	return e
}

func findName(names []string, typed string) int {
	if i := slices.Index(names, typed); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, strings.TrimSpace(typed)) })
}

// Doubts lists the columns whose type in a file the user may not expect, by their names there.
type Doubts struct {
	// Guessed holds COLUMN=TYPE for each column that the database has no type for.
	Guessed []string
	// Strings are the decimals that are written as strings, for want of a precision that Parquet holds.
	Strings []string
	// Times are the times that are written as strings, since they are finer than microseconds.
	Times []Column
}

// Doubts returns those of a file with these columns.
func (e Encoding) Doubts(columns []Column) (d Doubts) {
	if !e.Typed() {
		return d
	}
	for i, name := range uniqueNames(columns) {
		switch c := columns[i]; {
		case c.Guessed:
			d.Guessed = append(d.Guessed, name+"="+c.TypeName())
		case c.Type == Decimal && !c.fitsParquetDecimal():
			d.Strings = append(d.Strings, name)
		case c.Unspelt() != c:
			d.Times = append(d.Times, Column{Name: name, Type: c.From})
		}
	}
	return d
}

// retype makes v, a value that the database gave for c, one of the type that the user chose. It
// works through the value's text, which it keeps in buf. Only a float may lose digits.
func (c Column) retype(v *Value, buf []byte) ([]byte, error) {
	if v.class == classNull || v.class == classBytes && c.Type == Bytes {
		return buf, nil
	}
	switch buf = buf[:0]; {
	case v.class == classBytes:
		buf = append(buf, v.b...)
	case v.class == classBool && c.Type != Text && c.Type != JSON:
		buf = strconv.AppendInt(buf, v.n, 10)
	default:
		buf = v.appendText(buf, c.From)
	}
	out := Value{class: classText, b: buf}
	if !out.parse(c) {
		return buf, fmt.Errorf("column %q: the value %.40q is no %s; choose another --type, or convert it in the query", c.Name, buf, c.TypeName())
	}
	*v = out
	return buf, nil
}

// parse turns text into a value of the column's type, and reports whether it is one.
func (v *Value) parse(c Column) bool {
	switch c.Type {
	case Bytes:
		v.class = classBytes
	case JSON:
		return json.Valid(v.b)
	case UUID:
		id, err := uuid.ParseBytes(v.b)
		if len(v.b) == len(id) {
			id, err = uuid.FromBytes(v.b)
		}
		v.setText(id.String())
		return err == nil
	case Bool:
		b, err := strconv.ParseBool(strings.NewReplacer("\x00", "0", "\x01", "1").Replace(string(v.b))) // MySQL's BIT(1) is a byte
		v.setBool(b)
		return err == nil
	case Int32, Int64, Uint64:
		return v.parseInteger(c.Type)
	case Float32, Float64:
		bits := 64
		if c.Type == Float32 {
			bits = 32
		}
		f, err := strconv.ParseFloat(string(v.b), bits)
		v.setFloat(f)
		return err == nil
	case Decimal:
		return v.parseDecimal(c.Precision, c.Scale)
	case Clock:
		_, ok := parseClock(v.b)
		return ok
	case Date, Timestamp, Instant:
		return v.parseTime(c.Type)
	case Text:
	}
	return true
}

func (v *Value) parseInteger(t Type) bool {
	if !v.parseDecimal(20, 0) {
		return false
	}
	if t == Uint64 {
		n, err := strconv.ParseUint(string(v.b), 10, 64)
		v.setUint(n)
		return err == nil
	}
	n, err := strconv.ParseInt(string(v.b), 10, 64)
	v.class, v.n = classInt, n
	return err == nil && (t == Int64 || n >= math.MinInt32 && n <= math.MaxInt32)
}

var scientific = regexp.MustCompile(`^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?$`)

// parseDecimal spells a number with exactly scale digits after the point.
func (v *Value) parseDecimal(precision, scale int) bool {
	if !isUnsignedNumber(bytes.TrimPrefix(v.b, []byte("-"))) {
		if !scientific.Match(v.b) {
			return false
		}
		number, _ := new(big.Rat).SetString(string(v.b))
		places, _ := number.FloatPrec()
		v.setText(number.FloatString(places))
	}
	all, negative, ok := unscaled(make([]byte, 0, precision+3), v, precision, scale)
	if !ok {
		return false
	}
	if len(all) > scale+1 {
		all = all[1:] // the leading zero
	}
	if scale > 0 {
		all = slices.Insert(all, len(all)-scale, '.')
	}
	if negative {
		all = slices.Insert(all, 0, '-')
	}
	v.b = all
	return true
}

var timeLayouts = []string{"2006-01-02 15:04:05", "2006-01-02", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07", "2006-01-02 15:04", "2006-01-02 15:04Z07:00"}

// parseTime reads ISO 8601. A time with an offset becomes UTC's, and one without is taken for that.
func (v *Value) parseTime(t Type) bool {
	text := strings.Replace(string(v.b), "T", " ", 1)
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			v.setTime(at, false)
			_, seconds := v.splitDay()
			return t != Date || seconds == 0 && v.nanos == 0
		}
	}
	return false
}
