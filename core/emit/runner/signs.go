package runner

import (
	"path"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql/syntax"
)

// These patterns find files that must not be read as plain SQL for PostgreSQL.

var (
	sqlLike = text.Pattern(`(?i)\.(sql|pgsql|psql|ddl)(\.(gz|tmpl|tpl|j2|jinja2?|erb|in|template))?$|(^|/)(?-i:V\d[\d._]*|R)__[^/.]*\.\w+$`)

	downWords  = strings.Fields("down dn undo rollback revert reverse downgrade backward backwards prev teardown uninstall")
	downFolder = text.Pattern(`(?i)(^|/)(downs?|undos?|rollbacks?|reverts?|downgrades?|verify)/`)

	otherDialects = strings.Fields("mysql mariadb sqlite sqlite3 mssql sqlserver oracle cockroach cockroachdb crdb clickhouse h2 hsqldb db2 spanner duckdb tidb")
)

// directiveWords are in every comment that is a mark of some runner.
var directiveWords = []string{"down", "undo", "rollback", "rever", "backward", "migrat", "+goose", "atlas:", "liquibase", "drop below", "tern:", "--! "}

func mayBeDirective(comment string) bool {
	lower := strings.ToLower(comment)
	return slices.ContainsFunc(directiveWords, func(word string) bool { return strings.Contains(lower, word) })
}

// directives returns the comments of a script that may be directives for a runner. It skips strings and the rows of a COPY.
func directives(sql string) []syntax.Token {
	if !anyCommentLine(sql, "--", mayBeDirective) && !anyCommentLine(sql, "/*", mayBeDirective) {
		return nil
	}
	return slices.DeleteFunc(scriptTokens(sql), func(t syntax.Token) bool { return t.Kind != syntax.CommentToken || !mayBeDirective(t.Text) })
}

// anyCommentLine tests each line from where a comment may open, which is much faster than scanning the SQL.
func anyCommentLine(sql, opener string, test func(line string) bool) bool {
	for {
		at := strings.Index(sql, opener)
		if at < 0 {
			return false
		}
		line, rest, _ := strings.Cut(sql[at:], "\n")
		if test(line) {
			return true
		}
		sql = rest
	}
}

// scriptTokens returns the tokens of a script, with its comments, and without psql's commands and the rows of a COPY.
func scriptTokens(sql string) (tokens []syntax.Token) {
	from := 0
	scan := func(to int) {
		for t := range syntax.Scan(sql[from:to]) {
			t.At += from
			tokens = append(tokens, t)
		}
	}
	for stmt, err := range syntax.Statements(sql) {
		if err == nil && (stmt.Meta || stmt.Rows != "") {
			scan(stmt.At)
			from = stmt.End
		}
	}
	scan(len(sql))
	return tokens
}

func hasInvisible(s string) bool {
	at, _ := text.Invisible(s)
	return at >= 0
}

// refuseInvisibleInMarks refuses a comment for a runner that holds a character such as a no-break space, and so does not say what it seems to.
func (s *script) refuseInvisibleInMarks(layout *Layout) error {
	if !anyCommentLine(s.Text, "--", hasInvisible) {
		return nil
	}
	patterns := []matcher{gooseMark, dbmateMark, sqlMigrateMark, atlasMark, ternMark, liquibaseMark, downMark}
	if layout.marks != nil {
		patterns = append(patterns, layout.marks)
	}
	if layout.Name == "liquibase" {
		patterns = append(patterns, liquibaseDirective)
	}
	for _, t := range scriptTokens(s.Text) {
		at, name := text.Invisible(t.Text)
		if t.Kind != syntax.CommentToken || at < 0 {
			continue
		}
		for _, replacement := range []rune{' ', -1} {
			visible := strings.Map(func(r rune) rune {
				if hasInvisible(string(r)) {
					return replacement
				}
				return r
			}, t.Text)
			if slices.ContainsFunc(patterns, func(pattern matcher) bool { return pattern().MatchString(visible) }) {
				return diag.Refuse(syntax.SyntaxError, "this comment is for a migration runner, and holds %s", name).At(s.placeAt(t.At + at)).
					WithHint("put a plain space in its place")
			}
		}
	}
	return nil
}

// refuseDownFiles refuses files that seem to be downs, among those that would run, unless the layout was named.
func (f *folder) refuseDownFiles(files []string) error {
	if f.options.Runner != "" {
		return nil
	}
	for _, file := range files {
		if seemsDown(file, files) || namesItsUp(file, files) || isFlywayUndo(file, files) || strings.Contains(file, "/") && downFolder().MatchString(file) {
			return diag.Refuse(BadFolder, "%s looks like a down migration, but no layout that fits this folder treats it as one", f.show(file)).
				WithHint("leave such files out with --exclude, or name the layout with --runner if they run")
		}
	}
	return nil
}

