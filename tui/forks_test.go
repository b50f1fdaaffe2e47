package tui

import (
	"strings"
	"testing"

	"example.com/retrofit/core/project/git/gittest"
	"example.com/retrofit/core/server/scratch/pgtest"
)

// merged makes a branch of each change to the people project, and merges them all into main.
func merged(t testing.TB, branches map[string]func(dir string), order ...string) *gittest.Repo {
	repo := gittest.New(t)
	importSQL(t, repo.Dir, people)
	repo.Commit("README", "people")
	for _, name := range order {
		repo.Git("switch", "-q", "-c", name, "main")
		branches[name](repo.Dir)
		repo.Commit("README", "people")
	}
	repo.Git("switch", "-q", "main")
	for _, name := range order {
		repo.Git("merge", "-q", "--no-ff", "--no-edit", name)
	}
	return repo
}

func threeBranches(t testing.TB) *gittest.Repo {
	return merged(t, map[string]func(string){
		"phones": func(dir string) {
			importSQL(t, dir, "ALTER TABLE people ADD phone text; ALTER TABLE people DROP fax;")
		},
		"release": func(dir string) {
			importSQL(t, dir, "ALTER TABLE people ADD phone text;")
			seal(t, dir)
		},
		"search": func(dir string) {
			importSQL(t, dir, "CREATE INDEX by_fax ON people (fax); CREATE INDEX by_city ON people (city);")
		},
	}, "phones", "release", "search")
}

// choose takes the choice with a label, by keys.
func (s *session) choose(label string) *session {
	s.t.Helper()
	s.send("enter")
	for range 8 {
		if strings.Contains(s.screen(), "> "+label) {
			return s.send("enter")
		}
		s.send("j")
	}
	return s.see("> " + label)
}

func TestCloseAForkOfThreeBranches(t *testing.T) {
	t.Parallel()
	dir := threeBranches(t).Dir
	s := open(t, dir, 80, 24).see("═[2] Forks", "done twice", "dropped but used")
	s.send("a").see("decide the conflicts first").send("]").see("step 1 of 2").send("[")
	s.choose("Keep release's").see("✓ people.phone")
	s.choose("Keep search's").see("ready to close").send("a").see("closed, in the draft", "w write")
	s.send("w", "y").see("retrofit reconcile")

	if log := onDisk(t, dir).Outline().Log; len(log.Seals()) != 1 || log.Verify() != nil {
		t.Fatalf("the seal is lost:\n%s", log)
	}
	db := pgtest.New(t)
	db.Exec(migration(t, dir))
	want(t, "the indexes", db.Query("SELECT indexname FROM pg_indexes WHERE tablename = 'people' ORDER BY 1"), "by_city\nby_fax\npeople_pkey")
	db.Exec("SELECT phone, fax FROM people")
}

func TestDroppingASealedOpTakesAConsent(t *testing.T) {
	t.Parallel()
	dir := threeBranches(t).Dir
	s := open(t, dir, 80, 24).choose("Keep main's").see("Rewrite sealed ops?").send("enter").miss("draft:").send("y").see("draft: 1 decision")
	s.see("ready to close", "goes ahead of ops that are already on main").send("a", "w", "y").see("--allow-sealed-rewrite")
	if outline := onDisk(t, dir).Outline(); outline.Dirty != nil || len(outline.Log.Seals()) > 0 {
		t.Fatalf("%v\n%s", outline.Dirty, outline.Log)
	}
}

func rivalColumns(t testing.TB) *gittest.Repo {
	return merged(t, map[string]func(string){
		"left":  func(dir string) { importSQL(t, dir, "ALTER TABLE people ADD age integer;") },
		"right": func(dir string) { importSQL(t, dir, "ALTER TABLE people ADD age text;") },
	}, "left", "right")
}

func TestKeepBothUnderANewNameAndSwapTheOrder(t *testing.T) {
	t.Parallel()
	dir := rivalColumns(t).Dir
	s := open(t, dir, 120, 40).see("Both sides add people.age")
	s.choose("Keep both").send("age_text", "enter").see("> main, then right").send("s").see("> right, then main").send("a", "w", "y")
	if sql := migration(t, dir); strings.Index(sql, "age_text text") > strings.Index(sql, "age integer") {
		t.Fatal(sql)
	}
}

func TestAcceptADirtyOrderAndFixIt(t *testing.T) {
	t.Parallel()
	dir := rivalColumns(t).Dir
	s := open(t, dir, 120, 40).send("A").see("1 failing").send("1").see("collides with op").send("d", "w", "y")
	if sql := migration(t, dir); !strings.Contains(sql, "age integer") || strings.Contains(sql, "age text") {
		t.Fatal(sql)
	}
	s.miss("failing")
}

func TestConflictMarkersAreFixedInThePane(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	importSQL(t, repo.Dir, people)
	repo.Commit(".gitattributes", "")
	for _, name := range []string{"left", "right"} {
		repo.Git("switch", "-q", "-c", name, "main")
		addOp(t, repo.Dir, "AddColumn", "in=people", "name=from_"+name, "type=text")
		repo.Commit(".gitattributes", "")
	}
	if _, err := repo.Try("merge", "left"); err == nil {
		t.Fatal("git merged it")
	}
	open(t, repo.Dir, 80, 24).see("merging left into right", "conflict markers").choose("Keep both sides").send("a", "w", "y")
	if sql := migration(t, repo.Dir); !strings.Contains(sql, "from_left") || !strings.Contains(sql, "from_right") {
		t.Fatal(sql)
	}
}
