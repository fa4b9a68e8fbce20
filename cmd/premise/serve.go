package main

import (
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

func init() { register(groupAgents, serveCommand) }

// A serveOption adds flags to "premise serve". It returns a function that
// applies them to the configuration, usually by adding a service.
type serveOption func(*app, *cobra.Command) (apply func(*serve.Config) error)

// serveOptions is appended to from init.
var serveOptions []serveOption

func serveCommand(a *app) *cobra.Command {
	var config serve.Config
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Keep the store open, and serve it on its socket",
		Long: "Keep the store open, and serve it on DIR/premise.sock in the Redis protocol until SIGINT or\n" +
			"SIGTERM. Other commands go through the server. It takes over from a background one.",
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringVar((*string)(&config.Store.Placement), "placement", string(premise.Eager), "what reads trust: eager or resolve")
	completeFlag(cmd, "placement", oneOf(premise.Eager, premise.Resolve))
	cmd.Flags().StringVar(&config.Store.Archive, "archive", "", "copy every commit, without its text, to this `folder`; the store remembers it")
	cmd.Flags().BoolVar(&config.Store.StopArchive, "no-archive", false, "stop archiving; the files stay")
	cmd.MarkFlagsMutuallyExclusive("archive", "no-archive")
	cmd.Flags().BoolVar(&config.Background, "background", false, "leave when no client needs the store")
	cmd.Flags().Lookup("background").Hidden = true
	var options []func(*serve.Config) error
	for _, option := range serveOptions {
		options = append(options, option(a, cmd))
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if a.profile != "" || a.scope != "" {
			return usagef("a server has the whole store; give --profile and --scope to its clients, or give them tokens")
		}
		config.Dir, config.Store.Logger = a.dir, logger(slog.LevelInfo)
		if !config.Background {
			config.Ready = func(socket string) { warn("Serving on %s", socket) }
		}
		for _, apply := range options {
			if err := apply(&config); err != nil {
				return err
			}
		}
		return serve.Run(untilSignal(cmd.Context()), config)
	}
	return cmd
}
