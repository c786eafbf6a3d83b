package tabular

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
)

// leaf is a column's Parquet type, and the way to it.
type leaf struct {
	node parquet.Node
	// convert reports false if the type cannot hold v exactly, and refusal then says why.
	convert converter
	refusal string
}

type converter func(v *Value, a *arena) (parquet.Value, bool)

// arena holds the bytes of staged values. When it grows, earlier values keep the old array alive.
type arena []byte

func (a *arena) keep(b []byte) []byte {
	start := len(*a)
	*a = append(*a, b...)
	return (*a)[start:]
}

// maxDecimalDigits is the most that Arrow's decimals hold. Wider ones are written as text.
const maxDecimalDigits = 76

func (c Column) fitsParquetDecimal() bool {
	return c.Precision >= 1 && c.Precision <= maxDecimalDigits && c.Scale >= 0 && c.Scale <= c.Precision
}

func leafOf(c Column) leaf {
	node, convert := parquetType(c)
	if node == nil {
		return leaf{parquet.Encoded(parquet.String(), &parquet.RLEDictionary), toString(c.Type), notUTF8}
	}
	return leaf{node, convert, fmt.Sprintf("does not fit the Parquet type %s; choose another type, as with --type '%s=text', or export CSV or JSON Lines", node.Type(), c.Name)}
}

// parquetType returns nil for a column that is written as strings.
func parquetType(c Column) (parquet.Node, converter) {
	unit, tick := parquet.Microsecond, time.Microsecond
	if c.Scale > 6 {
		unit, tick = parquet.Nanosecond, time.Nanosecond
	}
	switch c.Type {
	case JSON:
		return parquet.JSON(), toString(JSON)
	case UUID:
		return parquet.UUID(), toUUID
	case Bytes:
		return parquet.Leaf(parquet.ByteArrayType), toBinary
	case Bool:
		return parquet.Leaf(parquet.BooleanType), toBoolean
	case Int32:
		return parquet.Int(32), toInt32
	case Int64:
		return parquet.Int(64), toInt64
	case Uint64:
		return parquet.Uint(64), toUint64
	case Float32:
		return parquet.Leaf(parquet.FloatType), toFloat
	case Float64:
		return parquet.Leaf(parquet.DoubleType), toDouble
	case Date:
		return parquet.Date(), toDate
	case Clock:
		return parquet.TimeAdjusted(unit, false), toClock(tick)
	case Timestamp, Instant:
		return parquet.TimestampAdjusted(unit, c.Type == Instant), toTimestamp(tick)
	case Decimal:
		if !c.fitsParquetDecimal() {
			return nil, nil
		}
		return decimalType(c.Precision, c.Scale)
	default:
		return nil, nil
	}
}

func toString(t Type) converter {
	return func(v *Value, a *arena) (parquet.Value, bool) {
		start := len(*a)
		if v.class == classBytes {
			*a = append(*a, v.b...)
		} else {
			*a = v.appendText(*a, t)
		}
		text := (*a)[start:]
		return parquet.ByteArrayValue(text), utf8.Valid(text)
	}
}

func toBinary(v *Value, a *arena) (parquet.Value, bool) {
	return parquet.ByteArrayValue(a.keep(v.b)), v.class == classBytes || v.class == classText
}

func toUUID(v *Value, a *arena) (parquet.Value, bool) {
	id, err := uuid.ParseBytes(v.b)
	return parquet.FixedLenByteArrayValue(a.keep(id[:])), v.class == classText && err == nil
}

func toBoolean(v *Value, _ *arena) (parquet.Value, bool) {
	return parquet.BooleanValue(v.n != 0), v.class == classBool
}

func toInt32(v *Value, _ *arena) (parquet.Value, bool) {
	return parquet.Int32Value(int32(v.n)), v.class == classInt && int64(int32(v.n)) == v.n
}

func toInt64(v *Value, _ *arena) (parquet.Value, bool) {
	if f := v.float(); v.class == classFloat && f == math.Trunc(f) && math.Abs(f) < 1<<63 {
		return parquet.Int64Value(int64(f)), true
	}
	return parquet.Int64Value(v.n), v.class == classInt
}

func toUint64(v *Value, _ *arena) (parquet.Value, bool) {
	return parquet.Int64Value(v.n), v.class == classUint || v.class == classInt && v.n >= 0
}

