package sqltext

import (
	"strings"
	"testing"
)

func TestPartialLeavesGroupsAndOrderToEachChunk(t *testing.T) {
	for text, ending := range map[string]string{
		"SELECT count(*), sum(v) FROM t WHERE v > 0":          "",
		"SELECT g, sum(v) FROM t GROUP BY g":                  "GROUP BY g",
		"SELECT v FROM t ORDER BY v DESC, id":                 "ORDER BY v DESC, id",
		"SELECT g, sum(v) FROM t GROUP BY g ORDER BY sum(v);": "GROUP BY g ORDER BY sum(v)",
	} {
		s := AnalyzePartial(text, Syntax{Flavor: MySQL})
		if s.Select == nil {
			t.Errorf("%s: refused: %s", text, s.Refusal)
		} else if sel := s.Select; !sel.Partial || s.Ordered || (len(sel.GroupBy) > 0) != strings.Contains(ending, "g ORDER BY") || s.Slice(sel.Grouping) != ending {
			t.Errorf("%s: got %+v", text, sel)
		}
	}
}
