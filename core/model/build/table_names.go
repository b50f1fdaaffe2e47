package build

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// checkTableNames stops a query in which the project's files take a name for a source's and the database has
// a model under it, or the reverse. The first would be read in no order, and the second not at all.
func (p *Plan) checkTableNames(tx *state.Tx, sources map[*Step][]source) {
	taken := readTables(tx, p.Steps, func(m *model.Model) (names [][2]string) {
		for _, ref := range m.Parsed().Refs {
			if ref.Plain {
				names = append(names, [2]string{ref.Schema, ref.Name})
			}
		}
		return names
	})
	names := p.set.Names()
	isNamesake := func(s source) bool {
		_, found := slices.BinarySearch(names, s.name.Name)
		return found
	}
	var schemas []string
	for _, step := range p.Steps {
		for _, s := range slices.Concat(sources[step], taken[step]) {
			if isNamesake(s) && !slices.Contains(schemas, s.name.Schema) {
				schemas = append(schemas, s.name.Schema)
			}
		}
	}
	if schemas == nil {
		return
	}
	built := state.Relations(tx, schemas)
	for _, step := range p.Steps {
		refuse := func(name model.Name, format string) {
			refusal := diag.Refuse(TableUnclear, format, step.Model, name, name.Name).At(diag.Place{File: step.File})
			switch {
			case p.models[name] == step.model:
				refusal = refusal.WithHint("a model cannot read itself: its cursor, lookback and unique_key say which rows are new")
			case p.models[name] != nil:
				refusal = refusal.WithHint("read it as __ref(%q)", name.Name)
			case name.Name == step.Model:
				refusal = refusal.WithHint("a model cannot read itself; write __source(%q) if that table is meant on every target", name.String())
			default:
				refusal = refusal.WithHint("write __ref(%q) for the model, or __source(%q) for that table", name.Name, name.String())
			}
			step.Blocked = cmp.Or(step.Blocked, refusal)
		}
		for _, s := range sources[step] {
			if isNamesake(s) && (p.models[s.name] != nil || slices.Contains(built, s.name) && !step.model.Parsed().HasSource(s.name.Name)) {
				refuse(s.name, "%s reads %s as a source, though it was built for a model %s, so its rows may be stale")
			}
		}
		for _, s := range taken[step] {
			if p.models[s.name] == nil && !slices.Contains(built, s.name) {
				refuse(s.name, "%s may mean %s, which no build made, or the model %s")
			}
		}
	}
}
