package ingest

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit/runner"
	"example.com/retrofit/core/schema"
)

// refuseEmptied refuses a folder of an unknown runner that ends with every table dropped, as it would if its downs had run too.
func (im *importer) refuseEmptied() {
	hasTables := func(home *schema.Element) bool { return len(im.Children(home.ID, schema.KindTable)) > 0 }
	if im.ambiguousDrop.File == "" || slices.ContainsFunc(im.Children(0, schema.KindSchema), hasTables) {
		return
	}
	panic(failure{diag.Refuse(runner.BadFolder, "the folder's files drop every table that they make, so some of them seem to be down migrations").At(im.ambiguousDrop).
		WithHint("leave those out with --exclude; if they are meant to run, say so with --runner none")})
}
