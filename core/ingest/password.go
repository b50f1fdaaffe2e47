package ingest

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// HoldsPassword is the code for a statement that would be stored with a password in it.
const HoldsPassword diag.Code = "import-password"

func (im *importer) refusePassword() {
	im.fail(diag.Refuse(HoldsPassword, "the statement may hold a password, and would be stored as it is written").At(im.placeWithoutArguments()).
		WithHint("take the password out, and set it in a statement of its own, such as ALTER ROLE, or on each server"))
}

// placeWithoutArguments does not quote a statement that hands a password to a routine.
func (im *importer) placeWithoutArguments() diag.Place {
	place := im.place()
	if im.passesPassword(im.ts, map[schema.ID]bool{}) {
		place.Text = im.ts.Get(0).Text + " …"
	}
	return place
}

// refuseLiteralPassword is for a statement that is stored whole. A comparison must go on, whatever a database holds.
func (im *importer) refuseLiteralPassword() {
	if !im.Compared && syntax.ContainsPassword(im.Text) {
		im.refusePassword()
	}
}

// storableScript returns an observed statement less its passwords, and refuses one whose passwords cannot be cut out.
func (im *importer) storableScript() string {
	sql := syntax.WithoutRolePasswords(im.Text)
	if !im.Compared && (syntax.SetsPassword(sql) || im.passesPassword(im.ts, map[schema.ID]bool{})) {
		im.refusePassword()
	}
	if sql != im.Text {
		im.remark(secretLeft, im.place().String())
	}
	return sql
}

// passesPassword reports whether code gives arguments to a routine that sets a password, at any depth.
func (im *importer) passesPassword(ts syntax.Tokens, seen map[schema.ID]bool) bool {
	sets := func(body string) bool {
		return syntax.SetsPassword(body) || im.passesPassword(syntax.Tokenize(body), seen)
	}
	for i, token := range ts.List {
		if token.Kind == syntax.StringToken && im.passesPassword(syntax.Tokenize(syntax.StringValue(token)), seen) {
			return true
		}
		if !token.IsName() || !ts.Get(i+1).Is("(") || ts.Get(i+2).Is(")") {
			continue
		}
		if syntax.SetsPassword(im.tempBodies[token.Name()]) {
			return true
		}
		for _, home := range im.Children(0, schema.KindSchema) {
			if slices.ContainsFunc(im.FindAll(home.ID, schema.AnyRoutine, token.Name()), func(e *schema.Element) bool {
				isNew := !seen[e.ID]
				seen[e.ID] = true
				return isNew && sets(e.Routine().Body+e.Routine().SQLBody.Text)
			}) {
				return true
			}
		}
	}
	return false
}

// refuseStoredPassword is for custom settings that are about to be stored.
func (im *importer) refuseStoredPassword(settings data.Settings) {
	for _, setting := range settings {
		if namesSecret().MatchString(setting.Name) || syntax.ContainsPassword(pgsql.Literal(setting.Value)) {
			im.fail(diag.Refuse(HoldsPassword, "the setting %s may hold a password, and would be stored with the statements that follow it", setting.Name).
				At(diag.Place{File: im.file, Line: im.Line, Text: im.ts.Get(0).Text + " …"}).WithHint("take the SET out, and give the value to the session that runs the script, as with PGOPTIONS"))
		}
	}
}

var namesSecret = text.Pattern(`passw|passphrase|secret|(api|private|encryption)_?key`)
