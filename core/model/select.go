package model

import (
	"path"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
)

// Select resolves selectors: what Match takes, after a + to add all that those models need, or
// before one to add all that need them. No selector selects every model.
func (s *Set) Select(selectors []string) (map[*Model]bool, error) {
	selected, up, down := map[*Model]bool{}, map[*Model]bool{}, map[*Model]bool{}
	for _, selector := range selectors {
		models, err := s.Match(strings.Trim(selector, "+"))
		if err != nil {
			return nil, err
		}
		for _, m := range models {
			selected[m] = true
			up[m] = up[m] || strings.HasPrefix(selector, "+")
			down[m] = down[m] || strings.HasSuffix(selector, "+")
		}
	}
	for _, m := range slices.Backward(s.Models) {
		for _, needed := range m.Needs {
			up[needed] = up[needed] || up[m]
		}
	}
	for _, m := range s.Models {
		down[m] = down[m] || slices.ContainsFunc(m.Needs, func(needed *Model) bool { return down[needed] })
		selected[m] = selected[m] || up[m] || down[m] || len(selectors) == 0
	}
	return selected, nil
}

// Match finds the model of a name, or else those in a folder or a file, or those that a glob
// matches by name or by path. A path starts at the project's root or at its models folder.
func (s *Set) Match(pattern string) ([]*Model, error) {
	if m := s.byName[pattern]; m != nil {
		return []*Model{m}, nil
	}
	if _, err := path.Match(pattern, ""); err != nil {
		return nil, diag.Refuse(UnknownModel, "%q is not a pattern", pattern).WithHint("a pattern takes *, ?, [a-z], and ** for any folders")
	}
	segments := strings.Split(path.Clean(pattern), "/")
	models := slices.DeleteFunc(slices.Clone(s.Models), func(m *Model) bool {
		file := strings.Split(m.File(), "/")
		byName := !strings.Contains(pattern, "/") && matchesPath(segments, []string{m.Name})
		return !byName && !matchesPath(segments, file) && !matchesPath(segments, file[1:])
	})
	switch {
	case len(models) > 0:
		return models, nil
	case strings.ContainsAny(pattern, "/*?["):
		return nil, diag.Refuse(UnknownModel, "no model matches %q", pattern).WithHint("give a model's name, a folder such as models/marts, or a pattern such as 'stg_*'")
	}
	_, err := s.Find(pattern)
	return nil, err
}

// matchesPath reports whether a pattern matches a file, with or without its extension, or a folder above it.
func matchesPath(pattern, file []string) bool {
	switch {
	case len(pattern) == 0:
		return true
	case len(file) == 0:
		return false
	case pattern[0] == "**":
		return matchesPath(pattern[1:], file) || matchesPath(pattern, file[1:])
	}
	matches := func(name string) bool {
		matched, _ := path.Match(pattern[0], name) // Match has checked the pattern
		return matched || pattern[0] == name
	}
	if len(file) == 1 {
		return len(pattern) == 1 && (matches(strings.TrimSuffix(file[0], path.Ext(file[0]))) || path.Ext(pattern[0]) != "" && matches(file[0]))
	}
	// In models/marts a name is a folder, but m* alone is a pattern for names.
	namesOnly := len(pattern) == 1 && strings.ContainsAny(pattern[0], "*?[") && pattern[0] != "*"
	return !namesOnly && matches(file[0]) && matchesPath(pattern[1:], file[1:])
}
