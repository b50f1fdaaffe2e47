package tui

import (
	"os/exec"
	"strings"
	"testing"

	"example.com/retrofit/core/server/scratch/pgtest"
)

// codeProject has a view, a function, a model and a query that read people.email, and a query that does not.
func codeProject(t *testing.T) string {
	dir := peopleProject(t)
	importSQL(t, dir, `CREATE VIEW reachable AS SELECT email FROM people;
CREATE FUNCTION first_email() RETURNS text LANGUAGE sql AS $$
SELECT min(email) FROM people
$$;`)
	write(t, dir, "models/mailing.sql", "MODEL (materialized view);\nSELECT email FROM public.people\n")
	write(t, dir, "queries/lookup.sql", "-- name: Lookup :one\nSELECT id FROM people WHERE email = @email;\n")
	write(t, dir, "queries/faxes.sql", "SELECT fax AS email FROM people;\n")
	write(t, dir, "retrofit.toml", read(t, dir, "retrofit.toml")+"\n[project]\nqueries = [\"queries/*.sql\"]\n")
	return dir
}

func TestARenameShowsTheBodiesItRewritesAndWhatUsesTheColumn(t *testing.T) {
	t.Parallel()
	dir := codeProject(t)
	s := open(t, dir, 120, 40)
	s.send("a", "renamecol", "enter", "people.email", "tab", "address")
	s.see("it breaks queries", "keeps every row", "- SELECT min(email) FROM people", "+ SELECT min(address) FROM people").send("enter")
	users := []string{"view reachable", "function first_email", "model mailing", "query queries/lookup  line 2"}
	s.send("W", "people.address", "enter").see(users...).miss("faxes").send("esc")
	s.send("M", "m", "W", "people.address", "enter").see(users...).see("WHERE address = @email").send("esc", "w", "y")
	want(t, "the query", read(t, dir, "queries/lookup.sql"), "-- name: Lookup :one\nSELECT id FROM people WHERE address = @email;\n")
}

func TestEditABodyAndCopyTheCommandThatDoesTheSame(t *testing.T) {
	t.Parallel()
	dir, edited := codeProject(t), ""
	s := open(t, dir, 80, 24)
	s.editor = func(text string, then func(string)) {
		edited = strings.Replace(text, "min(email)", "coalesce(min(email), 'it''s\\!')\t-- "+strings.Repeat("long  ", 50)+"\n", 1)
		then(edited)
	}
	s.send("o", "first_email", "enter").see("Edit first_email").send("w", "y").see("c copies the command", "…").send("c").see("Copied 1 line")
	words, err := exec.CommandContext(t.Context(), "bash", "-c", `retrofit() { printf '%s|' "$@"; }; `+s.copied).Output()
	if err != nil {
		t.Fatal(err)
	}
	want(t, "the command's words", string(words), "edit|first_email|--sql|"+edited+"|")

	db := pgtest.New(t)
	db.Exec(migration(t, dir))
	want(t, "the result", db.Query("SELECT first_email()"), `it's\!`)
}
