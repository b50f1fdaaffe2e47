package data

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql/syntax"
)

// markerKind is the kind of the op that anchors records.
const markerKind = "MarkData"

// anchored groups the transition and cleanse records by their anchors.
func (s *Set) anchored() (map[oplog.OpID][]*Record, error) {
	return s.groupByAnchor(func(f *File) bool { return f.Purpose.runsAtAnchor() })
}

// ByAnchor groups the records of every file by their anchors.
func (s *Set) ByAnchor() (map[oplog.OpID][]*Record, error) {
	return s.groupByAnchor(func(*File) bool { return true })
}

func (s *Set) groupByAnchor(wanted func(*File) bool) (map[oplog.OpID][]*Record, error) {
	byAnchor := map[oplog.OpID][]*Record{}
	for _, f := range s.Files {
		if !wanted(f) {
			continue
		}
		records, err := f.Records()
		if err != nil {
			return nil, err
		}
		for _, r := range records {
			byAnchor[r.Anchor] = append(byAnchor[r.Anchor], r)
		}
	}
	return byAnchor, nil
}

// uncovered returns the markers at the end of a chain that no Seal's records= covers.
func uncovered(chain []oplog.Line) (markers []oplog.OpID) {
	for _, line := range slices.Backward(chain) {
		if line.IsSeal() {
			if seal, _ := oplog.ParseSeal(line); seal.Records != "" { // Verify reports one that cannot be read
				break
			}
		} else if line.Kind == markerKind {
			markers = append(markers, line.ID)
		}
	}
	slices.Reverse(markers)
	return markers
}

// digestRecords hashes all that decides what the records at some markers do: their order, statements, flags and settings,
// and the elements that their names stand for. A file's name, its line ends and the comments between statements do not count.
func digestRecords(markers []oplog.OpID, byAnchor map[oplog.OpID][]*Record) string {
	hash := sha256.New()
	write := func(text string) { fmt.Fprintf(hash, "%d:%s", len(text), text) }
	for _, marker := range markers {
		records := slices.Clone(byAnchor[marker])
		slices.SortStableFunc(records, func(a, b *Record) int { return cmp.Compare(a.Seq, b.Seq) })
		for _, r := range records {
			write("record " + marker.String())
			write(fmt.Sprintf("on %v whole %t unmatched %t settled %t copies %v removal %t rekey %t",
				r.TableID, r.Whole, r.Unmatched, r.IncludesTriggerEffects, r.Copies, r.Removal, r.Rekey))
			for _, name := range r.SearchPath {
				write("path " + name)
			}
			for _, setting := range r.Settings {
				write("set " + setting.Name + " " + setting.Value)
			}
			for _, table := range slices.Concat(r.shapes, r.names) {
				write("table " + table.id.String() + " " + table.schema + " " + table.name)
				for _, column := range table.columns {
					write("column " + column.id.String() + " " + column.name + " " + column.typ)
				}
			}
			for stmt := range syntax.Statements(r.Body) { // the file's parser has been through it
				write("statement " + stmt.Text)
				write("rows " + stmt.Rows)
			}
		}
	}
	return "sha256:" + hex.EncodeToString(hash.Sum(nil))
}

// Digest returns the records= of a Seal that is to follow a chain: it covers the transition and cleanse records that are
// anchored since the last Seal with that slot. It is empty where no op anchors any records.
func (s *Set) Digest(chain []oplog.Line) (string, error) {
	markers := uncovered(chain)
	if len(markers) == 0 {
		return "", nil
	}
	byAnchor, err := s.anchored()
	return digestRecords(markers, byAnchor), err
}

// SealsRecords reports whether any Seal of a log covers records.
func SealsRecords(log *oplog.Log) bool {
	return slices.ContainsFunc(log.Seals(), func(at int) bool {
		seal, _ := oplog.ParseSeal(log.Lines()[at]) // Verify reports one that cannot be read
		return seal.Records != ""
	})
}

// VerifySeals refuses a log with a Seal whose records have been changed, added to or deleted.
func (s *Set) VerifySeals(log *oplog.Log) error {
	byAnchor, err := s.anchored()
	if err != nil {
		return err
	}
	for _, at := range log.Seals() {
		line := log.Lines()[at]
		seal, _ := oplog.ParseSeal(line) // Verify reports one that cannot be read
		if seal.Records == "" {
			continue
		}
		markers := uncovered(log.Ancestors(at))
		if digestRecords(markers, byAnchor) == seal.Records {
			continue
		}
		var files remarks
		for _, marker := range markers {
			for _, r := range byAnchor[marker] {
				files.add("%s", r.Path)
			}
		}
		left := "no data file has one now"
		if len(files) > 0 {
			left = "those that it has now are in " + strings.Join(files, ", ")
		}
		return diag.Refuse(oplog.CodeSealBroken, "a transition or cleanse record under Seal %s has been changed, added or deleted; %s", line.ID, left).
			At(log.Place(line)).WithHint("put the data files back from git; or, if no database has applied the sealed ops, `retrofit op unseal %s`", line.ID)
	}
	return nil
}
