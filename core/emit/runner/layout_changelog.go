package runner

import (
	"cmp"
	"encoding/xml"
	"math"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
)

// Liquibase's changelogs in XML, YAML and JSON are read as far as they include SQL files.

var changelogFile = text.Pattern(`(?i)\.(xml|ya?ml|json)$`)

func (f *folder) changelogs() []string {
	return slices.DeleteFunc(f.matchingBesideSQL(changelogFile), func(file string) bool { return f.changelogText(file) == "" })
}

// changelogText returns a file's text if it is a changelog, or "".
func (f *folder) changelogText(file string) string {
	content, _ := text.ReadAs(file, f.path(file)) // most are no changelogs, and may be anything
	if !strings.Contains(content, "databaseChangeLog") {
		return ""
	}
	return content
}

// changelogLevels is how far above a folder its changelog is looked for.
const changelogLevels = 3

// refuseChangelogAbove refuses a folder that a changelog outside it names, since that decides which files run and in what order.
func (f *folder) refuseChangelogAbove() error {
	mention := text.Pattern(`(?:file|path)"?\s*[=:]\s*["']?(?:[^\s"']*[/:])?` + regexp.QuoteMeta(filepath.Base(f.dir)) + `(?:[/"'\s]|$)`)
	above := "."
	for range changelogLevels {
		if exists(f.path(path.Join(above, ".git"))) {
			break
		}
		above = path.Join(above, "..")
		for _, dir := range []string{above, path.Join(above, "changelog")} {
			found, _ := os.ReadDir(f.path(dir)) // it need not be there
			for _, item := range found {
				file := path.Join(dir, item.Name())
				if !changelogFile().MatchString(file) || f.excludes(file) || !mention().MatchString(f.changelogText(file)) {
					continue
				}
				return diag.Refuse(BadFolder, "%s decides which files of %s run, and in what order", f.show(file), f.name).
					WithHint("name %s, which holds both; or leave that changelog out with --exclude", f.show(above))
			}
		}
	}
	return nil
}

func startsAsFormatted(sql string) bool {
	line, _, _ := strings.Cut(strings.TrimSpace(sql), "\n")
	return strings.HasPrefix(line, "--") && mayBeDirective(line) && liquibaseMark().MatchString(line)
}

func liquibaseSign(f *folder) string {
	for _, file := range f.files {
		if (isSQL(file) || f.only != "") && startsAsFormatted(f.text(file)) {
			return file
		}
	}
	return first(f.changelogs())
}

// changelogItem is one element directly inside a changelog. The keys of its attributes are in lower case.
type changelogItem struct {
	kind       string
	attributes map[string]string
}

func (f *folder) changelogItems(file string) (items []changelogItem, err error) {
	if strings.EqualFold(path.Ext(file), ".xml") {
		var root struct {
			Items []struct {
				XMLName    xml.Name
				Attributes []xml.Attr `xml:",any,attr"`
			} `xml:",any"`
		}
		err = xml.Unmarshal([]byte(f.text(file)), &root)
		for _, element := range root.Items {
			item := changelogItem{element.XMLName.Local, map[string]string{}}
			for _, attribute := range element.Attributes {
				item.attributes[strings.ToLower(attribute.Name.Local)] = attribute.Value
			}
			items = append(items, item)
		}
		return items, err
	}
	var root struct {
		Items []map[string]yaml.Node `yaml:"databaseChangeLog"`
	}
	err = yaml.Unmarshal([]byte(f.text(file)), &root)
	for _, element := range root.Items {
		for kind, node := range element {
			item := changelogItem{kind, map[string]string{}}
			for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
				item.attributes[strings.ToLower(node.Content[i].Value)] = node.Content[i+1].Value
			}
			items = append(items, item)
		}
	}
	return items, err
}

// listLiquibase follows the changelog that no other includes. With none, it goes by path, as includeAll does.
func listLiquibase(f *folder) ([]entry, error) {
	changelogs := f.changelogs()
	if len(changelogs) == 0 {
		files := f.sql()
		slices.Sort(files)
		return entries(files), cmp.Or(f.refuseChangelogAbove(), f.refuseDownFiles(files))
	}
	included := map[string][]string{}
	isIncluded := map[string]bool{}
	for _, changelog := range changelogs {
		files, err := f.includes(changelog)
		if err != nil {
			return nil, err
		}
		included[changelog] = files
		for _, file := range files {
			isIncluded[file] = isIncluded[file] || file != changelog
		}
	}
	roots := slices.DeleteFunc(changelogs, func(file string) bool { return isIncluded[file] })
	if len(roots) != 1 {
		return nil, diag.Refuse(BadFolder, "%s has no single changelog that includes all the others", f.name).WithHint("leave out those that do not run with --exclude")
	}
	var files []string
	seen := map[string]bool{}
	var visit func(file string)
	visit = func(file string) {
		if seen[file] {
			return
		}
		seen[file] = true
		if isSQL(file) {
			files = append(files, file)
		}
		for _, inner := range included[file] {
			visit(inner)
		}
	}
	visit(roots[0])
	return entries(files), nil
}

