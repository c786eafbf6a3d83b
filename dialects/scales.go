package dialects

import (
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/splitsql/splitsql/internal/dialect"
)

// numberedBytes is how many of its first bytes give a binary value its number.
const numberedBytes = 16

// byteScale numbers values that sort byte by byte. Its bounds have size bytes. read returns nil
// for a value of another kind.
func byteScale(size int, read func(v any) []byte, spell func([]byte) any) *dialect.Scale {
	numbered := min(size, numberedBytes)
	return &dialect.Scale{
		Number: func(v any) *big.Int {
			b := read(v)
			if b == nil {
				return nil
			}
			padded := make([]byte, numbered)
			copy(padded, b)
			return new(big.Int).SetBytes(padded)
		},
		Value: func(n *big.Int) any {
			if n.Sign() < 0 || n.BitLen() > 8*numbered {
				return nil
			}
			b := make([]byte, size)
			n.FillBytes(b[:numbered])
			return spell(b)
		},
	}
}

func blobScale() *dialect.Scale {
	read := func(v any) []byte {
		if b, ok := v.(dialect.Blob); ok {
			return []byte(b)
		}
		return nil
	}
	return byteScale(numberedBytes, read, func(b []byte) any { return dialect.Blob(b) })
}

// hexScale is for a column of so many bytes at most, whose key values are hexadecimal text. A bound
// fills the column: an index would pad or cut one of another length.
func hexScale(size int) *dialect.Scale {
	return byteScale(size, readHex, func(b []byte) any { return hex.EncodeToString(b) })
}

// uuidScale is for a database that sorts UUIDs as they are spelt.
func uuidScale() *dialect.Scale {
	return byteScale(numberedBytes, readHex, func(b []byte) any {
		return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	})
}

func readHex(v any) []byte {
	text, ok := v.(string)
	b, err := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
	if !ok || err != nil {
		return nil
	}
	return b
}

// timeScale counts the ticks of real times in the years 1000 to 9999, which are spelt in a layout of package time.
func timeScale(layout string, tick time.Duration) *dialect.Scale {
	step := tick.Microseconds()
	first, end := time.Date(1000, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro(), time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	return &dialect.Scale{
		Number: func(v any) *big.Int {
			text, _ := v.(string)
			t, err := time.Parse(layout, text)
			if err != nil || t.UnixMicro() < first {
				return nil
			}
			return big.NewInt((t.UnixMicro() - first) / step)
		},
		Value: func(n *big.Int) any {
			if n.Sign() < 0 || n.Cmp(big.NewInt((end-first)/step)) >= 0 {
				return nil
			}
			return time.UnixMicro(first + n.Int64()*step).UTC().Format(layout)
		},
	}
}

// epochScale counts the ticks in decimal seconds since 1970, up to the end of a 32-bit count.
func epochScale(tick time.Duration) *dialect.Scale {
	const perSecond = 1_000_000
	step := tick.Microseconds()
	return &dialect.Scale{
		Number: func(v any) *big.Int {
			text, _ := v.(string)
			whole, fraction, _ := strings.Cut(text, ".")
			micros, err := strconv.ParseInt(whole+fraction, 10, 64)
			if err != nil || len(fraction) != 6 || micros < perSecond {
				return nil
			}
			return big.NewInt(micros / step)
		},
		Value: func(n *big.Int) any {
			if n.Cmp(big.NewInt(perSecond/step)) < 0 || n.Cmp(big.NewInt(math.MaxInt32*perSecond/step)) > 0 {
				return nil
			}
			micros := n.Int64() * step
			return fmt.Sprintf("%d.%06d", micros/perSecond, micros%perSecond)
		},
	}
}

// postgresScale returns the scale of a base type other than an integer, or nil.
func postgresScale(base string) *dialect.Scale {
	const timestamp = "2006-01-02T15:04:05.999999"
	switch base {
	case "uuid":
		return uuidScale()
	case "bytea":
		return blobScale()
	case "date":
		return timeScale(time.DateOnly, 24*time.Hour)
	case "timestamp":
		return timeScale(timestamp, time.Microsecond)
	case "timestamptz":
		return timeScale(timestamp+"-07:00", time.Microsecond)
	}
	return nil
}

// numbering returns the scale of a type other than an integer, or nil. MariaDB's UUID has none, as
// it does not sort as it is spelt.
func (t mysqlType) numbering() *dialect.Scale {
	switch t.base {
	case "binary", "varbinary":
		return hexScale(t.size)
	case "date":
		return timeScale(time.DateOnly, 24*time.Hour)
	case "datetime":
		return timeScale(strings.TrimSuffix(time.DateTime+"."+strings.Repeat("0", t.size), "."), dialect.TickOfDigits(t.size))
	case "timestamp":
		return epochScale(dialect.TickOfDigits(t.size))
	}
	return nil
}
