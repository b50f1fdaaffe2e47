package runner

import (
	"cmp"
	"maps"
	"strings"
	"text/template"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql/syntax"
)

const (
	ternSeparator = "---- create above / drop below ----"
	ternConf      = "tern.conf"
)

var (
	ternMark   = text.Pattern(ternSeparator + `|^---- tern: disable-tx ----`)
	ternData   = text.Pattern(`(?ms)^\[data\]\s*$(.*?)(^\[|\z)`)
	missingKey = text.Pattern(`map has no entry for key "(.*)"`)
)

func ternSign(f *folder) string {
	if f.has(ternConf) {
		return ternConf
	}
	return commented(ternMark)(f)
}

// listTern takes the files of subfolders for templates that migrations may use.
func listTern(f *folder) ([]entry, error) {
	f.markKnown(f.sharedTemplates()...)
	return f.byUniqueNumber(f.matching(numberedFile))
}

func (f *folder) sharedTemplates() []string {
	return f.where(func(file string) bool { return isSQL(file) && strings.Contains(file, "/") })
}

// ternValues are those under [data] in tern.conf, and those given.
func (f *folder) ternValues() Vars {
	values := Vars{}
	if section := ternData().FindStringSubmatch(f.optionalText(ternConf)); section != nil {
		for _, match := range flywaySetting().FindAllStringSubmatch(section[1], -1) {
			if !strings.Contains(match[2], "{{") {
				values[match[1]] = match[2]
			}
		}
	}
	maps.Copy(values, f.options.Vars)
	return values
}

// ternUp runs the part above the separator as a Go template. Of the functions that tern adds, it has the commonest.
func ternUp(s *script) error {
	s.Text, _, _ = strings.Cut(s.Text, ternSeparator)
	if !strings.Contains(s.Text, "{{") {
		return nil
	}
	values := s.folder.ternValues()
	main := template.New(s.Name).Option("missingkey=error").Funcs(template.FuncMap{
		"env": func(name string) (string, error) {
			if value, given := s.folder.options.Vars[name]; given {
				return value, nil
			}
			return "", syntax.Unfilled(`{{ env "`+name+`" }}`, name)
		},
		"default": func(otherwise, value string) string { return cmp.Or(value, otherwise) },
		"lower":   strings.ToLower,
		"upper":   strings.ToUpper,
	})
	_, err := main.Parse(s.Text)
	for _, file := range s.folder.sharedTemplates() {
		_, _ = main.New(file).Parse(s.folder.text(file)) // one that is used and does not parse is reported as missing
	}
	var filled strings.Builder
	if err == nil {
		err = main.Execute(&filled, values)
	}
	place := s.placeAt(strings.Index(s.Text, "{{"))
	switch {
	case err == nil:
		s.Text = filled.String()
		return nil
	case diag.Is(err, syntax.Placeholder):
		return diag.From(err).At(place)
	case missingKey().MatchString(err.Error()):
		name := missingKey().FindStringSubmatch(err.Error())[1]
		return syntax.Unfilled("{{ ."+name+" }}", name).At(s.placeAt(max(strings.Index(s.Text, "."+name), 0)))
	}
	return diag.Refuse(syntax.Placeholder, "the template cannot be filled in: %s", strings.TrimPrefix(err.Error(), "template: ")).At(place).
		WithHint("import the database that the migrations built, by its URL or from its pg_dump")
}
