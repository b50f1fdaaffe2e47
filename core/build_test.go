package core

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/build"
	"example.com/retrofit/core/server/scratch/pgtest"
)

func TestModelsOnTargets(t *testing.T) {
	here, there, root := pgtest.New(t), pgtest.New(t), t.TempDir()
	t.Setenv("HERE", here.URL)
	t.Setenv("THERE", there.URL)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	check(os.WriteFile(filepath.Join(root, "retrofit.toml"), []byte(`default_target = "dev"
		[targets]
		dev = { url = "${HERE}", schema = "dev" }
		beside = { url = "${HERE}&application_name=x", schema = "beside" }
		apart = { url = "${THERE}", schema = "dev" }
		secret = { url = "${NOT_SET_HERE}", schema = "prod" }`), 0o666))
	linked := t.TempDir()
	check(os.Mkdir(filepath.Join(root, "models"), 0o777))
	check(os.WriteFile(filepath.Join(root, "models", "a.sql"), []byte("MODEL (); SELECT 1 AS one"), 0o666))
	check(os.WriteFile(filepath.Join(linked, "linked.SQL"), []byte("MODEL (); SELECT 2 AS two"), 0o666))
	check(os.Symlink(linked, filepath.Join(root, "models", "more")))
	d, err := Open(t.Context(), Options{Dir: root})
	check(err)

	for as, through := range map[string]string{"": "dev", "beside": "dev", "apart": "apart", "secret": "dev"} {
		plan, err := d.PlanModels(t.Context(), "", as, build.Options{})
		check(err)
		if plan.Through != through || len(plan.Steps) != 2 {
			t.Errorf("--as %q went through %s, and planned %d models", as, plan.Through, len(plan.Steps))
		}
	}
	if made := here.Query("SELECT count(*) FROM pg_namespace WHERE nspname IN ('dev', 'beside', 'prod')"); made != "0" {
		t.Error("planning made a schema")
	}

	_, err = d.Build(t.Context(), "", build.Options{})
	check(err)
	d, err = d.RenameModel("a", "b")
	check(err)
	if _, err := d.Build(t.Context(), "", build.Options{}); !diag.Is(err, DraftUnwritten) {
		t.Errorf("building a draft gave %v", err)
	}
	belongs, err := d.BelongsToModels(t.Context(), here.Conn())
	check(err)
	if !belongs("dev", "a") || !belongs("prod", "b") || !belongs("dev", model.FingerprintsTable) || belongs("public", "b") || belongs("dev", "c") {
		t.Error("the wrong relations belong to models")
	}
}
