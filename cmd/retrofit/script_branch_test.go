package main

import "strings"

func init() {
	scriptCommands["branch"] = command(1, "branch NAME[:FROM] ['ARG...' ...]", branch)
}

// branch switches to a git branch, making it from FROM if that is given, runs retrofit once for each
// quoted list of arguments, and commits. A list that starts with an operator's kind is for op add.
func branch(ts script, args []string) error {
	checkout := []string{"checkout", "-q", args[0]}
	if name, from, isNew := strings.Cut(args[0], ":"); isNew && from == "" {
		checkout = []string{"init", "-q", "-b", name}
	} else if isNew {
		checkout = []string{"checkout", "-q", "-b", name, from}
	}
	ts.Check(ts.Exec("git", checkout...))
	for _, list := range args[1:] {
		words := strings.Fields(list)
		if words[0] != strings.ToLower(words[0]) {
			words = append([]string{"op", "add"}, words...)
		}
		ts.Check(ts.Exec("retrofit", words...))
	}
	ts.Check(ts.Exec("git", "add", "-A"))
	return ts.Exec("git", "commit", "-q", "--allow-empty", "-m", "Work on "+args[0])
}
