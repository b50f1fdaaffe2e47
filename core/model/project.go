package model

import "slices"

// Marks are what a project is known by in a database. Any may be missing.
type Marks struct {
	// Name is project.name.
	Name string `json:"name,omitempty"`
	// Logs has the id of each oplog's first op, which all copies of a project share.
	Logs []string `json:"logs,omitempty"`
	// Folder is a hash of the project's path.
	Folder string `json:"folder,omitempty"`
}

// NewMarks returns the marks of the project at a path.
func NewMarks(name, root string, logs []string) Marks { return Marks{name, logs, digest(root)} }

// Match reports whether two sets of marks show one project, apart from their names.
// Oplogs count before the folder, since containers give many projects the same path.
func (m Marks) Match(other Marks) bool {
	if len(m.Logs) > 0 && len(other.Logs) > 0 {
		return slices.ContainsFunc(m.Logs, func(id string) bool { return slices.Contains(other.Logs, id) })
	}
	return m.Folder == other.Folder
}

// Project is the one that a target belongs to.
type Project struct {
	Marks
	// Models tell a copy of the project in another folder, where no mark does.
	Models []*Model
}
