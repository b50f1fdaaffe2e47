package git

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/base/text"
)

// The search for origins stops at these, since it runs whenever a fork is shown.
const (
	maxBranches = 32
	maxCommits  = 200
)

// Origin is where a piece of a file's text came from.
type Origin struct {
	// Branch is empty where git does not know.
	Branch string `json:"branch,omitempty"`
	// Landed is set on the texts that reached the default branch before any of the others.
	Landed bool `json:"on_default_branch,omitempty"`
}

type branch struct {
	ref, name string
	current   bool
	holds     []int // positions in the texts
}

// Origins finds the branch that each of some rival texts came from. Outside a repository all are empty.
func (f File) Origins(texts []string) []Origin {
	origins := make([]Origin, len(texts))
	branches, defaults := f.branches()
	if len(branches) == 0 {
		return origins
	}
	merged := make([]string, len(texts))
	for _, b := range defaults {
		if first := f.firstToLand(b.ref, texts, merged); len(first) > 0 && len(first) < len(texts) {
			for _, at := range first {
				origins[at] = Origin{Branch: b.name, Landed: true}
			}
			break
		}
	}
	f.search(branches, texts)
	// A branch that has merged the others holds their texts too, so the one that holds fewest is the likeliest origin.
	slices.SortStableFunc(branches, func(a, b *branch) int { return cmp.Compare(len(a.holds), len(b.holds)) })
	for _, b := range branches {
		unnamed := slices.DeleteFunc(b.holds, func(at int) bool { return origins[at].Branch != "" })
		if len(unnamed) == 1 && !slices.ContainsFunc(origins, func(o Origin) bool { return o.Branch == b.name }) {
			origins[unnamed[0]].Branch = b.name
		}
	}
	for at := range origins {
		origins[at].Branch = cmp.Or(origins[at].Branch, merged[at])
	}
	return origins
}

// branches lists the recent branches, the current one first and local before remote,
// and those that may be the default branch, likeliest first.
func (f File) branches() (recent, defaults []*branch) {
	var remoteHeads []string
	byRef := map[string]*branch{}
	for _, line := range f.lines("for-each-ref", "--sort=-committerdate", "--format=%(refname)\t%(refname:short)\t%(symref)\t%(HEAD)", "refs/heads", "refs/remotes") {
		switch fields := strings.Split(line, "\t"); fields[2] {
		case "":
			byRef[fields[0]] = &branch{ref: fields[0], name: fields[1], current: fields[3] == "*"}
			if len(recent) < maxBranches {
				recent = append(recent, byRef[fields[0]])
			}
		default:
			remoteHeads = append(remoteHeads, fields[2])
		}
	}
	if len(recent) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(recent, func(a, b *branch) int { return cmp.Compare(a.standing(), b.standing()) })
	var names []string
	for _, head := range remoteHeads {
		if name, ok := strings.CutPrefix(head, "refs/remotes/origin/"); ok {
			names = append(names, name)
		}
	}
	for _, name := range slices.Concat(names, []string{"main", "master", "trunk"}, f.lines("config", "init.defaultBranch")) {
		for _, prefix := range []string{"refs/remotes/origin/", "refs/heads/"} {
			if b := byRef[prefix+name]; b != nil {
				defaults = append(defaults, b)
			}
		}
		if len(defaults) > 0 {
			break
		}
	}
	return recent, defaults
}

func (b *branch) standing() int {
	switch {
	case b.current:
		return 0
	case strings.HasPrefix(b.ref, "refs/heads/"):
		return 1
	}
	return 2
}

var mergeSubject = text.Pattern(`^Merge (?:(?:remote-tracking )?branch '([^']+)'|pull request #\d+ from [^/]+/(\S+))`)

// firstToLand walks a branch's own line of commits back to the texts that it had first.
// On the way it notes, for each text, the branch named by the merge that brought it.
func (f File) firstToLand(ref string, texts, merged []string) (first []int) {
	var bringer string
	// Each round follows the file under one path, back to where it was moved there.
	for left := maxCommits; left > 0; {
		f = f.at(ref, texts)
		commits := f.lines("log", "--first-parent", "--no-show-signature", "--no-follow", "-n", strconv.Itoa(left), "--format=%H %s", ref, "--", f.name())
		for _, line := range commits {
			commit, subject, _ := strings.Cut(line, " ")
			content, _ := f.Show(commit)
			var held []int
			for at, text := range texts {
				if bytes.Contains(content, []byte(text)) {
					held = append(held, at)
				} else if names := mergeSubject().FindStringSubmatch(bringer); names != nil && slices.Contains(first, at) {
					merged[at] = names[1] + names[2]
				}
			}
			if len(held) == 0 {
				return first
			}
			first, bringer, ref = held, subject, commit+"^"
			if len(first) == 1 {
				return first
			}
		}
		if len(commits) == 0 {
			break
		}
		left -= len(commits)
	}
	return first
}

// search notes which texts the file holds on each branch.
func (f File) search(branches []*branch, texts []string) {
	args := []string{"grep", "--fixed-strings", "--only-matching", "--null", "--text", "--no-color", "--no-line-number", "--no-column"}
	for _, text := range texts {
		args = append(args, "-e", text)
	}
	for _, b := range branches {
		args = append(args, b.ref)
	}
	for _, line := range f.lines(append(args, "--", f.name())...) {
		where, match, _ := strings.Cut(line, "\x00")
		ref, _, _ := strings.Cut(where, ":")
		on, at := slices.IndexFunc(branches, func(b *branch) bool { return b.ref == ref }), slices.Index(texts, match)
		if on >= 0 && at >= 0 && !slices.Contains(branches[on].holds, at) {
			branches[on].holds = append(branches[on].holds, at)
		}
	}
}

// Landing says how early a text reached the file on the default branch: it counts that branch's own commits
// up to the one that brought it. It is 0 where the branch lacks the text, or git does not know.
func (f File) Landing(text string) int {
	_, defaults := f.branches()
	for _, b := range defaults {
		commits := f.lines("log", "--first-parent", "--no-show-signature", "--no-follow", "--no-textconv", "--no-patch",
			"--format=%H", "-S"+text, b.ref, "--", f.name())
		if len(commits) > 0 {
			count, _ := strconv.Atoi(strings.Join(f.lines("rev-list", "--count", "--first-parent", commits[len(commits)-1], "--"), ""))
			return count
		}
	}
	return 0
}
