package runner

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mfridman/interpolate"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql/syntax"
)

// The layouts in which comments divide a file into an up part and a down part. Like their runners, these go by lines.

var (
	gooseMark      = text.Pattern(`(?i)^--\s*\+goose\s+(up|down|statementbegin|statementend|no transaction|envsub on|envsub off)\b`)
	dbmateMark     = text.Pattern(`^--\s*migrate:(up|down)(\s|$)`)
	sqlMigrateMark = text.Pattern(`^-- \+migrate\s+(Up|Down|StatementBegin|StatementEnd)(\s|$)`)
	nodeMark       = text.Pattern(`(?i)^--[\s-]*(up|down)\s+migration`)
	dbmateFile     = text.Pattern(`^\d[^/]*\.sql$`)
)

// sectioning is how one runner divides a file into parts.
type sectioning struct {
	mark matcher
	// skipsPreamble says that the runner skips SQL before the first mark. The others refuse it, and here it runs.
	skipsPreamble bool
	// needsUp is the mark without which the runner refuses a file, if it does.
	needsUp string
	// dropsMarks says that a mark inside a statement does not reach the server.
	dropsMarks bool
	// edit, if set, sees each line of an up part, with its mark's word if it has one. It returns false for a line that is left out.
	edit func(line *string, word string, number int) (bool, error)
}

// keepUp leaves the up parts of a script.
func (s *script) keepUp(way sectioning) error {
	hasMarks := s.folder.hasComment(s.file, way.mark)
	hasUp := slices.ContainsFunc(s.folder.comments[s.file], func(comment syntax.Token) bool { return markOn(comment.Text, way.mark) == "up" })
	// A file that is named by itself need not be one of the runner's.
	if !hasUp && way.needsUp != "" && (hasMarks || s.folder.only == "") && syntax.Tokenize(s.Text).Len() > 0 {
		return diag.Refuse(BadFolder, "%s has no %s line, so its runner refuses it", s.Name, way.needsUp).
			WithHint("add that line, or leave the file out with --exclude")
	}
	if !hasMarks {
		return nil
	}
	var up lineWriter
	part, number, offset := "", 0, 0
	for line := range strings.Lines(s.Text) {
		start := offset
		number, offset = number+1, offset+len(line)
		word := markOn(line, way.mark)
		kept := part == "up" || part == "" && !way.skipsPreamble
		if kept && way.edit != nil {
			var err error
			kept, err = way.edit(&line, word, number)
			if err != nil {
				return err
			}
		}
		switch {
		case word == "up" || word == "down":
			if part == "" && way.skipsPreamble {
				s.warnOfPreamble(s.Text[:start])
			}
			part = word
			fallthrough
		case word == "statementend":
			up.keep(";\n") // the statement before it may have none
		case !kept || word != "" && way.dropsMarks:
			up.skip()
		default:
			up.keep(line)
		}
	}
	s.Text = up.sql.String()
	return nil
}

func markOn(line string, mark matcher) string {
	line = strings.TrimSpace(line)
	if strings.HasPrefix(line, "--") {
		if match := mark().FindStringSubmatch(line); match != nil {
			return strings.ToLower(match[1])
		}
	}
	return ""
}

func (s *script) warnOfPreamble(preamble string) {
	if ts := syntax.Tokenize(preamble); ts.Len() > 0 {
		warning := diag.Warn(PassedOver, "the SQL at the top of %s is not read, since its runner does not run it", s.Name)
		warning.Place = diag.Place{File: s.Name, Line: s.placeAt(ts.Get(0).At).Line}
		s.folder.advisories = append(s.folder.advisories, warning)
	}
}

// versioned returns the files that a runner takes by their names, and refuses one that has its marks and no version.
func (f *folder) versioned(name, mark matcher) ([]string, error) {
	for _, file := range f.topSQL() {
		if !name().MatchString(file) && f.hasComment(file, mark) {
			if name().MatchString(strings.ToLower(file)) {
				return nil, diag.Refuse(BadFolder, "%s is written as a migration, and its runner reads only names that end in .sql, in lower case", f.show(file)).
					WithHint("rename it, or leave it out with --exclude")
			}
			return nil, diag.Refuse(BadFolder, "%s is written as a migration, and its name does not start with a version", f.show(file)).
				WithHint("give it one, or leave it out with --exclude")
		}
	}
	files := f.matching(name)
	return files, f.refuseDownFiles(slices.DeleteFunc(slices.Clone(files), func(file string) bool { return f.hasComment(file, mark) }))
}

