package main

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"time"
)

type rowSource interface {
	Next() bool
	Scan(dest ...any) error
	Err() error
}

// tally is the consumer of every reader in Go. It scans into variables and
// digests them, cheaply so that it does not hide the readers' differences.
type tally struct {
	dest   []any
	key    any // the destination of the column that is summed
	hashes int

	rows, sum int64
	digest    uint64
	firstRow  time.Time
}

func newTally(work workload, hashes int) *tally {
	t := &tally{hashes: hashes}
	for _, letter := range work.Shape {
		switch letter {
		case 'i':
			t.dest = append(t.dest, new(int64))
		case 'a':
			t.dest = append(t.dest, new(any))
		case 'f':
			t.dest = append(t.dest, new(float64))
		case 's':
			t.dest = append(t.dest, new(string))
		case 'b':
			t.dest = append(t.dest, new([]byte))
		case 't':
			t.dest = append(t.dest, new(time.Time))
		}
	}
	t.key = t.dest[work.Sum]
	return t
}

func (t *tally) read(rows rowSource) error {
	for rows.Next() {
		if err := rows.Scan(t.dest...); err != nil {
			return err
		}
		if t.rows == 0 {
			t.firstRow = time.Now()
		}
		t.rows++
		switch key := t.key.(type) {
		case *int64:
			t.sum += *key
		case *any:
			n, _ := (*key).(int64) // any other type gives a wrong sum
			t.sum += n
		}
		t.digest += t.rowDigest()
	}
	return rows.Err()
}

func (t *tally) rowDigest() (digest uint64) {
	for _, dest := range t.dest {
		var word uint64
		switch v := dest.(type) {
		case *int64:
			word = uint64(*v)
		case *float64:
			word = math.Float64bits(*v)
		case *string:
			word = sketch(*v)
		case *[]byte:
			word = sketch(*v)
		case *time.Time:
			word = uint64(v.UnixNano())
		case *any:
			word = sketchAny(*v)
		}
		digest = (digest ^ word) * 1099511628211
	}
	if t.hashes == 0 {
		return digest
	}
	var block [sha256.Size]byte
	binary.LittleEndian.PutUint64(block[:], digest)
	for range t.hashes {
		block = sha256.Sum256(block[:])
	}
	return binary.LittleEndian.Uint64(block[:])
}

// sketch packs the length of text with its first and last byte.
func sketch[T string | []byte](text T) uint64 {
	if len(text) == 0 {
		return 0
	}
	return uint64(len(text))<<16 | uint64(text[0])<<8 | uint64(text[len(text)-1])
}

func sketchAny(value any) uint64 {
	switch v := value.(type) {
	case int64:
		return uint64(v)
	case string:
		return sketch(v)
	case []byte:
		return sketch(v)
	default:
		return 0
	}
}
