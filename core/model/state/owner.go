package state

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/model"
)

// takenOver says that the reading target took a model over from another, with its earlier names and archives in that schema.
type takenOver struct{ schema, identity, target string }

// Owns reports whether a record is of the target that the state was read for.
func (s *State) Owns(r *Record) bool {
	return s.isOfTarget(r) || s.takenOver[takenOver{r.Name.Schema, r.Identity, r.Target}] && (s.archiveOf[r.Name] != model.Name{} || s.wasOrigin[r.Name])
}

func (s *State) isOfTarget(r *Record) bool {
	return r.Target == s.target.Name && s.isOfProject(r) && (!s.target.SchemaVaries || r.TargetSchema == "" || r.TargetSchema == s.target.Schema)
}

// OtherOwner names the target that a relation or an archive belongs to, if that is another.
func (s *State) OtherOwner(name model.Name) string {
	r := s.ownerRecord(name)
	switch {
	case r == nil || s.Owns(r):
		return ""
	case s.OfOtherProject(name) && r.Project.Name != "":
		return r.Target + " of the project " + r.Project.Name
	case s.OfOtherProject(name):
		return r.Target + " of another project"
	case r.Target == s.target.Name:
		return r.Target + " with the schema " + r.TargetSchema
	}
	return r.Target
}

func (s *State) ownerRecord(name model.Name) *Record {
	return cmp.Or(s.Records[name], s.Records[s.archiveOf[name]])
}

// indexOwners records what the target has taken over. It drops another target's record where neither its relation nor an archive remains.
func (s *State) indexOwners(events []*Event) {
	s.takenOver, s.wasOrigin = map[takenOver]bool{}, map[model.Name]bool{}
	for _, e := range events {
		if r := s.Records[e.Origin]; r != nil && r.BuiltAt.Before(e.At) {
			s.wasOrigin[e.Origin] = true
		}
		// Before records had details, targets could share a relation. Its last builder has its events too.
		if r := s.Records[e.Destination]; r != nil && r.TargetSchema == "" && r.Target != e.Target && r.BuiltAt.After(e.At) {
			r.FormerTargets = append(r.FormerTargets, e.Target)
		}
	}
	s.recognizeProject()
	for _, r := range s.Records {
		for _, former := range r.FormerTargets {
			if s.isOfTarget(r) {
				s.takenOver[takenOver{r.Name.Schema, r.Identity, former}] = true
			}
		}
	}
	for name, r := range s.Records {
		if !s.Owns(r) && !s.BuiltHere(name) && len(s.archives[name]) == 0 {
			delete(s.Records, name)
		}
	}
}

func (s *State) indexArchives() {
	s.archives, s.archiveOf = map[model.Name][]model.Name{}, map[model.Name]model.Name{}
	for archive, relation := range s.Relations {
		if _, ok := model.ArchivedAt(archive.Name); !ok || relation.Kind == Other {
			continue
		}
		kind, name := model.SplitArchiveName(archive.Name)
		of := archive.Sibling(name)
		if s.Records[of] == nil { // the name may have been cut
			for other := range s.Records {
				if other.Schema == archive.Schema && len(other.Name) > len(name) && model.IsArchiveOf(archive.Name, other.Name) {
					of = other
				}
			}
		}
		s.archiveOf[archive] = of
		if kind != model.Stage {
			s.archives[of] = append(s.archives[of], archive)
		}
	}
	for _, archives := range s.archives {
		slices.SortFunc(archives, func(a, b model.Name) int { return cmp.Compare(a.Name, b.Name) })
	}
}

// NewestArchive is the last table that was archived from under a name.
func (s *State) NewestArchive(of model.Name) (archive model.Name, ok bool) {
	for _, archive := range slices.Backward(s.archives[of]) {
		if s.Relations[archive].Kind == Table {
			return archive, true
		}
	}
	return archive, false
}

// ArchivedFrom is the name that an archive had.
func (s *State) ArchivedFrom(archive model.Name) model.Name { return s.archiveOf[archive] }

// RecordOf is the record that describes a relation's or an archive's rows, or nil.
func (s *State) RecordOf(name model.Name) *Record {
	if s.BuiltHere(name) {
		return s.Records[name]
	}
	// An archive with no record of its own is described by its name's, if no build has replaced that since.
	of := s.archiveOf[name]
	if newest, _ := s.NewestArchive(of); newest == name && s.Records[of] != nil && s.Records[of].relation == 0 {
		return s.Records[of]
	}
	return nil
}
