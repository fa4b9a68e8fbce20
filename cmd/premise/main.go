// Command premise is the command line of Premise: memory for AI agents that
// never serves a record whose premises were retracted.
//
// Each file adds its commands with register. They reach the store through the
// operation table, so they work alike with and without a server.
package main

import (
	"bufio"
	"cmp"
	"os"
	"path/filepath"
	"strconv"

	"github.com/adrg/xdg"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/premise/premise"
	"github.com/premise/premise/serve/client"
)

func main() { os.Exit(execute()) }

// app is one run of the program.
type app struct {
	dir, profile, scope string // the global flags; profile and scope may be empty
	json                bool
	keepOpen            *bool // nil unless the flag is given

	out      *bufio.Writer // standard output, flushed at exit
	client   client.Client // see connect
	shared   bool          // see share
	started  bool          // the command line was understood
	profiles profiles
}

// The sections of the help.
const (
	groupRecords = "records"
	groupRepair  = "repair"
	groupAgents  = "agents"
	groupAudit   = "audit"
	groupOperate = "operate"
)

type registration struct {
	group string
	build func(*app) *cobra.Command
}

var registered []registration

// register adds top-level commands to a section of the help. Call it from init.
func register(group string, builders ...func(*app) *cobra.Command) {
	for _, build := range builders {
		registered = append(registered, registration{group, build})
	}
}

func execute() int {
	a := &app{out: bufio.NewWriterSize(os.Stdout, 64<<10)}
	defer a.profiles.stop()
	cmd, err := a.root().ExecuteC()
	return a.finish(cmd, cmp.Or(err, a.disconnect()))
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "premise",
		Short:         "Memory for AI agents that never serves a record whose premises were retracted",
		Version:       version(),
		SilenceErrors: true, SilenceUsage: true,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.dir, "dir", cmp.Or(os.Getenv("PREMISE_DIR"), filepath.Join(xdg.DataHome, "premise")), "the store's `folder`; also $PREMISE_DIR")
	flags.StringVar(&a.profile, "profile", "", "act as this profile (default operator)")
	flags.StringVar(&a.scope, "scope", "", "act within this scope, such as one end user")
	flags.BoolVar(&a.json, "json", false, "print the operation's reply, or the error object, as JSON")
	flags.BoolFunc("keep-open", "leave the store open in the background for a while, for the next commands (default for a large store, on a terminal)", func(text string) error {
		keep, err := strconv.ParseBool(text)
		a.keepOpen = &keep
		return err
	})
	a.profiles.addFlags(flags)
	_ = root.MarkPersistentFlagDirname("dir") // fails only for a flag that does not exist

	root.AddGroup(
		&cobra.Group{ID: groupRecords, Title: "Write and read:"},
		&cobra.Group{ID: groupRepair, Title: "Retract and repair:"},
		&cobra.Group{ID: groupAgents, Title: "Connect agents and programs:"},
		&cobra.Group{ID: groupAudit, Title: "Account for changes:"},
		&cobra.Group{ID: groupOperate, Title: "Operate the store:"},
	)
	for _, r := range registered {
		cmd := r.build(a)
		cmd.GroupID = r.group
		root.AddCommand(cmd)
	}
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		a.prepare(cmd)
	}
	return root
}

// prepare makes a command, and those under it, tell a usage error from a failure.
func (a *app) prepare(cmd *cobra.Command) {
	if cmd.HasSubCommands() && !cmd.Runnable() { // cobra would answer a misspelt subcommand with help and success
		cmd.Args, cmd.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			a.started = true
			if err := cmp.Or(refuseEmpty(cmd), a.profiles.start()); err != nil {
				return err
			}
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		a.prepare(sub)
	}
}

// refuseEmpty keeps an unset shell variable from meaning the default: every
// scope, the operator, or no condition. A loop over pages may start with no cursor.
func refuseEmpty(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Value.Type() == "string" && flag.Value.String() == "" && flag.Name != "cursor" {
			err = &premise.Error{Code: premise.ErrInvalid, Field: flag.Name, Message: "--" + flag.Name + " is empty; give it a value, or leave it out"}
		}
	})
	return err
}