// cutDownWord returns what comes before the last word of a SQL file's name, if that is a word for a down.
func cutDownWord(name string) (start, separator string, found bool) {
	stem := strings.TrimSuffix(name, path.Ext(name))
	word := strings.LastIndexAny(stem, "._-") + 1
	end := max(word-1, 0)
	return stem[:end], stem[end:word], isSQL(name) && slices.Contains(downWords, strings.ToLower(stem[word:]))
}

// seemsDown takes a name such as 3_thumbs_down.sql for a down only where another file has the same version or the same start.
func seemsDown(file string, files []string) bool {
	dir, name := path.Split(file)
	start, separator, found := cutDownWord(name)
	if !found {
		return false
	}
	return start == "" || separator == "." || slices.ContainsFunc(files, func(other string) bool {
		otherDir, otherName := path.Split(other)
		sameVersion := leadingNumber(name) != "" && leadingNumber(name) == leadingNumber(otherName)
		return other != file && otherDir == dir && (sameVersion || strings.HasPrefix(otherName, start+".") || strings.HasPrefix(otherName, start+separator+"up"))
	})
}

// namesItsUp reports whether a name is another file's with a word for a down put in, as in rollback_1_a.sql or 1_down_a.sql.
// A later migration such as 2_revert_a.sql has a version of its own.
func namesItsUp(file string, files []string) bool {
	words := nameWords(file)
	at := slices.IndexFunc(words, func(word string) bool { return slices.Contains(downWords, word) })
	if at < 0 || at == len(words)-1 {
		return false
	}
	before, after := words[:at], words[at+1:]
	return slices.ContainsFunc(files, func(other string) bool {
		theirs := slices.DeleteFunc(nameWords(other), func(word string) bool { return word == "up" })
		switch {
		case other == file || len(theirs) == 0:
			return false
		case at == 0 && leadingNumber(theirs[0]) != "" && (theirs[0] == after[0] || slices.Equal(theirs[1:], after)):
			return true // it gives only the version, or only the words after it
		}
		return slices.Equal(theirs, slices.Concat(before, after))
	})
}

// isFlywayUndo reports whether a file such as U2__a.sql has a V file of its version.
func isFlywayUndo(file string, files []string) bool {
	if !strings.HasPrefix(path.Base(file), "U") {
		return false
	}
	undo := flywayFile().FindStringSubmatch(file)
	return undo != nil && slices.ContainsFunc(files, func(other string) bool {
		match := flywayFile().FindStringSubmatch(other)
		return match != nil && match[1] == "V" && match[2] == undo[2]
	})
}

func nameWords(file string) []string {
	stem := strings.ToLower(strings.TrimSuffix(path.Base(file), path.Ext(file)))
	return strings.FieldsFunc(stem, func(r rune) bool { return strings.ContainsRune("._- ", r) })
}

// RefuseDowns refuses files that were named one by one, as by a shell's pattern, if there are both ups and downs among them.
func RefuseDowns(files []string, options ReadOptions) error {
	if len(files) < 2 {
		return nil
	}
	f := &folder{options: options}
	if err := f.refuseDownFiles(slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		_, _, isNamedSo := cutDownWord(path.Base(file))
		return !isNamedSo && downFolder().MatchString(file)
	})); err != nil {
		return diag.From(err).WithHint("name the folder in place of its files, or leave the downs out with --exclude")
	}
	return nil
}

func isPostgres(dialect string) bool {
	return slices.Contains([]string{"postgres", "postgresql", "pg", "pgsql", "pgx"}, strings.ToLower(dialect))
}

func (f *folder) otherDialect(file, dialect string) error {
	return diag.Refuse(Dialect, "%s says that the migrations are for %s", f.show(file), dialect).WithHint("name the folder of the migrations for PostgreSQL")
}

// refuseDialects refuses a folder with files for other databases: in a subfolder of that name, with it between dots,
// or with it in a name that another file has with PostgreSQL's.
func (f *folder) refuseDialects() error {
	files := f.sql()
	for _, file := range files {
		dir, name := path.Split(file)
		for _, word := range strings.FieldsFunc(file, func(r rune) bool { return strings.ContainsRune("/._-", r) }) {
			if !slices.Contains(otherDialects, strings.ToLower(word)) {
				continue
			}
			hasTwin := slices.ContainsFunc([]string{"postgres", "postgresql", "pg", "pgsql"}, func(ours string) bool { return f.has(strings.Replace(file, word, ours, 1)) })
			pattern := "*" + word + "*"
			if strings.Contains("/"+dir, "/"+word+"/") {
				pattern = word
			} else if !hasTwin && !strings.Contains("."+name, "."+word+".") {
				continue
			}
			return diag.Refuse(Dialect, "%s holds files for another database, such as %s for %s", f.name, f.show(file), word).
				WithHint("name the folder of those for PostgreSQL, or leave the others out, as with --exclude '%s'", pattern)
		}
	}
	return nil
}
