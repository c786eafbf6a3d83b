package pgxwire

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/splitsql/splitsql/internal/rowbuf"
)

// layout is a wire encoding that newRow can read without a codec.
type layout uint8

const (
	layoutUnknown layout = iota
	layoutString
	layoutBytes
	layoutBool
	layoutInt2
	layoutInt4
	layoutInt8
	layoutFloat4
	layoutFloat8
	layoutDate
	layoutTimestamp
	layoutTimestamptz
)

const (
	// epoch is 2000-01-01, from which PostgreSQL counts, in Unix seconds.
	epoch         = 946_684_800
	secondsPerDay = 24 * 60 * 60

	// Times within some 5,000 years of the epoch are ordinary. The infinities and the ends of
	// PostgreSQL's range lie beyond, and are left to the codec.
	ordinaryDays   = 2_000_000
	ordinaryMicros = ordinaryDays * secondsPerDay * 1_000_000
)

// newRow makes a row of b from wire values. A value that is in any way odd goes to the column's codec,
// which so also words the errors. This is the innermost loop of a scan, and is one function because
// a call would cost as much as a cell.
func newRow(b *rowbuf.Batch, decoders []decoder, values [][]byte) (rowbuf.Row, error) {
	r := b.NewRow()
	for i, src := range values {
		switch layout := decoders[i].layout; {
		case src == nil:
			r = r.Null()
		case layout == layoutString:
			r = r.Text(src)
		case layout == layoutInt8 && len(src) == 8:
			r = r.Int64(int8At(src))
		case layout == layoutInt4 && len(src) == 4:
			r = r.Int64(int4At(src))
		case layout == layoutDate && len(src) == 4 && within(int4At(src), ordinaryDays):
			r = r.UTC(epoch+int4At(src)*secondsPerDay, 0)
		case layout == layoutTimestamptz && len(src) == 8 && within(int8At(src), ordinaryMicros):
			r = b.AppendTime(r, timeAt(src))
		case layout == layoutTimestamp && len(src) == 8 && within(int8At(src), ordinaryMicros):
			r = b.AppendTime(r, timeAt(src).UTC())
		case layout == layoutFloat8 && len(src) == 8:
			r = r.Float64(math.Float64frombits(binary.BigEndian.Uint64(src)))
		case layout == layoutBool && len(src) == 1 && src[0] <= 1:
			r = r.Bool(src[0] == 1)
		case layout == layoutBytes:
			r = r.Bytes(src)
		case layout == layoutInt2 && len(src) == 2:
			r = r.Int64(int64(int16(binary.BigEndian.Uint16(src))))
		case layout == layoutFloat4 && len(src) == 4:
			r = r.Float64(float64(math.Float32frombits(binary.BigEndian.Uint32(src))))
		default:
			switch decoded, err := decoders[i].decode(b, r, src); {
			case err == nil:
				r = decoded
			case rowbuf.DriversScan:
				r = b.AppendFailure(r, err)
			default:
				return nil, fmt.Errorf("convert field %d failed: %w", i, err)
			}
		}
	}
	return r, nil
}

func int4At(src []byte) int64     { return int64(int32(binary.BigEndian.Uint32(src))) }
func int8At(src []byte) int64     { return int64(binary.BigEndian.Uint64(src)) }
func timeAt(src []byte) time.Time { return time.UnixMicro(epoch*1_000_000 + int8At(src)) }
func within(v, limit int64) bool  { return -limit < v && v < limit }
