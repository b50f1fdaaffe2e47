package git

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// startedIn is where relative paths in git's variables start from, whatever folder the process has moved to since.
var startedIn, _ = os.Getwd()

// locationVariables tell git where a repository's parts are. Git sets some for a hook, with the top of the work tree
// as the current folder; in any other folder they give wrong answers.
var locationVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY",
}

// unwantedVariables would change what a path means, or which file git config writes.
var unwantedVariables = []string{
	"GIT_PREFIX", "GIT_IMPLICIT_WORK_TREE", "GIT_CONFIG",
	"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
}

// environment is that for running git in a folder. The repository around the folder is the one meant;
// only where there is none, as in a checkout from a bare repository, do git's variables name it.
func environment(folder string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(locationVariables, name) || slices.Contains(unwantedVariables, name)
	})
	if os.Getenv("GIT_DIR") == "" || insideWorkTree(folder) {
		return env
	}
	for _, name := range locationVariables {
		path := os.Getenv(name)
		if path == "" && name != "GIT_WORK_TREE" {
			continue
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(startedIn, path)
		}
		env = append(env, name+"="+path)
	}
	return env
}

func insideWorkTree(folder string) bool {
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		folder = resolved
	}
	for ; ; folder = filepath.Dir(folder) {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			return true
		}
		if folder == filepath.Dir(folder) {
			return false
		}
	}
}
