package export

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestFolderNames(t *testing.T) {
	plain := []string{"orders", "Order Lines", "sales.orders", "a_b", "größe", "注文"}
	odd := []string{
		"../up", "..", ".", "a/b", `a\b`, "a%2Fb", "manifest.json", "MANIFEST.JSON", "Case", "case", "", ".splitsql", "dot.", "space ",
		"nul", "CON.txt", "c:", "caf\u00e9", "cafe\u0301", "\xff", strings.Repeat("é", 200), strings.Repeat("é", 201), strings.Repeat(".", 250),
	}
	var tables []Table
	for _, name := range slices.Concat(plain, odd) {
		tables = append(tables, Table{Name: name, ID: name})
	}
	names := folderNames(tables)
	if !slices.Equal(names[:len(plain)], plain) {
		t.Errorf("plain names became %q", names[:len(plain)])
	}
	seen := map[string]bool{manifestName: true, "nul": true, "con.txt": true}
	for i, name := range names {
		key := strings.ReplaceAll(strings.ToLower(name), "e\u0301", "\u00e9")
		if seen[key] || !plainName(name) || !filepath.IsLocal(name) || len(name) > 240 || strings.ContainsAny(name, `:*?"<>|`) || strings.TrimRight(name, ". ") != name {
			t.Errorf("the table %q gets the folder %q", tables[i].Name, name)
		}
		seen[key] = true
	}
	slices.Reverse(tables)
	if slices.Reverse(names); !slices.Equal(folderNames(tables), names) {
		t.Error("the folders depend on the order of the tables")
	}
}
