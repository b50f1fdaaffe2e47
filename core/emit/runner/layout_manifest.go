package runner

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql/syntax"
)

// The layouts in which the runner keeps a file that lists the migrations or their checksums.

const (
	drizzleJournal    = "meta/_journal.json"
	drizzleBreakpoint = "--> statement-breakpoint"
	sqitchPlan        = "sqitch.plan"
)

var (
	// From version 1, Drizzle keeps a folder for each migration, and no journal.
	drizzleSnapshot = text.Pattern(`^[^/]+/snapshot\.json$`)
	// drizzle-kit pull writes the first migration as one comment.
	drizzlePulled = text.Pattern(`\A\s*--.*generated after introspecting.*\n(?:\s*--.*\n)*\s*/\*`)
	sqitchScript  = text.Pattern(`^(deploy|revert|verify)/`)
	atlasMark     = text.Pattern(`^-- atlas:(txtar|checkpoint|delimiter)\b *(.*)`)
	txtarFile     = text.Pattern(`^-- (\S+) --\s*$`)
	graphileMark  = text.Pattern(`^--! (Previous|Hash): `)
	graphileFile  = text.Pattern(`^\d{6}(-[^/]*)?\.sql$`)
)

// listed keeps the files that a manifest names, less those that are excluded, and refuses one that is missing.
func (f *folder) listed(manifest string, files []string) ([]entry, error) {
	present := map[string]bool{}
	for _, file := range f.files {
		present[file] = true
	}
	var kept []string
	for _, file := range files {
		switch {
		case present[file]:
			kept = append(kept, file)
		case !f.excludesAnyPart(file):
			return nil, diag.Refuse(BadFolder, "%s lists %s, which is not there", f.show(manifest), f.show(file)).WithHint("restore the file, or leave it out with --exclude")
		}
	}
	return entries(kept), nil
}

func (f *folder) excludesAnyPart(file string) bool {
	return file != "." && file != "/" && (f.excludes(file) || f.excludesAnyPart(path.Dir(file)))
}

func drizzleSign(f *folder) string {
	if f.has(drizzleJournal) {
		return drizzleJournal
	}
	if prismaSign(f) != "" {
		return first(f.matching(drizzleSnapshot))
	}
	return ""
}

func listDrizzle(f *folder) ([]entry, error) {
	var journal struct {
		Dialect string
		Entries []struct{ Tag string }
	}
	manifest := drizzleSign(f)
	if manifest == "" {
		return nil, diag.Refuse(BadFolder, "%s has no %s", f.name, drizzleJournal).WithHint("name the folder that out gives in drizzle.config")
	}
	if err := json.Unmarshal([]byte(f.text(manifest)), &journal); err != nil {
		return nil, diag.Refuse(BadFolder, "%s is not as Drizzle writes it", f.show(manifest)).WithHint("look for a merge conflict in it; drizzle-kit check tells more")
	}
	if journal.Dialect != "" && !isPostgres(journal.Dialect) {
		return nil, f.otherDialect(manifest, journal.Dialect)
	}
	if manifest != drizzleJournal {
		return entries(f.matching(prismaFile)), nil
	}
	var files []string
	for _, e := range journal.Entries {
		files = append(files, e.Tag+".sql")
	}
	return f.listed(manifest, files)
}

// drizzleUp ends a statement at each breakpoint, where it needs no semicolon.
func drizzleUp(s *script) error {
	if at := drizzlePulled().FindStringIndex(s.Text); at != nil {
		return diag.Refuse(BadFolder, "the schema that drizzle-kit pulled from a database is in a comment, and would be missing").At(s.placeAt(at[1] - len("/*"))).
			WithHint("remove the /* and */ around it, or import the database itself")
	}
	s.Text = strings.ReplaceAll(s.Text, drizzleBreakpoint, endStatement)
	return nil
}

func sqitchSign(f *folder) string {
	plans := f.where(func(file string) bool { return path.Ext(file) == ".plan" && path.Dir(file) == "." })
	if f.has(sqitchPlan) {
		return sqitchPlan
	} else if len(plans) == 1 && len(f.matching(sqitchScript)) > 0 {
		return plans[0]
	}
	return ""
}

