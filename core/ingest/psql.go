package ingest

import (
	"slices"
	"strings"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/text"
)

// harmlessCommands only print, change what psql prints, or guard a dump's restore. The Reader has followed \set and \unset.
var harmlessCommands = []string{
	"restrict", "unrestrict", "set", "unset", "echo", "qecho", "warn", "timing", "pset", "encoding", "x", "t", "a", "f", "C", "H", "T",
	"conninfo", "l", "z", "sf", "sv", "errverbose",
}

// describes matches psql's \d and its kin.
var describes = text.Pattern(`^d[a-zA-Z]{0,5}\+?$`)

func (im *importer) psqlCommand() {
	words := append(strings.Fields(im.Text[1:]), "", "")
	switch command := words[0]; {
	case slices.Contains(harmlessCommands, command), describes().MatchString(command):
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
