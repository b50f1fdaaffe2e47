package main

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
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
			testscript.Run(t, testscript.Params{Dir: area, Cmds: scriptCommands, Setup: setUpScript, UpdateScripts: *update})
		})
	}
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
