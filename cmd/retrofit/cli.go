package main

import (
	"context"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/retrofit/core/base/diag"
)

// takesTarget is the annotation of a verb whose --as may also name a target.
const takesTarget = "as-target"

// cli is one run: the global flags, and where its output goes.
type cli struct {
	out *printer

	dir, file, schema string
	as                []string
	// asTarget is the value of --as that is not an output format.
	asTarget string
	// allSchemas is set by the verbs that call allSchemasFlag.
	allSchemas bool
	// started is false until the command line is accepted.
	started bool
}

func newCLI(stdout, stderr io.Writer) *cli { return &cli{out: newPrinter(stdout, stderr)} }

func (c *cli) run(ctx context.Context, args []string) int {
	root := c.root()
	root.SetArgs(args)
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		c.completeFlags(root)
	}
	// What cobra itself prints (help, the version, a completion script) becomes a record under --as json.
	var printed strings.Builder
	if asksForJSON(args) && !strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		root.SetOut(&printed)
	}
	refuseRepeats(root)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil && printed.Len() > 0 {
		c.out.json, c.started = true, true
		c.out.record("text", map[string]string{"text": printed.String()})
	}
	if err != nil && !c.started {
		c.out.json = asksForJSON(args)
		if diag.Is(err, diag.Unexpected) {
			err = usage(cmd, "%v", err)
		}
	}
	if err != nil && ctx.Err() != nil {
		err = errInterrupted
	}
	return c.out.finish(err, c.started)
}

func (c *cli) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "retrofit",
		Short: "Evolve PostgreSQL schemas without losing rows",
		Long: "Retrofit records what each schema change means in an oplog that you keep in git, and writes the SQL.\n" +
			"With no verb it opens the terminal UI, or prints the status when there is no terminal.",
		Version: version, SilenceErrors: true, SilenceUsage: true,
		Args: noSuchVerb, PersistentPreRunE: c.start, RunE: c.home,
	}
	root.SetOut(c.out.stdout)
	flags := root.PersistentFlags()
	flags.StringVarP(&c.dir, "chdir", "C", "", "run as if started in this `folder`")
	flags.StringVarP(&c.file, "file", "f", "", "choose the schema by its oplog's `path`")
	flags.StringVar(&c.schema, "schema", "", "choose the schema by `name`")
	flags.StringArrayVar(&c.as, "as", nil, "output `format`: text (the default) or json")
	for _, verb := range verbs {
		parent, _, _ := root.Find(strings.Fields(verb.under))
		parent.AddCommand(verb.build(c))
	}
	root.SetFlagErrorFunc(noSuchFlag)
	nameArguments(root)
	describeConsents(root)
	return root
}

// start applies the global flags.
func (c *cli) start(cmd *cobra.Command, args []string) error {
	if err := refuseEmpty(cmd, args); err != nil {
		return err
	}
	for _, value := range c.as {
		switch {
		case value == "text" || value == "json":
			c.out.json = value == "json"
		case cmd.Annotations[takesTarget] == "":
			return usage(cmd, "--as takes text or json, not %q", value)
		case c.asTarget != "" && c.asTarget != value:
			return usage(cmd, "--as names two targets, %s and %s", c.asTarget, value)
		default:
			c.asTarget = value
		}
	}
	if c.schema != "" && c.file != "" || c.allSchemas && c.schema+c.file != "" {
		return usage(cmd, "--schema, -f and --all-schemas exclude each other")
	}
	if c.dir != "" {
		if err := os.Chdir(c.dir); err != nil {
			return usage(cmd, "-C: %v", err)
		}
	}
	if err := cmd.ValidateRequiredFlags(); err != nil {
		return err
	}
	err := cmd.ValidateFlagGroups()
	c.started = err == nil
	return err
}

// group makes a verb that only holds others.
func group(name, short string) func(*cli) *cobra.Command {
	return func(*cli) *cobra.Command {
		return &cobra.Command{Use: name, Short: short, Args: noSuchVerb, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	}
}

// asksForJSON reads --as from a command line that is otherwise wrong.
func asksForJSON(args []string) (json bool) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	flags.BoolP("help", "h", false, "") // otherwise parsing would stop at --help
	flags.Func("as", "", func(value string) error {
		json = value == "json" || json && value != "text"
		return nil
	})
	_ = flags.Parse(args) // the fault is known already
	return json
}
