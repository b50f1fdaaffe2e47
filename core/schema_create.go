package core

import (
	"cmp"
	"path"
	"strconv"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/project"
	"example.com/retrofit/core/schema"
)

// The codes of schema remove.
const (
	SchemaInUse  diag.Code = "schema-in-use"
	DataKept     diag.Code = "data-files-kept"
	SealsRemoved diag.Code = "seals-removed"
)

// NewSchema is what schema create is given. Paths are as the user typed them.
type NewSchema struct {
	Name string
	// Location is the oplog's file or folder; schema/ when empty.
	Location string
	Scopes   []string
	Default  bool
	// Engine is the version of PostgreSQL; that of the other logs when 0.
	Engine int
}

// CreateSchema registers a schema, starts its log and selects it. An oplog that is at the location is adopted.
func (d *Draft) CreateSchema(n NewSchema) (*Draft, error) {
	name := project.FoldName(n.Name)
	if name == "" {
		return nil, diag.Refuse(ops.BadArgument, "a schema needs a name").WithHint("retrofit schema create NAME")
	}
	begin := d.schemaRoot(name)
	next, err := d.Decide(Decision{Command: n.command(), Apply: func(e *Edit) (err error) {
		file := project.DefaultPath(name)
		if n.Location != "" {
			file, err = e.oplogPath(n.Location, path.Base(file))
			if err != nil {
				return err
			}
		}
		if err := e.register(name, file, n.Engine); err != nil {
			return err
		}
		log, _ := e.Log(name) // register has read it
		if n.Engine != 0 && n.Engine != log.Engine() {
			e.SetLog(name, log.WithEngine(n.Engine))
		}
		if log.Len() == 0 {
			err = e.begin(name, begin)
		}
		if n.Default {
			err = cmp.Or(err, e.configure(e.config.WithDefault(name)))
		}
		return cmp.Or(err, e.addScopes(name, n.Scopes))
	}})
	if err != nil {
		return nil, err
	}
	return next.Select(name), nil
}

func (n NewSchema) command() []string {
	command := []string{"schema", "create", n.Name}
	if n.Location != "" {
		command = append(command, n.Location)
	}
	for _, dir := range n.Scopes {
		command = append(command, "--scope", dir)
	}
	if n.Default {
		command = append(command, "--is-default")
	}
	if n.Engine != 0 {
		command = append(command, "--engine-version", strconv.Itoa(n.Engine))
	}
	return command
}

func (d *Draft) createsAnew(name string) bool {
	return name == schema.Public && d.History().Author().CreatesAnew(name)
}

func (d *Draft) schemaRoot(name string) oplog.Line {
	op := &ops.CreateSchema{ID: schema.NewID(), Name: name, Anew: d.createsAnew(name)}
	return ops.Act{ID: oplog.NewOpID(), Op: op}.Line(0)
}

// begin gives an empty log its first op.
func (e *Edit) begin(name string, root oplog.Line) error {
	log, err := e.Log(name)
	if err != nil {
		return err
	}
	if log.Len() > 0 {
		return diag.Refuse(project.SchemaExists, "schema %s exists already", name).WithHint("work on it with --schema %s", text.Command(name))
	}
	e.SetLog(name, log.Append(root))
	h := e.History()
	for _, i := range h.Faults() {
		if h.Entries[i].ID == root.ID {
			return h.Entries[i].Fault
		}
	}
	return nil
}

// RemoveSchema unregisters the selected schema and, unless told to keep it, deletes its oplog.
// Data files stay: rows may be nowhere else.
func (d *Draft) RemoveSchema(keepOplog bool) (*Draft, error) {
	command := []string{"schema", "remove"}
	if keepOplog {
		command = append(command, "--keep-oplog")
	}
	next, err := d.decideOnSchema(command, func(e *Edit, s project.Schema) error {
		before := e.Draft
		if err := e.configure(e.config.WithoutSchema(s.Name)); err != nil {
			return err
		}
		if i, broken := e.firstBroken(before); broken {
			op := e.Op(i)
			return diag.Refuse(SchemaInUse, "schema %s depends on %s, in %s", op.Schema, s.Name, op.Title).At(e.History().Place(i)).
				WithHint("remove that op or that schema first")
		}
		if keepOplog {
			return nil
		}
		if log, err := before.Log(s.Name); err == nil && log.Sealed() > 0 {
			e.Advise(diag.Warn(SealsRemoved, "%s held %s", s.Path, text.Count(log.Sealed(), "sealed op")).WithHint("git has it, if it was committed"))
		}
		if set, err := before.dataFiles(); err == nil && len(set.Files) > 0 {
			e.Advise(diag.Warn(DataKept, "%s of %s stay in %s/, with no oplog to place them", text.Count(len(set.Files), "data file"), s.Name, s.DataRoot).
				WithHint("delete them, unless their rows are still wanted"))
		}
		e.RemoveFile(s.Path)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return next.Select(""), nil
}

// firstBroken finds an op that does not replay, and did in an earlier draft.
func (d *Draft) firstBroken(earlier *Draft) (int, bool) {
	h := d.History()
	for _, i := range h.Faults() {
		was := earlier.History()
		if j, found := was.Find(h.Entries[i].ID); found && was.Entries[j].Fault == nil {
			return i, true
		}
	}
	return 0, false
}

// SetEngine says which version of PostgreSQL the selected schema is for.
func (d *Draft) SetEngine(engine int) (*Draft, error) {
	return d.decideOnSchema([]string{"schema", "engine", strconv.Itoa(engine)}, func(e *Edit, s project.Schema) error {
		before := e.Draft
		if _, err := e.Linear(); err != nil {
			return err
		}
		log, _ := e.Log(s.Name) // Linear has read it
		e.SetLog(s.Name, log.WithEngine(engine))
		if i, broken := e.firstBroken(before); broken {
			return e.History().Refusal(i).WithHint("keep version %d, or revise that op first", log.Engine())
		}
		return nil
	})
}
