package runner

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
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

func isDate(version string) bool {
	return len(version) >= len("20060102") && strings.HasPrefix(version, "20")
}
