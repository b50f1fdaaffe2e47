package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/history/reconcile"
)

func importVerb(c *cli) *cobra.Command {
	request := core.ImportRequest{Progress: c.importProgress()}
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "import SOURCE...",
		Short: "Record the DDL of a file, a folder of migrations or a database as ops",
		Long: "Reads each source as PostgreSQL would, appends the ops that it amounts to, and sets its DML aside in data files.\n" +
			"A source is a file, - for standard input, a URL, or a folder of migrations. Either all is taken or nothing is.",
		Example: "  retrofit import --schema public schema.sql\n  retrofit import --all-schemas --observe db/migrations\n" +
			"  pg_dump --schema-only shop | retrofit import --all-schemas -",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, sources []string) error {
			if len(request.AllowSealedRewrite) > 0 && !request.Force {
				return usage(cmd, "%s goes with --force", reconcile.AllowSealedRewrite)
			}
			d, err := c.openToCreate(cmd)
			if err != nil {
				return err
			}
			request.Sources = sources
			d, err = d.Import(cmd.Context(), request)
			if err != nil {
				return err
			}
			if dryRun {
				return c.writeOps(cmd, d, true)
			}
			d, err = c.write(cmd, d)
			if err == nil {
				c.printImported(d)
			}
			return err
		},
	}
	c.allSchemasFlag(cmd)
	fileFlags(cmd, &request.Files)
	flags := cmd.Flags()
	flags.BoolVar(&request.Observe, "observe", false, "run the source on a throwaway PostgreSQL where a statement's effect cannot be read")
	flags.BoolVar(&request.Force, "force", false, "replace the oplog and its data files, in place of appending")
	flags.BoolVar(&dryRun, "dry-run", false, "list the ops and write nothing")
	choiceFlag(cmd, &request.Data.Purpose, "purpose", "give all DML this `purpose`: ref, seed, transition, cleanse or unclassified", data.Purposes...)
	flags.StringVar(&request.Data.Label, "label", "", "keep the DML as seed rows under this `label`")
	flags.StringSliceVar(&request.AllowSealedRewrite, strings.TrimPrefix(reconcile.AllowSealedRewrite, "--"), nil, "with --force, consent to removing the Seal with this `opid`")
	return cmd
}

// importProgress stays quiet for a second, and then tells how far the import is once a second.
func (c *cli) importProgress() func(source string, done, total int) {
	told := time.Now()
	return func(source string, done, total int) {
		if time.Since(told) < time.Second {
			return
		}
		told = time.Now()
		c.out.remark("importing: %d%%, at %s", 100*done/total, source)
		c.out.record("progress", map[string]any{"source": source, "done": done, "total": total})
		c.out.flush()
	}
}

func (c *cli) printImported(d *core.Draft) {
	total := 0
	for _, growth := range d.AddedOps() {
		c.out.line("%s: imported %s into %s; its head is %s", growth.Schema, text.Count(growth.Ops, "op"), growth.Path, growth.Head)
		c.out.record("imported", growth)
		total += growth.Ops
	}
	c.out.set("ops", total)
	if total == 0 {
		c.out.line("the source adds no ops")
	}
}