func listGoose(f *folder) ([]entry, error) {
	files, err := f.versioned(numberedFile, gooseMark)
	if err != nil {
		return nil, err
	}
	return f.byUniqueNumber(files)
}

func gooseUp(s *script) error {
	substitutes := false
	return s.keepUp(sectioning{mark: gooseMark, needsUp: "-- +goose Up", dropsMarks: true, edit: func(line *string, word string, number int) (bool, error) {
		if strings.HasPrefix(word, "envsub") {
			substitutes = word == "envsub on"
		}
		if !substitutes || word != "" {
			return true, nil
		}
		filled, err := interpolate.Expand(*line, interpolate.NewMapEnv(s.folder.options.Vars), interpolate.WithNoUnset())
		place := diag.Place{File: s.Name, Line: number, Text: strings.TrimSpace(*line)}
		switch unset, isUnset := errors.AsType[*interpolate.UnsetVariableError](err); {
		case err == nil:
			*line = filled
		case strings.HasPrefix(place.Text, "--"):
		case isUnset:
			return false, syntax.Unfilled("${"+unset.Name+"}", unset.Name).At(place)
		default:
			return false, diag.Refuse(syntax.Placeholder, "goose cannot fill in this line: %v", err).At(place).WithHint("give the value with --var NAME=VALUE")
		}
		return true, nil
	}})
}

func listDbmate(f *folder) ([]entry, error) {
	files, err := f.versioned(dbmateFile, dbmateMark)
	return entries(files), err
}

func dbmateUp(s *script) error {
	return s.keepUp(sectioning{mark: dbmateMark, needsUp: "-- migrate:up"})
}

// listSQLMigrate puts the numbered files first.
func listSQLMigrate(f *folder) ([]entry, error) {
	files := f.topSQL()
	numbered := func(file string) bool { return leadingNumber(file) != "" }
	others := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return numbered(file) || !f.hasComment(file, sqlMigrateMark) })
	return entries(append(byNumber(slices.DeleteFunc(files, func(file string) bool { return !numbered(file) })), others...)), nil
}

// sqlMigrateUp leaves out the comments that start a line, as sql-migrate does even in a function's body.
func sqlMigrateUp(s *script) error {
	return s.keepUp(sectioning{mark: sqlMigrateMark, needsUp: "-- +migrate Up", skipsPreamble: true, dropsMarks: true, edit: func(line *string, _ string, _ int) (bool, error) {
		return !strings.HasPrefix(*line, "-- "), nil
	}})
}

// nodeSign asks for both marks, since a comment such as "Up migration" may stand in any file.
func nodeSign(f *folder) string {
	for _, file := range f.files {
		if strings.Contains(file, "/") || f.only == "" && !isSQL(file) || !f.hasComment(file, nodeMark) {
			continue
		}
		words := map[string]bool{}
		for _, comment := range f.comments[file] {
			words[markOn(comment.Text, nodeMark)] = true
		}
		if words["up"] && words["down"] {
			return file
		}
	}
	return ""
}

func listNode(f *folder) ([]entry, error) {
	files, err := f.versioned(dbmateFile, nodeMark)
	slices.SortStableFunc(files, func(a, b string) int {
		return cmp.Or(compareNumbers(nodeVersion(a), nodeVersion(b)), compareNaturally(a, b))
	})
	return entries(files), err
}

// nodeVersion reads a prefix of 17 digits as a time in UTC, to compare with those that count milliseconds.
func nodeVersion(file string) string {
	number := leadingNumber(file)
	if len(number) == len(timestamp)+3 {
		if at, err := time.Parse(timestamp+".000", number[:len(timestamp)]+"."+number[len(timestamp):]); err == nil {
			return strconv.FormatInt(at.UnixMilli(), 10)
		}
	}
	return number
}

// nodeUp leaves a file with no up mark whole, as node-pg-migrate does.
func nodeUp(s *script) error {
	for line := range strings.Lines(s.Text) {
		if markOn(line, nodeMark) == "up" {
			return s.keepUp(sectioning{mark: nodeMark, skipsPreamble: true})
		}
	}
	return nil
}
