package readings

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A Lister returns the names of all files in and below a directory or, given the
// name of a file, that name alone. Names have forward slashes and start with the
// directory as given, unless it is ".". If there is no such thing, it returns
// nothing or an error that matches fs.ErrNotExist.
type Lister func(name string) ([]string, error)

// ListFS returns a Lister for a file system. It follows links to files only.
func ListFS(fsys fs.FS) Lister {
	return func(name string) (files []string, err error) {
		err = fs.WalkDir(fsys, name, func(found string, d fs.DirEntry, err error) error {
			switch {
			case err != nil && found != name: // an unreadable folder, which may not be wanted
				files = append(files, found+"/")
			case err != nil:
				return err
			case d.Type()&fs.ModeSymlink != 0:
				if info, err := fs.Stat(fsys, found); err != nil || !info.IsDir() {
					files = append(files, found)
				}
			case !d.IsDir():
				files = append(files, found)
			}
			return nil
		})
		return files, err
	}
}

// Expand returns the files that names, directories and globs stand for, sorted
// and each once. A directory stands for the data files in and below it. In a
// glob, ** matches any number of folders.
func Expand(patterns []string, list Lister) ([]string, error) {
	var all []string
	for _, pattern := range patterns {
		files, err := expand(pattern, list)
		if err != nil {
			return nil, err
		}
		all = append(all, files...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

func expand(pattern string, list Lister) ([]string, error) {
	if trimmed := strings.TrimRight(pattern, "/"); trimmed != "" {
		pattern = trimmed
	}
	// A name may hold brackets and still be meant as it stands.
	files, err := listAll(pattern, list)
	if slices.Contains(files, pattern) {
		return []string{pattern}, nil
	}
	wild := strings.IndexAny(pattern, "*?[")
	if len(files) == 0 && wild >= 0 {
		return glob(pattern, wild, list)
	}
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, notFound(pattern)
	}
	if files, err = under(pattern, files); len(files) == 0 && err == nil {
		err = &Error{File: pattern, Cause: "the directory holds no CSV, Parquet or Arrow file", Remedy: "name the files with a glob such as DIR/*.asc"}
	}
	return files, err
}

func listAll(name string, list Lister) ([]string, error) {
	files, err := list(name)
	switch {
	case err == nil || errors.Is(err, fs.ErrNotExist):
		return files, nil
	case errors.Is(err, fs.ErrPermission):
		return nil, forbidden(name)
	default:
		return nil, fmt.Errorf("list %s: %w", name, err)
	}
}

// below returns a name relative to a directory.
func below(dir, name string) string {
	if dir == "." {
		return name
	}
	return strings.TrimPrefix(strings.TrimPrefix(name, dir), "/")
}

// under returns the data files among those of a directory.
func under(dir string, files []string) ([]string, error) {
	full := map[string]string{}
	var names []string
	for _, file := range files {
		name := below(dir, file)
		if strings.HasSuffix(name, "/") && !hidden(name) {
			return nil, forbidden(file)
		}
		full[name], names = file, append(names, name)
	}
	names = dataFiles(names)
	for i, name := range names {
		names[i] = full[name]
	}
	return names, nil
}

func glob(pattern string, wild int, list Lister) ([]string, error) {
	dir := "."
	if slash := strings.LastIndexByte(pattern[:wild], '/'); slash >= 0 {
		dir = pattern[:max(slash, 1)]
	}
	if _, err := path.Match(below(dir, pattern), ""); err != nil {
		return nil, &Error{File: pattern, Cause: "there is no such file, and it is not a valid glob", Remedy: "check its brackets"}
	}
	files, err := listAll(dir, list)
	if err != nil {
		return nil, err
	}
	var matches, inFolders []string
	parts := strings.Split(below(dir, pattern), "/")
	for _, file := range files {
		name := strings.Split(below(dir, file), "/")
		if parts[len(parts)-1] != "**" && name[len(name)-1] != "" && match(parts, name) {
			matches = append(matches, file)
		} else if match(append(slices.Clip(parts), "**"), name) {
			inFolders = append(inFolders, file)
		}
	}
	if inFolders, err = under(dir, inFolders); len(matches)+len(inFolders) == 0 && err == nil {
		err = &Error{File: pattern, Cause: "no file matches", Remedy: "check the path"}
	}
	return append(matches, inFolders...), err
}

// match reports whether the parts of a name match those of a glob.
func match(pattern, name []string) bool {
	// reached[i] is set if the pattern so far matches the first i parts.
	reached := make([]bool, len(name)+1)
	reached[0] = true
	for _, p := range pattern {
		next := make([]bool, len(reached))
		for i := range next {
			visible := i > 0 && (!strings.HasPrefix(name[i-1], ".") || strings.HasPrefix(p, "."))
			if p == "**" {
				next[i] = reached[i] || visible && next[i-1]
			} else if visible && reached[i-1] {
				next[i], _ = path.Match(p, name[i-1])
			}
		}
		reached = next
	}
	return reached[len(name)]
}

// hidden reports whether a relative name is one that tools keep for themselves.
func hidden(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return strings.HasPrefix(part, ".") || strings.HasPrefix(part, "_") && !strings.Contains(part, "=") || strings.HasPrefix(part, "~$")
	})
}

// dataFiles picks the tables among the relative names in a directory or archive.
// Names ending in .txt and the like count only if there are no others, because
// they are as often notes.
func dataFiles(names []string) []string {
	for _, extensions := range [][]string{
		{".csv", ".tsv", ".parquet", ".parq", ".pq", ".arrow", ".arrows", ".feather", ".ipc", ".zip"},
		{".txt", ".dat", ".tab", ".xyz"},
	} {
		files := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			base := strings.TrimSuffix(strings.ToLower(path.Base(name)), ".gz")
			return hidden(name) || strings.HasSuffix(name, "/") || strings.HasPrefix(base, "readme") || !slices.Contains(extensions, path.Ext(base))
		})
		if len(files) > 0 {
			return files
		}
	}
	return nil
}

func sameName(a, b string) bool { return path.Clean(a) == path.Clean(b) }
