package runner

import (
	"slices"
	"strings"

	"example.com/retrofit/core/diag"
)

// Layout is all that retrofit knows of one migration runner.
type Layout struct {
	Name Name
	// output is how migrate --runner writes for it, if it does.
	output *Runner
}

var layouts = []Layout{
	{Name: "dbmate", output: &dbmateOutput},
	{Name: "flyway", output: &flywayOutput},
	{Name: "golang-migrate", output: &golangMigrateOutput},
	{Name: "goose", output: &gooseOutput},
}

// Names lists the runners that migrate --runner writes for.
func Names() (names []Name) {
	for _, layout := range layouts {
		if layout.output != nil {
			names = append(names, layout.Name)
		}
	}
	slices.Sort(names)
	return names
}

// Find returns how to write for a runner, by its name in any letter case.
func Find(name Name) (Runner, error) {
	const hint = "use golang-migrate, goose, dbmate or flyway"
	at := slices.IndexFunc(layouts, func(layout Layout) bool { return strings.EqualFold(string(layout.Name), string(name)) })
	switch {
	case at < 0:
		return Runner{}, diag.Refuse(Unknown, "there is no runner %q", string(name)).WithHint(hint)
	case layouts[at].output == nil:
		return Runner{}, diag.Refuse(Unknown, "import reads the files of %s, and migrate does not write them", layouts[at].Name).
			WithHint(hint + ", or put the output of migrate --envelope caller into a new migration")
	}
	return *layouts[at].output, nil
}
