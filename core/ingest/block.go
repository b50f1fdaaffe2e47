package ingest

import (
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

func (im *importer) block(n *pgsql.DoStmt) {
	body := pgsql.Tokenize(constant(option(n.Args, "as").GetArg()))
	if culprit := im.reachesDDL(body, map[schema.ID]bool{}); holdsDDL(body) || culprit != "" {
		im.unreadable("the DO block runs DDL")
	}
	im.setAside(im.Text)
}

// stringValue returns the text of a string constant; one with backslash escapes keeps them.
func stringValue(t pgsql.Token) string {
	if t.Text[0] == '$' {
		tag := strings.Index(t.Text[1:], "$") + 2
		return t.Text[tag : len(t.Text)-tag]
	}
	return strings.ReplaceAll(t.Text[strings.IndexByte(t.Text, '\'')+1:len(t.Text)-1], "''", "'")
}
