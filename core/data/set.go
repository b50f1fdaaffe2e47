package data

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/project"
	"example.com/retrofit/core/project/store"
	"example.com/retrofit/core/schema"
)

// Set is the data files of some schemas.
type Set struct{ Files []*File }

// Load finds the data files of the selected schemas.
func Load(files store.Files, config *project.Config, selected []project.Schema) (*Set, error) {
	set, wanted, folders := &Set{}, map[string]bool{}, map[string]bool{}
	for _, s := range selected {
		wanted[strings.ToLower(s.Name)] = true
	}
	for _, s := range selected {
		if folders[s.DataRoot] {
			continue
		}
		folders[s.DataRoot] = true
		names, err := files.List(s.DataRoot)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if !strings.HasSuffix(strings.ToLower(name), suffix) {
				continue
			}
			content, err := files.Read(name)
			var file *File
			if err == nil {
				file, err = Parse(name, content)
			}
			// A broken file does not say whose it is, but its name may.
			owner, _, _ := strings.Cut(path.Base(name), ".")
			if err != nil && (wanted[strings.ToLower(owner)] || !config.Has(owner)) {
				return nil, err
			}
			if err == nil && wanted[strings.ToLower(file.Log)] {
				set.Files = append(set.Files, file)
			}
		}
	}
	return set, nil
}

// Labels lists the labels that the files have.
func (s *Set) Labels() []string {
	var labels []string
	for _, f := range s.Files {
		if f.Label != "" {
			labels = append(labels, f.Label)
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// located is a record with the index of its anchor in the history, or -1 if the history lacks it.
type located struct {
	*Record
	at    int
	table schema.ID
}

// chain names one table's records on one band.
type chain struct {
	table schema.ID
	Band
}

func (l located) chain() chain { return chain{l.table, l.Band} }

// isChained reports whether later captures can supersede the record.
func (l located) isChained() bool { return l.Purpose.isState() && l.table != 0 && l.at >= 0 }

// locate returns the records of some files in source order.
func (s *Set) locate(h *history.History, takes func(*File) bool) ([]located, error) {
	var all []located
	for _, f := range s.Files {
		if !takes(f) {
			continue
		}
		records, err := f.Records()
		if err != nil {
			return nil, err
		}
		for _, r := range records {
			at, found := h.Find(r.Anchor)
			if !found {
				at = -1
			}
			all = append(all, located{r, at, f.TableID})
		}
	}
	slices.SortStableFunc(all, inSourceOrder)
	return all, nil
}

func inSourceOrder(a, b located) int {
	return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.Anchor, b.Anchor), cmp.Compare(a.Seq, b.Seq))
}

// forks maps each file that was captured on a branch without the previous file of its chain to that file.
// Two that only add rows, under one name, are no fork: both can be loaded.
func forks(h *history.History, records []located) map[*File]*File {
	found, seen, last := map[*File]*File{}, map[*File]bool{}, map[chain]located{}
	for _, r := range records {
		if !r.isChained() || seen[r.File] {
			continue
		}
		before, exists := last[r.chain()]
		seen[r.File], last[r.chain()] = true, r
		if at, known := h.Find(r.Follows); exists && (!known || at < before.at) && (r.Whole || before.Whole || r.Table != before.Table) {
			found[r.File] = before.File
		}
	}
	return found
}