// listSqitch follows the plan. A change that is reworked later has its script under the name of a tag in between.
func listSqitch(f *folder) ([]entry, error) {
	plan := sqitchSign(f)
	if plan == "" {
		return nil, diag.Refuse(BadFolder, "%s has no %s", f.name, sqitchPlan).WithHint("name the folder that holds the plan and deploy/")
	}
	f.markKnown(f.matching(sqitchScript)...)
	var files, tags []string
	// earlier gives, for each change so far, its place among the files and how many tags there were then.
	earlier := map[string][2]int{}
	for line := range strings.Lines(f.text(plan)) {
		words := strings.Fields(strings.TrimPrefix(strings.TrimSpace(line), "+"))
		switch {
		case len(words) == 0 || strings.ContainsAny(words[0][:1], "%#"):
		case words[0][0] == '@':
			tags = append(tags, words[0])
		case strings.ContainsAny(words[0][:1], "-<=>"):
			return nil, diag.Refuse(BadFolder, "%s has a line that is not a change to deploy", f.show(plan)).At(diag.Place{File: f.show(plan), Text: strings.TrimSpace(line)}).
				WithHint("see whether sqitch plan reads it")
		default:
			name, _, _ := strings.Cut(words[0], "[")
			if at, reworked := earlier[name]; reworked {
				for _, tag := range tags[at[1]:] {
					if tagged := "deploy/" + name + tag + ".sql"; f.has(tagged) || files[at[0]] == "deploy/"+name+".sql" {
						files[at[0]] = tagged
					}
				}
			}
			earlier[name], files = [2]int{len(files), len(tags)}, append(files, "deploy/"+name+".sql")
		}
	}
	for _, file := range f.files {
		if strings.HasPrefix(file, "deploy/") {
			delete(f.known, file) // one that the plan lacks is worth a warning
		}
	}
	return f.listed(plan, files)
}

func atlasSign(f *folder) string {
	if f.has("atlas.sum") && pairedSign(f) == "" {
		return "atlas.sum"
	}
	return commented(atlasMark)(f)
}

// atlasDirective returns what follows a directive among the comments that a file starts with.
func atlasDirective(content, name string) (argument string, found bool) {
	for t := range syntax.Scan(content) {
		if t.Kind != syntax.CommentToken {
			break
		}
		if match := atlasMark().FindStringSubmatch(t.Text); match != nil && match[1] == name {
			return strings.TrimSpace(match[2]), true
		}
	}
	return "", false
}

// listAtlas starts from the last checkpoint.
func listAtlas(f *folder) ([]entry, error) {
	files := f.topSQL()
	slices.Sort(files)
	f.markKnown(files...)
	for i, file := range slices.Backward(files) {
		if _, isCheckpoint := atlasDirective(f.text(file), "checkpoint"); isCheckpoint {
			return entries(files[i:]), nil
		}
	}
	return entries(files), f.refuseDownFiles(files)
}

func atlasUp(s *script) error {
	if _, isArchive := atlasDirective(s.Text, "txtar"); isArchive {
		var up strings.Builder
		section := ""
		for line := range strings.Lines(s.Text) {
			if match := txtarFile().FindStringSubmatch(line); match != nil {
				section, line = match[1], "\n"
			}
			if section != "migration.sql" {
				line = "\n"
			}
			up.WriteString(line)
		}
		s.Text = up.String()
	}
	if delimiter, given := atlasDirective(s.Text, "delimiter"); given {
		header := strings.Index(s.Text, "atlas:delimiter")
		header += len(first(strings.SplitN(s.Text[header:], "\n", 2)))
		s.Text = s.Text[:header] + withSemicolons(s.Text[header:], strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t").Replace(strings.Trim(delimiter, "'")))
	}
	return nil
}

func listGraphile(f *folder) ([]entry, error) { return f.byUniqueNumber(f.matching(graphileFile)) }

// graphileUp fills in placeholders such as :DATABASE_OWNER, which graphile-migrate replaces inside quotes too.
func graphileUp(s *script) error {
	s.Text = colonPlaceholder().ReplaceAllStringFunc(s.Text, func(written string) string {
		if value, given := s.folder.options.Vars[strings.TrimPrefix(written, ":")]; given {
			return value
		}
		return written
	})
	return nil
}

var colonPlaceholder = text.Pattern(`::?[A-Z][A-Z0-9_]*\b`)