func (f *folder) includes(changelog string) (files []string, _ error) {
	items, err := f.changelogItems(changelog)
	if err != nil {
		return nil, diag.Refuse(BadFolder, "%s cannot be read as a changelog", f.show(changelog)).WithHint("see whether liquibase validate reads it")
	}
	for _, item := range items {
		written := item.attributes["file"] + item.attributes["path"]
		switch {
		case item.kind == "changeSet":
			return nil, diag.Refuse(BadFolder, "%s has changesets that are not in formatted SQL", f.show(changelog)).
				WithHint("import the database that they built, or the output of liquibase update-sql")
		case item.kind == "property":
			f.defineProperty(item.attributes)
		case item.kind != "include" && item.kind != "includeAll", !runsHere(item.attributes), f.excludesAnyPart(written):
		default:
			target := f.resolve(changelog, written, item.attributes["relativetochangelogfile"] == "true")
			found := f.filesAt(target)
			if len(found) == 0 {
				return nil, diag.Refuse(BadFolder, "%s includes %s, which is not in %s", f.show(changelog), written, f.name).
					WithHint("name a folder that holds both, or leave it out with --exclude")
			}
			selects, isKnown := item.selector(target)
			if !isKnown {
				return nil, diag.Refuse(BadFolder, "%s chooses or orders the files of %s in a way that import does not follow", f.show(changelog), written).
					WithHint("import the database that the migrations built, or the output of liquibase update-sql")
			}
			files = append(files, slices.DeleteFunc(found, func(file string) bool { return !selects(file) })...)
		}
	}
	return files, nil
}

// selector returns the test that an includeAll applies to the files below its folder. One that names a Java class or a property is not known.
func (item changelogItem) selector(dir string) (selects func(file string) bool, isKnown bool) {
	given := item.attributes
	minDepth, minErr := strconv.Atoi(cmp.Or(given["mindepth"], "1"))
	maxDepth, maxErr := strconv.Atoi(cmp.Or(given["maxdepth"], strconv.Itoa(math.MaxInt32)))
	ending := strings.ToLower(strings.TrimSpace(given["endswithfilter"]))
	selects = func(file string) bool {
		depth := strings.Count(strings.TrimPrefix(file, dir+"/"), "/") + 1
		return depth >= minDepth && depth <= maxDepth && strings.HasSuffix(strings.ToLower(file), ending)
	}
	javaClass := cmp.Or(given["filter"], given["resourcefilter"], given["resourcecomparator"])
	return selects, cmp.Or(minErr, maxErr) == nil && javaClass == "" && !strings.Contains(ending, "${")
}

// filesAt returns the file of a name, or the files below the folder of that name.
func (f *folder) filesAt(name string) []string {
	found := f.where(func(file string) bool { return name == "." || file == name || strings.HasPrefix(file, name+"/") })
	slices.Sort(found)
	return found
}

// resolve returns the path of the file or folder that a changelog names, or "". A path that is not relative
// starts from a root that only the application knows, so its leading parts are dropped until it names something.
func (f *folder) resolve(changelog, written string, relative bool) string {
	written = strings.TrimPrefix(strings.TrimPrefix(written, "classpath*:"), "classpath:")
	if relative {
		return path.Join(path.Dir(changelog), written)
	}
	parts := strings.Split(strings.Trim(path.Clean(written), "/"), "/")
	for i := range parts {
		name := path.Join(parts[i:]...)
		// The folder that was named may also lie above that root.
		for dir := path.Dir(changelog); ; dir = path.Dir(dir) {
			if target := path.Join(dir, name); len(f.filesAt(target)) > 0 {
				return target
			}
			if dir == "." {
				break
			}
		}
	}
	if parts[len(parts)-1] == filepath.Base(f.dir) {
		return "."
	}
	return ""
}
