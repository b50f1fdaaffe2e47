package ingest

import (
	"cmp"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/text"
)

var (
	flywayFile   = text.Pattern(`^V(\d+([._]\d+)*)(__.*)?\.sql$`)
	flywayRepeat = text.Pattern(`^R__.*\.sql$`)
	flywayUndo   = text.Pattern(`^U\d+([._]\d+)*(__.*)?\.sql$`)
	downFile     = text.Pattern(`(?i)(^|[._])down\.sql$`)
	numbered     = text.Pattern(`^(\d+)([_.-]|$)`)
	codeFile     = text.Pattern(`^(\d+_.*\.go|V\d[\d._]*__.*\.(java|kt))$`)
	// section starts the up or down part of a file of goose or dbmate.
	section = text.Pattern(`(?i)^--[ \t]*(?:\+goose[ \t]+|migrate:)(up|down)\b`)
)

// migrationsIn lists the files of a folder that go up, in the order that its runner applies them.
func migrationsIn(folder fs.FS, name string) ([]string, error) {
	var files []string
	err := fs.WalkDir(folder, ".", func(file string, entry fs.DirEntry, err error) error {
		switch base := path.Base(file); {
		case err != nil:
			return diag.Refuse(BadFolder, "cannot read %s: %v", name, err).WithHint("name a folder that you may read")
		case file != "." && strings.HasPrefix(base, ".") && entry.IsDir():
			return fs.SkipDir
		case codeFile().MatchString(base) && !strings.HasSuffix(base, "_test.go"):
			return diag.Refuse(BadFolder, "%s is a migration written in code, which cannot be read", path.Join(name, file)).
				WithHint("import the database that the migrations built, by its URL or from its pg_dump")
		case !entry.IsDir() && strings.EqualFold(path.Ext(base), ".sql") && base[0] != '.' && !downFile().MatchString(base) && !flywayUndo().MatchString(base):
			files = append(files, file)
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = diag.Refuse(BadFolder, "%s holds no .sql files", name).WithHint("name the folder that holds the migrations")
	}
	if slices.ContainsFunc(files, func(file string) bool { return flywayFile().MatchString(path.Base(file)) }) {
		return inFlywayOrder(files, name)
	}
	// Runners that number their files compare the numbers, so 10 follows 9 even with no zeros in front.
	if !slices.ContainsFunc(files, func(file string) bool { return !numbered().MatchString(file) || strings.Contains(file, "/") }) {
		slices.SortStableFunc(files, func(a, b string) int {
			return compareNumbers(numbered().FindStringSubmatch(a)[1], numbered().FindStringSubmatch(b)[1])
		})
	}
	return files, err
}

// inFlywayOrder sorts by version, whatever the subfolder, with the repeatable migrations last.
func inFlywayOrder(files []string, folder string) ([]string, error) {
	version := func(file string) []string {
		if match := flywayFile().FindStringSubmatch(path.Base(file)); match != nil {
			return append([]string{"0"}, strings.FieldsFunc(match[1], func(r rune) bool { return r == '.' || r == '_' })...)
		}
		return []string{"1"}
	}
	description := func(file string) string {
		return strings.ReplaceAll(strings.TrimSuffix(path.Base(file), ".sql"), "_", " ")
	}
	for _, file := range files {
		if base := path.Base(file); !flywayFile().MatchString(base) && !flywayRepeat().MatchString(base) {
			return nil, diag.Refuse(BadFolder, "%s is among Flyway's migrations, and has no place in their order", path.Join(folder, file)).
				WithHint("move it out of the folder, and name it as a source of its own if it is needed")
		}
	}
	slices.SortStableFunc(files, func(a, b string) int {
		return cmp.Or(slices.CompareFunc(version(a), version(b), compareNumbers), cmp.Compare(description(a), description(b)))
	})
	return files, nil
}

func compareNumbers(a, b string) int {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

// upPart blanks the down parts of a file, and keeps its line numbers.
func upPart(content string) string {
	if !strings.Contains(content, "+goose") && !strings.Contains(content, "migrate:") {
		return content
	}
	var up strings.Builder
	done, down := 0, false
	write := func(end int) {
		if part := content[done:end]; down {
			up.WriteString(strings.Repeat("\n", strings.Count(part, "\n")))
		} else {
			up.WriteString(part)
		}
		done = end
	}
	for comment := range comments(content) {
		match := section().FindStringSubmatch(comment.Text)
		if before := strings.TrimRight(content[:comment.At], " \t"); match != nil && (before == "" || strings.ContainsAny(before[len(before)-1:], "\r\n")) {
			write(comment.At)
			down = strings.EqualFold(match[1], "down")
		}
	}
	write(len(content))
	return up.String()
}

// comments yields those of a script, and so nothing that only looks like one in a string or in a COPY's rows.
func comments(script string) iter.Seq[pgsql.Token] {
	return func(yield func(pgsql.Token) bool) {
		from := 0
		scan := func(to int) bool {
			for t := range pgsql.Scan(script[from:to]) {
				if t.At += from; t.Kind == pgsql.CommentToken && !yield(t) {
					return false
				}
			}
			return true
		}
		for stmt, err := range pgsql.Statements(script) {
			if err == nil && (stmt.Meta || stmt.Rows != "") {
				if !scan(stmt.At) {
					return
				}
				from = stmt.End
			}
		}
		scan(len(script))
	}
}
