package ddl

import (
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
)

// Block wraps PL/pgSQL statements in a DO block.
func Block(body Text) Text { return BlockWith("", body) }

// BlockWith is Block with declarations, each ending in a semicolon.
func BlockWith(declarations, body Text) Text {
	return "DO " + Text(syntax.Dollar(blockBody(declarations, body)))
}

// Dollar quotes a routine's body.
func Dollar(body Text) Text { return Text(syntax.Dollar(string(body))) }

// HousekeepingMark marks a statement that changes nothing beyond what the script's other statements say, so import skips it.
const HousekeepingMark = "/* retrofit housekeeping */"

// Housekeeping is BlockWith for such a statement.
func Housekeeping(declarations, body Text) Text {
	return "DO " + HousekeepingMark + " " + Text(syntax.Dollar(blockBody(declarations, body)))
}

// StandsForMark marks a block that returns at once. What follows the RETURN is the plain form of the housekeeping around
// it, and import reads that.
const StandsForMark = "/* retrofit never runs this plain form */"

// StandsFor is such a block.
func StandsFor(statements []Text) Text {
	body := Join(statements, "", func(sql Text) Text { return ";\n    EXECUTE " + Text(syntax.Dollar(string(sql))) })
	return "DO " + StandsForMark + " " + Text(syntax.Dollar(blockBody("", "RETURN"+body)))
}

func blockBody(declarations, body Text) string {
	text := " BEGIN " + string(body) + "; END "
	if body[0] == '\n' {
		text = " BEGIN" + string(body) + ";\nEND "
	}
	if declarations != "" {
		text = " DECLARE " + string(declarations) + text
	}
	// PL/pgSQL has a variable of this name, and a column may too.
	if strings.Contains(text, "found") {
		text = " #variable_conflict use_column\n" + text[1:]
	}
	return text
}

// LedgerCheck stands where each batch of a block that commits begins. A script that keeps a ledger puts its guard there.
const LedgerCheck = "/* retrofit checks its ledger here */"
