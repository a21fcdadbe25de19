package readings

import (
	"path"
	"slices"
	"strings"
)

var (
	dataExtensions = []string{".csv", ".tsv", ".parquet", ".parq", ".pq", ".arrow", ".arrows", ".feather", ".ipc", ".zip"}
	// textExtensions are as often those of notes as of tables.
	textExtensions = []string{".txt", ".dat", ".tab", ".xyz"}
)

// IsData reports whether a file met in a directory is to be read, by its name.
func IsData(name string) bool { return hasExtension(name, dataExtensions) }

func hasExtension(name string, extensions []string) bool {
	base := strings.TrimSuffix(strings.ToLower(path.Base(name)), ".gz")
	return slices.Contains(extensions, path.Ext(base)) && !strings.HasPrefix(base, "readme") && !strings.HasPrefix(base, ".")
}

// dataMembers picks the tables among the members of an archive.
func dataMembers(names []string) (tables []string) {
	for _, extensions := range [][]string{dataExtensions, textExtensions} {
		tables = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return strings.HasSuffix(name, "/") || !hasExtension(name, extensions)
		})
		if len(tables) > 0 {
			break
		}
	}
	return tables
}
