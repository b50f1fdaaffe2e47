package runner

// Layout is all that retrofit knows of one migration runner.
type Layout struct {
	Name Name
	// output is how migrate --runner writes for it, if it does.
	output *Runner
}

var layouts = []Layout{
	{Name: "dbmate", output: &dbmateOutput},
	{Name: "flyway", output: &flywayOutput},
	{Name: "golang-migrate", output: &golangMigrateOutput},
	{Name: "goose", output: &gooseOutput},
}
