package demo

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model/build"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/project"
	"example.com/retrofit/core/server/scratch"
)

//go:embed files
var files embed.FS

const config = `default_target = "dev"

# These are on a throwaway server, which stops when the demo does.
[targets.dev]
url = %q
schema = "reports"

[targets.prod]
url = %q
schema = "reports"
`

// story builds the shop's history through the engine and git. After a step fails, the rest do nothing.
type story struct {
	*Demo
	ctx context.Context
	err error
}

func (s *story) tell() error {
	models, _ := fs.Sub(files, "files/models") // it is embedded
	s.err = os.CopyFS(filepath.Join(s.Dir, "models"), models)
	s.write(project.File, fmt.Sprintf(config, s.Dev.URL, s.Prod.URL))
	s.git("init", "-q", "-b", "main", "--template=")
	s.importFile("v1.sql")
	s.decide(func(d *core.Draft) (*core.Draft, error) { return d.SetEngine(min(s.cluster.Major, oplog.NewestEngine)) })
	s.decide(func(d *core.Draft) (*core.Draft, error) { return d.Seal("") })
	s.commit("Ship the shop")
	s.git("tag", "v1.0")
	s.deploy("dev", s.Dev)
	s.deploy("prod", s.Prod)
	for database, users := range map[*scratch.Database]int{s.Dev: 50, s.Prod: 2000} {
		s.psql(database, fmt.Sprintf("\\set users %d\n", users)+file("rows.sql"))
	}
	s.build("dev")
	s.build("prod")

	s.git("switch", "-q", "-c", "billing")
	s.importFile("billing.sql")
	s.write(Source, file(Source))
	s.commit("Bill in several currencies")

	// main is tried out on dev, and has not reached prod.
	s.git("switch", "-q", "main")
	s.importFile("main.sql")
	for _, names := range [][2]string{{"order_facts", "paid_orders"}, {"daily_sales", "daily_revenue"}, {"sales_report", "revenue_report"}} {
		s.decide(func(d *core.Draft) (*core.Draft, error) { return d.RenameModel(names[0], names[1]) })
	}
	s.commit("Tidy the contact details, and rename the reports")
	s.deploy("dev", s.Dev)
	s.build("dev")

	s.git("switch", "-q", "billing")
	s.git("merge", "-q", "--no-commit", "main")
	return s.err
}

func file(name string) string {
	content, _ := files.ReadFile("files/" + name) // it is embedded
	return string(content)
}

func (s *story) write(name, content string) {
	if s.err == nil {
		s.err = os.WriteFile(filepath.Join(s.Dir, name), []byte(content), 0o666)
	}
}

// git runs with none of the user's settings, which could sign commits, run hooks or name another repository.
func (s *story) git(args ...string) {
	if s.err != nil {
		return
	}
	cmd := exec.CommandContext(s.ctx, "git", append([]string{"-c", "user.name=retrofit demo", "-c", "user.email=demo@example.com", "-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir = s.Dir
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") }), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	if out, err := cmd.CombinedOutput(); err != nil {
		s.err = diag.Refuse(GitFailed, "git %s: %v: %s", args[0], err, out).WithHint("the demo needs git 2.28 or later")
	}
}

func (s *story) commit(message string) {
	s.git("add", "-A", "--force")
	s.git("commit", "-q", "-m", message)
}

func (s *story) with(use func(d *core.Draft) error) {
	if s.err != nil {
		return
	}
	var d *core.Draft
	d, s.err = core.Open(s.ctx, core.Options{Dir: s.Dir, Schema: "public"})
	if s.err == nil {
		s.err = use(d)
	}
}

func (s *story) decide(call func(d *core.Draft) (*core.Draft, error)) {
	s.with(func(d *core.Draft) error {
		next, err := call(d)
		if err == nil {
			_, err = next.Write(s.ctx)
		}
		return err
	})
}

func (s *story) importFile(name string) {
	s.write(name, file(name))
	s.decide(func(d *core.Draft) (*core.Draft, error) {
		defer os.Remove(filepath.Join(s.Dir, name))
		return d.Import(s.ctx, core.ImportRequest{Sources: []string{name}})
	})
}

func (s *story) psql(database *scratch.Database, script string) {
	if s.err == nil {
		_, s.err = database.Psql(s.ctx, script)
	}
}

func (s *story) deploy(target string, database *scratch.Database) {
	s.with(func(d *core.Draft) error {
		deployment, err := d.MigrateTarget(s.ctx, target, core.DeployOptions{})
		if err == nil {
			_, err = database.Psql(s.ctx, deployment.Script.Text())
		}
		return err
	})
}

func (s *story) build(target string) {
	s.with(func(d *core.Draft) error {
		_, err := d.Build(s.ctx, target, build.Options{})
		return err
	})
}
