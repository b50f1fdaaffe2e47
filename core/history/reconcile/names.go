package reconcile

import (
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// takenName is a name that one side gave to an element, and that the other side may have used for another.
type takenName struct {
	element *schema.Element
	// former had the name, and stays under another. It is nil for a new column, which may hide one of another table.
	former *schema.Element
	// entry renames or moves former, or else adds the column.
	entry int
}

// namesTaken lists the text that some entries add in which a name, through the other side's, comes to mean another element.
// PostgreSQL reads such text only when it runs, so nothing fails.
func namesTaken(h *history.History, takers, writers []int) (found []string) {
	for _, taken := range takenNames(h, takers) {
		for _, i := range writers {
			if !taken.isWrittenBy(h, i) {
				continue
			}
			c := h.Catalog
			why := fmt.Sprintf("which %s adds and which hides another table's: qualify the name", h.Title(taken.entry))
			if taken.former != nil {
				why = fmt.Sprintf("but the one that had that name is now %s: revise it if it should follow", c.Path(taken.former.ID))
			}
			if line := fmt.Sprintf("%s names %s, %s", h.Title(i), c.DescribeWithSchema(taken.element), why); !slices.Contains(found, line) {
				found = append(found, line)
			}
		}
	}
	return found
}

func takenNames(h *history.History, entries []int) (found []takenName) {
	c, seen := h.Catalog, map[schema.ID]bool{}
	for _, i := range entries {
		for _, change := range h.Entries[i].Changes {
			was, is := change.Before, c.Get(change.Element().ID)
			if is == nil || seen[is.ID] {
				continue
			}
			switch {
			case was == nil:
				seen[is.ID] = true
				if is.Kind == schema.KindColumn && !seen[is.Parent] {
					found = append(found, takenName{element: is, entry: i})
				}
			case change.After != nil && (change.After.Name != was.Name || change.After.Parent != was.Parent):
				seen[is.ID] = true
				kinds := was.Kind
				if kinds.Is(schema.AnyRelation) {
					kinds = schema.AnyRelation
				}
				for _, element := range c.Children(was.Parent, kinds) {
					if element.Name == was.Name && element.ID != is.ID {
						found = append(found, takenName{element, is, i})
					}
				}
			}
		}
	}
	return found
}

func (t takenName) isWrittenBy(h *history.History, i int) bool {
	c := h.Catalog
	if script, ok := history.As[*ops.RunRawScript](&h.Entries[i]); ok && t.former != nil && i > t.entry && pgsql.HasWord(script.SQL, t.element.Name) {
		return true
	}
	return slices.ContainsFunc(h.Entries[i].Changes, func(change schema.Change) bool {
		e := c.Get(change.Element().ID)
		switch {
		case e == nil || change.After == nil:
			return false
		case e.Kind.Is(schema.AnyRoutine):
			return t.isInNewLines(c, e, change)
		case e.Kind == schema.KindTrigger && change.Before == nil:
			return t.isReadByTrigger(c, e)
		}
		return false
	})
}

// isInNewLines reports whether a routine has the name in a line that a change wrote. Its other lines may be the other side's.
func (t takenName) isInNewLines(c *schema.Catalog, routine *schema.Element, change schema.Change) bool {
	isNew := func(line string) bool {
		has := func(e *schema.Element) bool {
			return e != nil && slices.Contains(strings.Split(e.Routine().Body, "\n"), line)
		}
		return has(change.After) && !has(change.Before)
	}
	return slices.ContainsFunc(pgsql.RoutineSites(c, routine), func(site pgsql.CodeSite) bool {
		return slices.ContainsFunc(t.linesAt(c, site), isNew)
	})
}

// isReadByTrigger reports whether a trigger has the name in its arguments, or makes its function read it as a column of NEW or OLD.
func (t takenName) isReadByTrigger(c *schema.Catalog, trigger *schema.Element) bool {
	if t.former == nil || t.element.Kind != schema.KindColumn || t.element.Parent != trigger.Parent {
		return false
	}
	for _, argument := range pgsql.TriggerArguments(c, trigger) {
		if argument.Value == t.element.Name {
			return true
		}
	}
	for _, id := range trigger.Uses() {
		if routine := c.Get(id); routine != nil && routine.Kind.Is(schema.AnyRoutine) {
			for _, site := range pgsql.RoutineSites(c, routine) {
				if site.On == trigger.Parent && t.linesAt(c, site) != nil {
					return true
				}
			}
		}
	}
	return false
}

// linesAt lists the lines of a routine's body in which the name is taken.
func (t takenName) linesAt(c *schema.Catalog, site pgsql.CodeSite) (lines []string) {
	body := site.Routine.Routine().Body
	if !pgsql.HasWord(body, t.element.Name) {
		return nil
	}
	code := pgsql.BindCode(c, site, body)
	uses := code.Uses()
	hasRival := slices.ContainsFunc(uses, func(use pgsql.Use) bool {
		return use.ID != t.element.Parent && c.Child(use.ID, schema.KindColumn, t.element.Name) != nil
	})
	for _, use := range uses {
		if use.ID != t.element.ID || !use.Needed {
			continue
		}
		isBare := pgsql.IndexWord(strings.TrimPrefix(body[use.At:], `"`), t.element.Name) == 0 && !strings.HasSuffix(body[:use.At], ".")
		if t.former != nil || hasRival && isBare {
			lines = append(lines, lineAt(body, use.At))
		}
	}
	if at, found := code.Mention(t.element); found && t.former != nil {
		lines = append(lines, lineAt(body, at))
	}
	return lines
}

func lineAt(text string, at int) string {
	line, _, _ := strings.Cut(text[strings.LastIndexByte(text[:at], '\n')+1:], "\n")
	return line
}

// namedInBody lists the elements that a routine's string body names.
func namedInBody(c *schema.Catalog, e *schema.Element) (ids []schema.ID) {
	if e == nil || !e.Kind.Is(schema.AnyRoutine) {
		return nil
	}
	for _, site := range pgsql.RoutineSites(c, e) {
		for _, use := range pgsql.BindCode(c, site, e.Routine().Body).Uses() {
			ids = append(ids, use.ID)
		}
	}
	return ids
}
