// Package runner lays a migration out as the files that a migration runner applies.
package runner

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/oplog"
)

// The codes of this package.
const (
	Unknown      diag.Code = "runner-unknown"
	CannotCarry  diag.Code = "runner-cannot-carry"
	Unwritable   diag.Code = "runner-folder-unwritable"
	NeedsSetting diag.Code = "runner-needs-setting"
)

// Name is a runner's name.
type Name string

// File is one file for a runner's folder.
type File struct{ Name, Text string }

// Runner is how one runner wants its files.
type Runner struct {
	// wraps says that it opens a transaction around a file, unless the file tells it not to.
	wraps bool
	// nests says that it also reads subfolders, and byName that it orders files by name and not by number.
	nests, byName bool
	// aloneNeeds is the setting without which it cannot run a concurrent index build, if there is one.
	aloneNeeds string
	// marker matches a line that the runner would take for one of its own.
	marker func() *regexp.Regexp
	files  func(m migration) []File
}

// migration is one version: a transaction of the up script, or one of its steps that runs alone.
type migration struct {
	version, name, up, down string
	// noTransaction says that the runner must not open a transaction.
	noTransaction bool
}

var (
	// It sends a file as one query, and opens no transaction.
	golangMigrateOutput = Runner{files: func(m migration) []File {
		return []File{{m.version + "_" + m.name + ".up.sql", m.up}, {m.version + "_" + m.name + ".down.sql", m.down}}
	}}
	gooseOutput = Runner{wraps: true, marker: text.Pattern(`(?m)^\s*--.*\+goose.*`), files: func(m migration) []File {
		// As one statement, a section keeps its semicolons and its connection.
		section := func(way, sql string) string {
			if !strings.Contains(sql, ";") {
				return "-- +goose " + way + "\n" + sql
			}
			return "-- +goose " + way + "\n-- +goose StatementBegin\n" + sql + "-- +goose StatementEnd\n"
		}
		return []File{{m.version + "_" + m.name + ".sql", when(m.noTransaction, "-- +goose NO TRANSACTION\n") + section("Up", m.up) + "\n" + section("Down", m.down)}}
	}}
	dbmateOutput = Runner{wraps: true, byName: true, marker: text.Pattern(`(?m)^--\s*migrate:(up|down).*`), files: func(m migration) []File {
		options := when(m.noTransaction, " transaction:false") + "\n"
		return []File{{m.version + "_" + m.name + ".sql", "-- migrate:up" + options + m.up + "\n-- migrate:down" + options + m.down}}
	}}
	// It holds its own lock in an open transaction, which a concurrent build would wait for without end.
	flywayOutput = Runner{wraps: true, nests: true, aloneNeeds: "flyway.postgresql.transactional.lock=false", files: func(m migration) []File {
		var files []File
		for _, file := range []File{{"V" + m.version + "__" + m.name + ".sql", m.up}, {"U" + m.version + "__" + m.name + ".sql", m.down}} {
			files = append(files, file)
			if conf := when(m.noTransaction, "executeInTransaction=false\n") + when(strings.Contains(file.Text, "${"), "placeholderReplacement=false\n"); conf != "" {
				files = append(files, File{file.Name + ".conf", conf})
			}
		}
		return files
	}}
)

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// Files lays out a script that was written for a runner. Each transaction is a version of its own, with its own down,
// so that a run that fails can go on from there.
func (r Runner) Files(up *emit.Script, name string, versions *Versions, digests map[oplog.OpID]string) ([]File, error) {
	var files []File
	parts := up.Parts()
	for i, part := range parts {
		m := migration{version: versions.Next(), name: slug(cmp.Or(name, up.Steps[0].Title)), noTransaction: part.Steps[0].Alone}
		if r.byName && versions.outgrown() {
			return nil, diag.Refuse(CannotCarry, "the runner orders files by name, so version %s would run before those with fewer digits", m.version).
				WithHint("pad the folder's versions with zeros, in the files' names and in schema_migrations")
		}
		if len(parts) > 1 {
			m.name += fmt.Sprintf("_%d_of_%d", i+1, len(parts))
		}
		down, err := part.Reverse()
		if err != nil {
			return nil, err
		}
		m.noTransaction = m.noTransaction || len(down.Parts()) > 1
		m.down = cmp.Or(r.text(down, m.noTransaction), "-- This changed no schema, and data records are not undone.\n")
		m.up = r.text(part, m.noTransaction)
		if i == 0 {
			title, rest, _ := strings.Cut(m.up, "\n")
			m.up = title + listOps(up.Ops, digests) + rest
		}
		if r.marker != nil && r.marker().MatchString(m.up+m.down) {
			return nil, diag.Refuse(CannotCarry, "the SQL holds a line that the runner would read as its own: %s", strings.TrimSpace(r.marker().FindString(m.up+m.down))).
				WithHint("reword that line in the function body, comment or raw script that has it")
		}
		files = append(files, r.files(m)...)
	}
	return files, nil
}

// Advisories say what the runner must be told before it applies a script.
func (r Runner) Advisories(script *emit.Script) []diag.Advisory {
	if r.aloneNeeds == "" || !slices.ContainsFunc(script.Steps, func(step emit.Step) bool { return step.Alone }) {
		return nil
	}
	return []diag.Advisory{diag.Warn(NeedsSetting, "a CONCURRENTLY step waits for ever on the transaction that holds the runner's lock").WithHint("set %s", r.aloneNeeds)}
}

func (r Runner) text(script *emit.Script, noTransaction bool) string {
	fitted := *script
	if len(script.Steps) == 1 && script.Steps[0].Alone {
		// Runners send a file as one query, and a second statement would make that a transaction.
		return script.WithoutSettings().Text()
	}
	if r.wraps && !noTransaction {
		fitted.Envelope = emit.Caller
	}
	return fitted.Text()
}

var (
	wordStart = text.Pattern(`([a-z])([A-Z])`)
	notWord   = text.Pattern(`[^a-z0-9]+`)
)

// slug turns words into a part of a file's name.
func slug(words string) string {
	const longest = 60
	words = notWord().ReplaceAllString(strings.ToLower(wordStart().ReplaceAllString(words, "${1}_$2")), "_")
	return cmp.Or(strings.Trim(words[:min(len(words), longest)], "_"), "migration")
}
