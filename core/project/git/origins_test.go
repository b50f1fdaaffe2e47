package git

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/retrofit/core/project/git/gittest"
)

func TestOrigins(t *testing.T) {
	main, billing := Origin{"main", true}, Origin{Branch: "billing"}
	for _, c := range []struct {
		commands string
		want     []Origin
	}{
		{"merge billing", []Origin{main, billing}},
		{"merge --no-commit billing", []Origin{main, billing}},
		{"merge billing; branch -d billing", []Origin{main, billing}},
		{"checkout billing; merge main", []Origin{main, billing}},
		{"checkout billing; rebase main", []Origin{main, billing}},
		{"update-ref refs/remotes/origin/main billing; branch -D billing; merge origin/main", []Origin{{Branch: "main"}, {"origin/main", true}}},
		{"branch -m one; merge billing", []Origin{{Branch: "one"}, billing}},
	} {
		repo := gittest.New(t)
		repo.Commit("a.oplog", "base\n")
		repo.Git("checkout", "-b", "billing")
		repo.Commit("a.oplog", "base\ntheirs\n")
		repo.Git("checkout", "main")
		repo.Commit("a.oplog", "base\nours\n")
		for command := range strings.SplitSeq(c.commands, ";") {
			repo.Git(strings.Fields(command)...)
		}
		if got := File(repo.Path("a.oplog")).Origins([]string{"ours", "theirs"}); !slices.Equal(got, c.want) {
			t.Errorf("after %s: %v", c.commands, got)
		}
	}
}

func TestOutsideARepositoryNothingIsKnown(t *testing.T) {
	file := File(filepath.Join(t.TempDir(), "a.oplog"))
	if got := file.Origins([]string{"ours"}); !slices.Equal(got, []Origin{{}}) {
		t.Errorf("got %v", got)
	}
	if _, err := file.Show("HEAD"); err == nil {
		t.Error("Show found a file")
	}
}
