package chunker

import (
	"context"
	"math"

	"github.com/splitsql/splitsql/internal/checkpoint"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/rewrite"
)

// PageExtent is Extent for a query that may have a LIMIT or an OFFSET.
func PageExtent(ctx context.Context, c dialect.Conn, scan *rewrite.Scan) ([]checkpoint.Span, error) {
	var page checkpoint.Span
	var err error
	skip, count := scan.Page()
	if count == 0 {
		return nil, nil
	}
	if skip > 0 {
		if page.After, err = nth(ctx, c, scan, skip); page.After == nil {
			return nil, err
		}
	}
	if count < math.MaxInt64-skip {
		if page.Through, err = nth(ctx, c, scan, skip+count); err != nil {
			return nil, err
		}
	}
	if page.Through == nil {
		all, err := Extent(ctx, c, scan)
		if len(all) == 0 {
			return nil, err
		}
		page.Through = all[0].Through
	}
	if page.IsEmpty() {
		return nil, nil
	}
	return []checkpoint.Span{page}, nil
}

// nth returns the key of row number n of the query, or nil if it has fewer.
func nth(ctx context.Context, c dialect.Conn, scan *rewrite.Scan, n int64) (checkpoint.Tuple, error) {
	statement, places, width := scan.Nth(n)
	values, err := firstRow(ctx, c, statement, width)
	if values == nil {
		return nil, err
	}
	key := make([]any, len(places))
	for i, place := range places {
		key[i] = values[place]
	}
	return scan.Decode(key)
}
