package ingest

import (
	"slices"
	"strings"

	"example.com/retrofit/core/diag"
)

// harmlessCommands only change what psql prints, or guard a dump's restore.
var harmlessCommands = []string{"restrict", "unrestrict", "echo", "qecho", "warn", "timing", "pset", "encoding", "x", "t", "a"}

func (im *importer) psqlCommand() {
	words := append(strings.Fields(im.Text[1:]), "", "")
	switch command := words[0]; {
	case slices.Contains(harmlessCommands, command), command == "set" && words[1] == strings.ToUpper(words[1]):
	case command == "connect" || command == "c":
		im.connect(strings.Join(words[1:], ""))
	case command == "copy" && im.Rows != "":
		im.setAside(strings.TrimSuffix(im.Text[1:], ";"))
	default:
		im.unsupported(`psql's \` + command)
	}
}

func (im *importer) connect(database string) {
	if im.database != "" && database != im.database && len(im.author.Added()) > im.opsAtConnect {
		im.fail(diag.Refuse(Unsupported, "the source goes on in a second database, and a project describes one").
			WithHint("dump one database with pg_dump, and import that"))
	}
	if database != im.database {
		im.database, im.opsAtConnect = database, len(im.author.Added())
	}
	im.resetSession()
}
