package ingest

import (
	"os"
	"path/filepath"

	"example.com/retrofit/core/text"
)

// Read reads files, standard input for "-", and folders of migrations, of which it keeps the up parts.
// Relative paths start from dir.
func Read(dir string, paths ...string) ([]Source, error) {
	var sources []Source
	for _, name := range paths {
		if name == "-" {
			content, err := text.Read(name)
			if err != nil {
				return nil, err
			}
			sources = append(sources, Source{"standard input", upPart(content)})
			continue
		}
		path, files := name, []string{""}
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, name)
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			if files, err = migrationsIn(os.DirFS(path), name); err != nil {
				return nil, err
			}
		}
		for _, file := range files {
			content, err := text.ReadAs(filepath.Join(name, file), filepath.Join(path, file))
			if err != nil {
				return nil, err
			}
			sources = append(sources, Source{filepath.Join(name, file), upPart(content)})
		}
	}
	return sources, nil
}
