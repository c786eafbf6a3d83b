package checkpoint

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/splitsql/splitsql/internal/dialect"
)

// A checkpoint stores each value as a string that starts with a letter for its type. Plain JSON
// would alter large integers and invalid UTF-8, and fail on NaN and on years past 9999.

func encodeValue(v any) (string, error) {
	switch v := v.(type) {
	case nil:
		return "n", nil
	case bool:
		return "o" + strconv.FormatBool(v), nil
	case int64:
		return "i" + strconv.FormatInt(v, 10), nil
	case uint64:
		return "u" + strconv.FormatUint(v, 10), nil
	case float64:
		return "f" + strconv.FormatUint(math.Float64bits(v), 16), nil
	case string:
		if utf8.ValidString(v) {
			return "s" + v, nil
		}
		return "x" + base64Text.EncodeToString([]byte(v)), nil
	case dialect.Blob:
		return "b" + base64Text.EncodeToString([]byte(v)), nil
	case time.Time:
		return fmt.Sprintf("t%d.%09d", v.Unix(), v.Nanosecond()), nil
	}
	return "", fmt.Errorf("splitsql: a checkpoint cannot hold a %T", v)
}

func decodeValue(encoded string) (any, error) {
	if encoded == "" {
		return nil, strconv.ErrSyntax
	}
	switch rest := encoded[1:]; encoded[0] {
	case 'n':
		return nil, nil
	case 'o':
		return strconv.ParseBool(rest)
	case 'i':
		return strconv.ParseInt(rest, 10, 64)
	case 'u':
		return strconv.ParseUint(rest, 10, 64)
	case 'f':
		bits, err := strconv.ParseUint(rest, 16, 64)
		return math.Float64frombits(bits), err
	case 's':
		return rest, nil
	case 'x':
		b, err := base64Text.DecodeString(rest)
		return string(b), err
	case 'b':
		b, err := base64Text.DecodeString(rest)
		return dialect.Blob(b), err
	case 't':
		whole, fraction, _ := strings.Cut(rest, ".")
		seconds, err := strconv.ParseInt(whole, 10, 64)
		if err != nil {
			return nil, err
		}
		nanoseconds, err := strconv.ParseUint(fraction, 10, 30)
		return time.Unix(seconds, int64(nanoseconds)).UTC(), err
	}
	return nil, strconv.ErrSyntax
}

// isKey reports whether all values are key values, each of which equals itself.
func (t Tuple) isKey() bool {
	return !slices.ContainsFunc(t, func(v any) bool {
		f, isFloat := v.(float64)
		_, isTime := v.(time.Time)
		return isTime || isFloat && math.IsNaN(f)
	})
}

// MarshalJSON implements json.Marshaler.
func (t Tuple) MarshalJSON() ([]byte, error) {
	encoded := make([]string, len(t))
	for i, v := range t {
		var err error
		if encoded[i], err = encodeValue(v); err != nil {
			return nil, err
		}
	}
	return json.Marshal(encoded)
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Tuple) UnmarshalJSON(data []byte) error {
	var encoded []string
	if err := json.Unmarshal(data, &encoded); err != nil {
		return err
	}
	*t = nil
	for _, e := range encoded {
		v, err := decodeValue(e)
		if err != nil {
			return err
		}
		*t = append(*t, v)
	}
	return nil
}

// Text is a string that need not be valid UTF-8.
type Text string

// MarshalText implements encoding.TextMarshaler.
func (t Text) MarshalText() ([]byte, error) {
	encoded, err := encodeValue(string(t))
	return []byte(encoded), err
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Text) UnmarshalText(data []byte) error {
	v, err := decodeValue(string(data))
	s, ok := v.(string)
	if err != nil || !ok {
		return strconv.ErrSyntax
	}
	*t = Text(s)
	return nil
}
