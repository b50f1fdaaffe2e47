package git

// Lacks reports whether a revision exists and does not hold the file.
func (f File) Lacks(revision string) bool {
	listed, err := f.run("ls-tree", "--end-of-options", revision, f.name())
	return err == nil && len(listed) == 0
}
