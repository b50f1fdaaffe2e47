package state

import (
	"crypto/rand"
	"strings"
	"time"

	"example.com/retrofit/core/model"
)

// Builder is the project that wrote a record. Its ID is made at the first build, and each build that recognizes
// the project keeps it. So the record of a model that has left stays the project's when its marks change.
type Builder struct {
	ID string `json:"id"`
	model.Marks
}

// Builder is what a build of the target puts in its records.
func (s *State) Builder() Builder { return Builder{s.projectID, s.target.Project.Marks} }

// isOfProject takes a record that names no project for any project's.
func (s *State) isOfProject(r *Record) bool {
	if r.Project.Name != "" {
		return r.Project.Name == s.target.Project.Name
	}
	return r.Project.ID == "" || s.ownProjects[r.Project.ID]
}

// OfOtherProject reports whether a relation or an archive belongs to another project's target of the same name.
func (s *State) OfOtherProject(name model.Name) bool {
	r := s.ownerRecord(name)
	return r != nil && r.Target == s.target.Name && !s.isOfProject(r)
}

// recognizeProject finds which of the records' projects are the target's.
func (s *State) recognizeProject() {
	own, byID := s.target.Project, map[string][]*Record{}
	s.ownProjects = map[string]bool{}
	for _, r := range s.Records {
		switch by := r.Project; {
		case by.ID == "" || r.Target != s.target.Name:
		case by.Name == "" && by.Match(own.Marks), by.Name != "" && by.Name == own.Name:
			s.ownProjects[by.ID] = true
		case by.Name == "":
			byID[by.ID] = append(byID[by.ID], r)
		}
	}
	for id, records := range byID {
		s.ownProjects[id] = s.ownProjects[id] || s.areMostly(records, own.Models)
	}
	s.projectID = strings.ToLower(rand.Text())
	var newest time.Time
	for _, r := range s.Records {
		if r.Project.ID != "" && s.isOfTarget(r) && r.BuiltAt.After(newest) {
			s.projectID, newest = r.Project.ID, r.BuiltAt
		}
	}
}

// areMostly reports whether more than half of a project's current relations are of these models.
// One that has only a model's name counts as half, since two projects may well both have a model orders.
func (s *State) areMostly(records []*Record, models []*model.Model) bool {
	names, logic := map[string]bool{}, map[string]bool{}
	for _, m := range models {
		names[m.Name], logic[m.Outline()] = true, true
	}
	var current, halves int
	for _, r := range records {
		if !s.BuiltHere(r.Name) || model.Internal(r.Name.Name) || r.Removed || s.wasOrigin[r.Name] {
			continue
		}
		current++
		if logic[r.Outline] {
			halves += 2
		} else if names[r.Name.Name] {
			halves++
		}
	}
	return halves > current
}
