package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/retrofit/core/server/scratch/pgtest"
)

const root = "../.."

var codeBlock = regexp.MustCompile("(?s)```(sh|sql|text)\n(.*?)```")

// TestTheManualsCommandsRun runs each page's sh blocks as one script. Its sql and text blocks must be in the output.
func TestTheManualsCommandsRun(t *testing.T) {
	const existing = `psql -q "$DATABASE_URL" -c 'CREATE TABLE people (id serial PRIMARY KEY, email text)'` + "\n"
	const branched = existing + `git init -q; retrofit import --schema public "$DATABASE_URL"
		printf '[targets.prod]\nurl = "${DATABASE_URL}"\n' >> retrofit.toml
		git add -A; git commit -qm base; git switch -qc topic; BASE=$(tail -n1 schema/public.oplog | cut -d"(" -f2 | cut -c1-12)
		retrofit op add RenameColumn on=people.email name=address` + "\n"
	for page, before := range map[string]string{
		// make's own targets would run these tests again, so they are only looked up.
		"README.md":               `make() { command make -n -C "$CHECKOUT" "$@" >/dev/null; }` + "\n",
		"docs/getting-started.md": "",
		"docs/adopting.md":        existing,
		"docs/deploying.md":       branched,
		"docs/rolling.md":         branched,
		"docs/team.md":            branched,
	} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			script, shown := before, []string{}
			for _, block := range codeBlock.FindAllStringSubmatch(readPage(t, page), -1) {
				if block[1] == "sh" {
					script += block[2]
				} else {
					shown = append(shown, strings.TrimSpace(block[2]))
				}
			}
			output := runShell(t, script)
			for _, want := range shown {
				if !strings.Contains(output, want) {
					t.Errorf("the page shows %q, and the commands print:\n%s", want, output)
				}
			}
		})
	}
}

func runShell(t *testing.T, script string) string {
	t.Helper()
	checkout, err := filepath.Abs(root)
	if err != nil {
		t.Fatal(err)
	}
	shell := exec.CommandContext(t.Context(), "bash", "-e", "-o", "pipefail", "-c", script)
	shell.Dir = t.TempDir()
	shell.Env = append(append(os.Environ(), gitEnv...), "CHECKOUT="+checkout, "DATABASE_URL="+pgtest.New(t).URL,
		"PATH="+pgtest.Cluster(t).Bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	return string(output)
}

func readPage(t *testing.T, page string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(root, page))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// gitEnv keeps the user's own git settings out.
var gitEnv = []string{
	"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
	"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=init.defaultBranch", "GIT_CONFIG_VALUE_0=main",
	"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
}
var (
	localLink    = regexp.MustCompile(`\]\(([\w./-]*)(?:#([^)]*))?\)`)
	pageHeading  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchors = regexp.MustCompile(`[^\w -]`)
)

// hasAnchor reports whether a heading of the page has the anchor, as GitHub derives it.
func hasAnchor(page, anchor string) bool {
	return slices.ContainsFunc(pageHeading.FindAllStringSubmatch(page, -1), func(heading []string) bool {
		return strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-") == anchor
	})
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob(root + "/docs/*.md") // the pattern is valid
	readme := readPage(t, "README.md")
	for _, path := range append(pages, root+"/README.md") {
		page := strings.TrimPrefix(path, root+"/")
		if page != "README.md" && !strings.Contains(readme, "("+page+")") {
			t.Errorf("the README does not list %s", page)
		}
		for _, link := range localLink.FindAllStringSubmatch(readPage(t, page), -1) {
			linked := filepath.Join(filepath.Dir(path), cmp.Or(link[1], filepath.Base(path)))
			content, err := os.ReadFile(linked)
			if err != nil {
				t.Errorf("%s links to %s, which is missing", page, link[1])
			} else if link[2] != "" && !hasAnchor(string(content), link[2]) {
				t.Errorf("%s links to %s#%s, which has no such heading", page, link[1], link[2])
			}
		}
	}
}
