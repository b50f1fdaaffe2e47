package main

import (
	"github.com/spf13/cobra"

	"example.com/retrofit/core"
	"example.com/retrofit/core/emit"
)

func migrateVerb(c *cli) *cobra.Command {
	var options core.MigrateOptions
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Write the SQL that takes a database from one op to another",
		Long:  "Writes the SQL for the ops after --from, up to and including --to. It applies nothing.",
		Example: "  retrofit migrate --since origin/main | psql -v ON_ERROR_STOP=1 \"$DATABASE_URL\"\n" +
			"  retrofit migrate --from 45bcdb3fca16 --down",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			d, err := c.openWindow(cmd)
			if err != nil {
				return err
			}
			script, err := d.Migrate(options)
			if err == nil {
				c.printScript(script)
			}
			return err
		},
	}
	c.windowFlags(cmd, &options)
	flags := cmd.Flags()
	flags.BoolVar(&options.Down, "down", false, "go through the same window in reverse")
	flags.StringVar(&options.LockTimeout, "lock-timeout", emit.DefaultLockTimeout, "how `long` a step may wait for a lock; 0 is for ever")
	return cmd
}

// windowFlags gives a verb the flags that choose a migration.
func (c *cli) windowFlags(cmd *cobra.Command, options *core.MigrateOptions) {
	flags := cmd.Flags()
	flags.StringArrayVar(&options.From, "from", nil, "the `opid` that the database stands at (default: an empty database); one for each schema")
	flags.StringArrayVar(&options.To, "to", nil, "the `opid` to end at (default: the head)")
	flags.StringVar(&options.Since, "since", "", "the database stands where the log did at this git `ref`")
	flags.BoolVar(&options.Online, "online", false, "use the forms that let reads and writes go on")
	envelopeFlag(cmd, &options.Envelope)
	c.dataFlags(cmd, &options.Data)
	c.allSchemasFlag(cmd)
}

func (c *cli) openWindow(cmd *cobra.Command) (*core.Draft, error) {
	if err := refuseEmpty(cmd, "since", "lock-timeout", "out"); err != nil {
		return nil, err
	}
	return c.open(cmd)
}
