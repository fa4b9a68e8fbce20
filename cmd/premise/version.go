package main

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func init() { register(groupOperate, versionCommand) }

// version is what the Go toolchain recorded: the tag or commit that was built or installed.
func version() string {
	info, _ := debug.ReadBuildInfo()
	return cmp.Or(cmp.Or(info, &debug.BuildInfo{}).Main.Version, "(devel)")
}

func versionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			if a.json {
				return a.printValue(map[string]string{"version": version(), "go": runtime.Version(), "platform": platform})
			}
			a.say("premise %s (%s, %s)", version(), runtime.Version(), platform)
			return nil
		},
	}
}
