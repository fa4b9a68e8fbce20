package main

import (
	"io"
	"log/slog"
	"strconv"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/premise/premise/serve/web"
)

func init() { register(groupRepair, consoleCommand) }

func consoleCommand(a *app) *cobra.Command {
	var port uint16
	var noOpen bool
	cmd := &cobra.Command{
		Use:   "console",
		Short: "Watch and repair the store in a browser",
		Long: "Serve the web console on loopback until SIGINT or SIGTERM, print its link, and open it if this is\n" +
			"a terminal. Whoever has the link acts as you do here, with the same --profile and --scope.",
		Args: cobra.NoArgs,
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on this `port` (default any that is free)")
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "only print the link")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		listener, err := web.Listen(strconv.Itoa(int(port)), nil)
		if err != nil {
			return err
		}
		defer listener.Close()
		listener.Logger = logger(slog.LevelWarn)
		a.share()
		ctx := untilSignal(cmd.Context())
		store, err := a.connect(ctx)
		if err != nil {
			return err
		}
		console := web.NewConsole(store)
		if err := a.printLink(console.Link(listener.URL())); err != nil {
			return err
		}
		if !noOpen && a.interactive() {
			go openInBrowser(console.OneTimeLink(listener.URL()))
		}
		return listener.Serve(ctx, console)
	}
	return cmd
}

func (a *app) printLink(link string) error {
	if !a.json {
		warn("The console is at this link until you press Ctrl-C. Keep it to yourself.")
		a.say("%s", link)
	} else if err := a.printValue(map[string]string{"url": link}); err != nil {
		return err
	}
	return a.out.Flush()
}

func openInBrowser(link string) {
	browser.Stdout, browser.Stderr = io.Discard, io.Discard
	if browser.OpenURL(link) != nil {
		warn("No browser could be started; open the link yourself.")
	}
}
