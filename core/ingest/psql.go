package ingest

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql/syntax"
)

// harmlessCommands only print, change what psql prints, or guard a dump's restore. The Reader has followed \set and \unset.
var harmlessCommands = []string{
	"restrict", "unrestrict", "set", "unset", "echo", "qecho", "warn", "timing", "pset", "encoding", "x", "t", "a", "f", "C", "H", "T",
	"conninfo", "l", "z", "sf", "sv", "errverbose",
}

// describes matches psql's \d commands.
var describes = text.Pattern(`^d[a-zA-Z]{0,5}\+?$`)

func (im *importer) psqlCommand() {
	words := append(strings.Fields(im.Text[1:]), "", "")
	switch command := words[0]; {
	case command == "unset" && words[1] == "AUTOCOMMIT":
		im.autocommitOff = true
	case command == "set" && words[1] == "AUTOCOMMIT":
		im.setAutocommit(strings.ToLower(strings.Trim(words[2], "'")))
	case slices.Contains(harmlessCommands, command), describes().MatchString(command):
	case command == "connect" || command == "c":
		im.connect(strings.Join(words[1:], ""))
		im.clearSession()
		im.openConnection(connectArgument(words[1]), connectArgument(words[2]))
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
	if len(im.savepoints) > 0 {
		im.transaction(&syntax.TransactionStmt{Kind: syntax.TRANS_STMT_ROLLBACK})
		if im.Observer != nil {
			im.backlog = append(im.backlog, Step{SQL: "ROLLBACK"})
		}
	}
}

// connectArgument returns the database or user that a word of \connect names, or "" if it is no plain name.
func connectArgument(word string) string {
	if strings.HasPrefix(word, "-") || strings.ContainsAny(word, "=/") {
		return ""
	}
	return strings.Trim(word, `"';`)
}

// setAutocommit reads a boolean as psql does.
func (im *importer) setAutocommit(value string) {
	switch {
	case value == "on", value == "1", strings.HasPrefix("true", value), strings.HasPrefix("yes", value):
		im.autocommitOff = false
	case value == "of", value == "off", value == "0", strings.HasPrefix("false", value), strings.HasPrefix("no", value):
		im.autocommitOff = true
	default:
		im.unsupported("an AUTOCOMMIT that is neither on nor off")
	}
}

// beginImplicitly opens the transaction that psql does with AUTOCOMMIT off, before a statement that can run in one.
func (im *importer) beginImplicitly(s *statement) {
	ts, control := s.ts, s.Tree.GetTransactionStmt()
	switch {
	case len(im.savepoints) > 0, s.Meta && !strings.HasPrefix(s.Text, `\copy`), control != nil && control.Kind != syntax.TRANS_STMT_SAVEPOINT:
	case ts.Get(0).Is("vacuum"), ts.Match(0, "discard", "all"), ts.Match(0, "alter", "system"), ts.Get(0).Is("cluster") && ts.Len() == 1:
	case ts.Get(0).IsAny("create", "drop", "reindex") && (ts.Get(1).IsAny("database", "tablespace", "system") || ts.Find(0, "concurrently") >= 0):
	default:
		im.statement = s
		im.save("")
		if im.Observer != nil {
			im.backlog = append(im.backlog, Step{SQL: "BEGIN"})
		}
	}
}
