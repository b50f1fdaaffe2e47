package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"example.com/retrofit/core/server/scratch"
)

var update = flag.Bool("update", false, "rewrite the expected files of scenarios, and the generated docs")

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"retrofit": main}) }

// TestScript runs testdata/script/AREA/NAME.txtar as TestScript/AREA/NAME.
func TestScript(t *testing.T) {
	areas, err := filepath.Glob("../../testdata/script/*")
	if err != nil || len(areas) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	for _, area := range areas {
		t.Run(filepath.Base(area), func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{Dir: area, Cmds: scriptCommands, Setup: setUpScript, Condition: serverIsAtLeast, UpdateScripts: *update})
		})
	}
}

// serverIsAtLeast answers conditions such as [pg15].
func serverIsAtLeast(condition string) (bool, error) {
	var major int
	if _, err := fmt.Sscanf(condition, "pg%d", &major); err != nil {
		return false, fmt.Errorf("unknown condition %q", condition)
	}
	server, err := scratch.Find()
	return server.Major >= major, err
}

func setUpScript(env *testscript.Env) error {
	env.Vars = append(env.Vars,
		"PG_BIN="+os.Getenv("PG_BIN"),
		// A cluster's socket path is short, and its user must be able to reach it.
		"TMPDIR="+os.TempDir(),
		"GIT_CEILING_DIRECTORIES="+filepath.Dir(env.WorkDir),
	)
	env.Vars = append(env.Vars, gitEnv...)
	return nil
}
