package main

import "github.com/spf13/cobra"

// verbs is the command tree: each verb after the group that it is under.
var verbs = []struct {
	under string
	build func(*cli) *cobra.Command
}{
	{"", group("op", "Add, inspect, revise and seal ops")},
	{"", group("schema", "Register schemas and say where they live")},
	{"", group("data", "Capture and list the rows that are kept with the schema")},
	{"", group("model", "Work on models")},
	{"", group("git", "Merge and show oplogs for git")},
	{"op", opAddVerb},
	{"op", opListVerb},
	{"op", opShowVerb},
	{"op", opInfoVerb},
	{"op", opRevertVerb},
	{"op", opReviseVerb},
	{"op", opRemoveVerb},
	{"op", opSealVerb},
	{"op", opUnsealVerb},
	{"op", opTruncateVerb},
	{"", statusVerb},
	{"", importVerb},
	{"", validateVerb},
	{"", reconcileVerb},
	{"git", gitInstallVerb},
	{"git", gitMergeVerb},
	{"git", gitShowVerb},
	{"", logVerb},
	{"schema", schemaCreateVerb},
	{"schema", schemaListVerb},
	{"schema", schemaRemoveVerb},
	{"schema", schemaMoveVerb},
	{"schema", schemaEngineVerb},
	{"schema", schemaSetDefaultVerb},
	{"schema", schemaScopeVerb},
	{"schema", schemaRefTablesVerb},
	{"data", dataCaptureVerb},
	{"data", dataListVerb},
	{"", snapshotVerb},
	{"", migrateVerb},
	{"", rehearseVerb},
	{"", planVerb},
	{"", driftVerb},
	{"", buildVerb},
	{"", demoVerb},
	{"", janitorVerb},
	{"model", modelRenameVerb},
	{"model", modelRenameColumnVerb},
	{"model", modelRewriteVerb},
}