func toFloat(v *Value, _ *arena) (parquet.Value, bool) {
	return parquet.FloatValue(float32(v.float())), v.class == classFloat
}

func toDouble(v *Value, _ *arena) (parquet.Value, bool) {
	if v.class == classInt {
		f := float64(v.n)
		return parquet.DoubleValue(f), f < 1<<63 && int64(f) == v.n
	}
	return parquet.DoubleValue(v.float()), v.class == classFloat
}

func toDate(v *Value, _ *arena) (parquet.Value, bool) {
	days, _ := v.splitDay()
	return parquet.Int32Value(int32(days)), v.class == classTime && int64(int32(days)) == days
}

func toClock(tick time.Duration) converter {
	return func(v *Value, _ *arena) (parquet.Value, bool) {
		_, seconds := v.splitDay()
		clock, ok := time.Duration(seconds)*time.Second+time.Duration(v.nanos), v.class == classTime
		if v.class == classText {
			clock, ok = parseClock(v.b)
		}
		return parquet.Int64Value(int64(clock / tick)), ok && clock%tick == 0
	}
}

func toTimestamp(tick time.Duration) converter {
	perSecond := int64(time.Second / tick)
	limit := math.MaxInt64 / perSecond
	return func(v *Value, _ *arena) (parquet.Value, bool) {
		seconds, fraction := v.n-int64(v.offset), time.Duration(v.nanos)
		ok := v.class == classTime && seconds > -limit && seconds < limit && fraction%tick == 0
		return parquet.Int64Value(seconds*perSecond + int64(fraction/tick)), ok
	}
}

// decimalType picks the narrowest physical type that holds precision digits.
func decimalType(precision, scale int) (parquet.Node, converter) {
	switch {
	case precision <= 9:
		return parquet.Decimal(scale, precision, parquet.Int32Type), func(v *Value, _ *arena) (parquet.Value, bool) {
			n, ok := smallDecimal(v, precision, scale)
			return parquet.Int32Value(int32(n)), ok
		}
	case precision <= 18:
		return parquet.Decimal(scale, precision, parquet.Int64Type), func(v *Value, _ *arena) (parquet.Value, bool) {
			n, ok := smallDecimal(v, precision, scale)
			return parquet.Int64Value(n), ok
		}
	}
	width := int(math.Ceil((float64(precision)*math.Log2(10) + 1) / 8))
	modulus := new(big.Int).Lsh(big.NewInt(1), uint(8*width))
	return parquet.Decimal(scale, precision, parquet.FixedLenByteArrayType(width)), func(v *Value, a *arena) (parquet.Value, bool) {
		var buf [maxDecimalDigits + 1]byte
		digits, negative, ok := unscaled(buf[:0], v, precision, scale)
		if !ok {
			return parquet.Value{}, false
		}
		var n big.Int
		n.SetString(string(digits), 10)
		if negative && n.Sign() != 0 {
			n.Sub(modulus, &n) // two's complement
		}
		return parquet.FixedLenByteArrayValue(n.FillBytes(a.keep(buf[:width]))), true
	}
}

func smallDecimal(v *Value, precision, scale int) (int64, bool) {
	var buf [19]byte
	digits, negative, ok := unscaled(buf[:0], v, precision, scale)
	var n int64
	for _, c := range digits {
		n = n*10 + int64(c-'0')
	}
	if negative {
		n = -n
	}
	return n, ok
}

// unscaled appends the digits of v times ten to the scale, after a leading zero. It reports false
// if v is no number, or has digits that the precision and scale have no room for.
func unscaled(dst []byte, v *Value, precision, scale int) (digits []byte, negative, ok bool) {
	text, negative := bytes.CutPrefix(v.b, []byte("-"))
	if v.class != classText || !isUnsignedNumber(text) {
		return nil, false, false
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	whole, fraction = bytes.TrimLeft(whole, "0"), bytes.TrimRight(fraction, "0")
	if len(whole) > precision-scale || len(fraction) > scale {
		return nil, false, false
	}
	dst = append(append(append(dst, '0'), whole...), fraction...)
	for range scale - len(fraction) {
		dst = append(dst, '0')
	}
	return dst, negative, true
}
