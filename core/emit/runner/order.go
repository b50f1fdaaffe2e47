package runner

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
)

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

// leadingNumber returns the digits that a name starts with.
func leadingNumber(name string) string {
	return name[:len(name)-len(strings.TrimLeftFunc(name, isDigit))]
}

func compareNumbers(a, b string) int {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

// compareNaturally compares runs of digits as numbers, and all else letter by letter.
func compareNaturally(a, b string) int {
	for a != "" && b != "" {
		x, y := leadingNumber(a), leadingNumber(b)
		order := compareNumbers(x, y)
		if x == "" || y == "" {
			x, y = a[:1], b[:1]
			order = cmp.Compare(x, y)
		}
		if order != 0 {
			return order
		}
		a, b = a[len(x):], b[len(y):]
	}
	return cmp.Compare(a, b)
}

// byNumber sorts files by the numbers that they start with, and keeps the order of their names within one number.
func byNumber(files []string) []string {
	slices.SortStableFunc(files, func(a, b string) int { return compareNumbers(leadingNumber(a), leadingNumber(b)) })
	return files
}

// byUniqueNumber is byNumber for a runner that refuses two migrations of one version.
func (f *folder) byUniqueNumber(files []string) ([]entry, error) {
	return f.inOrder(files, func(a, b string) int { return compareNumbers(leadingNumber(a), leadingNumber(b)) })
}

func (f *folder) inOrder(files []string, compareVersions func(a, b string) int) ([]entry, error) {
	slices.SortStableFunc(files, compareVersions)
	for i := 1; i < len(files); i++ {
		if compareVersions(files[i-1], files[i]) == 0 {
			return nil, diag.Refuse(BadFolder, "%s and %s have the same version, which their runner refuses", f.show(files[i-1]), f.show(files[i])).
				WithHint("leave one out with --exclude; if both run, in the order of their names, say so with --runner paired for .up.sql files, or none")
		}
	}
	return entries(files), nil
}

// versionOf returns the version that a part of a path starts with, as in 12_users, v1.2 or 2024-01-31, or "".
func versionOf(part string) string {
	part = strings.TrimPrefix(strings.TrimPrefix(part, "v"), "V")
	if leadingNumber(part) == "" {
		return ""
	}
	return strings.TrimRight(part[:len(part)-len(strings.TrimLeft(part, "0123456789."))], ".")
}

// inPlainOrder sorts paths by name, except that parts which start with a version are sorted by number.
func (f *folder) inPlainOrder(files []string) ([]entry, error) {
	var ambiguity error
	slices.SortStableFunc(files, func(a, b string) int {
		return slices.CompareFunc(strings.Split(a, "/"), strings.Split(b, "/"), func(x, y string) int {
			byName, ours, theirs := cmp.Compare(x, y), versionOf(x), versionOf(y)
			if ours == "" || theirs == "" || isDigit(rune(x[0])) != isDigit(rune(y[0])) {
				return byName
			}
			order := cmp.Or(compareNaturally(ours, theirs), byName)
			if order != byName && isDate(ours) && isDate(theirs) {
				ambiguity = diag.Refuse(BadFolder, "%s and %s come in one order by name and in the other by number", f.show(a), f.show(b)).
					WithHint("say which runner applies them with --runner: supabase and atlas go by name, and sqlx by number")
			}
			return order
		})
	})
	return entries(files), ambiguity
}

const otherOrderHint = "name the files as sources, in the order that they run; if that is by name, say so with --runner none"

// refuseInnerNumbers refuses names such as patch_10 and patch_2, which some scripts apply by name and others by number.
func (f *folder) refuseInnerNumbers(listed []entry) error {
	for i := 1; i < len(listed); i++ {
		a, b := listed[i-1].file, listed[i].file
		x, y := strings.Split(a, "/"), strings.Split(b, "/")
		for len(x) > 1 && len(y) > 1 && x[0] == y[0] {
			x, y = x[1:], y[1:]
		}
		if versionOf(x[0]) == "" && versionOf(y[0]) == "" && compareNaturally(x[0], y[0]) > 0 {
			return diag.Refuse(BadFolder, "%s and %s come in one order by name and in the other by number", f.show(a), f.show(b)).WithHint(otherOrderHint)
		}
	}
	return nil
}

// yearLast matches a name that starts with a date such as 31-01-2024 or 01312024.
var yearLast = text.Pattern(`^(\d\d?[._-]\d\d?[._-]20[1-4]\d|[0-3]\d[0-3]\d20[1-4]\d)\D`)

// refuseYearLast refuses files of several dates that have the year last.
func (f *folder) refuseYearLast(files []string) error {
	var firstFile, firstDate string
	for _, file := range files {
		switch match := yearLast().FindStringSubmatch(path.Base(file)); {
		case match == nil:
		case firstFile == "":
			firstFile, firstDate = file, match[1]
		case match[1] != firstDate:
			return diag.Refuse(BadFolder, "%s and %s are dated with the year last, so their names need not sort by date", f.show(firstFile), f.show(file)).WithHint(otherOrderHint)
		}
	}
	return nil
}

// dependsMark matches the comment, among those that a file starts with, by which yoyo orders its migrations.
var dependsMark = text.Pattern(`\A(?:\s*--.*\n)*?\s*--\s*depends:(.*)`)

// refuseLaterDependency refuses a file that says it depends on one that comes after it.
func (f *folder) refuseLaterDependency(listed []entry) error {
	for i, e := range listed {
		match := dependsMark().FindStringSubmatch(f.text(e.file))
		if match == nil {
			continue
		}
		for _, name := range strings.Fields(match[1]) {
			needed := entry{file: path.Join(path.Dir(e.file), name+".sql")}
			if slices.Contains(listed[i+1:], needed) {
				return diag.Refuse(BadFolder, "%s depends on %s, which comes after it by name", f.show(e.file), f.show(needed.file)).WithHint(otherOrderHint)
			}
		}
	}
	return nil
}

func isDate(version string) bool {
	return len(version) >= len("20060102") && strings.HasPrefix(version, "20")
}
