package main

import (
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/wire"
)

// Flags that several commands take.

func requireFlags(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		_ = cmd.MarkFlagRequired(name) // fails only for a flag that does not exist
	}
}

func guardFlags(cmd *cobra.Command, confirm, dryRun *bool) {
	cmd.Flags().BoolVar(confirm, "confirm", false, "go ahead even if this is a bulk revocation")
	dryRunFlag(cmd, dryRun)
}

// harmlessFlags is guardFlags for a write that makes nothing stale. It takes
// --confirm too, so that a script can give that to every change of a record.
func harmlessFlags(cmd *cobra.Command, dryRun *bool) {
	guardFlags(cmd, new(bool), dryRun)
	cmd.Flags().Lookup("confirm").Hidden = true
}

func dryRunFlag(cmd *cobra.Command, dryRun *bool) {
	cmd.Flags().BoolVarP(dryRun, "dry-run", "n", false, "say what would happen, and change nothing")
}

func pageFlags(cmd *cobra.Command, limit *int, cursor *string) {
	cmd.Flags().IntVar(limit, "limit", 0, "the most to print")
	cmd.Flags().StringVar(cursor, "cursor", "", "go on from an earlier page")
}

func reasonFlag(cmd *cobra.Command, reason *string) {
	cmd.Flags().StringVarP(reason, "reason", "r", "", "why, for the audit trail (required)")
	requireFlags(cmd, "reason")
}

func sourceFlag(cmd *cobra.Command, source *string) {
	cmd.Flags().StringVar(source, "source", "", "the tool or document that this comes from")
}

func (a *app) laneFlag(cmd *cobra.Command, lane *string, usage string) {
	cmd.Flags().StringVarP(lane, "lane", "l", "", usage)
	completeFlag(cmd, "lane", a.completeLanes)
}

// citeFlags leaves cites nil unless it is given. An id may hold a comma, so each needs its own flag.
func (a *app) citeFlags(cmd *cobra.Command, cites *[]string, latest *bool) {
	cmd.Flags().StringArrayVarP(cites, "cite", "c", nil, "the `id` or ref of a premise; repeat for each")
	cmd.Flags().BoolVar(latest, "latest", false, "bind each cited id to its current version, even if it has changed")
	completeFlag(cmd, "cite", a.completeIDs(premise.Valid))
}

// reciteFlags is citeFlags for a record that may have premises already.
func (a *app) reciteFlags(cmd *cobra.Command, cites *[]string, latest *bool) {
	a.citeFlags(cmd, cites, latest)
	cmd.Flags().BoolFunc("no-cites", "remove all its premises", func(value string) error {
		remove, err := strconv.ParseBool(value)
		if remove {
			*cites = []string{}
		}
		return err
	})
	cmd.MarkFlagsMutuallyExclusive("cite", "no-cites")
}

func timeFlag(cmd *cobra.Command, t *time.Time, name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) (err error) {
		*t, err = wire.ParseTime(text)
		return err
	})
}

func expiryFlag(cmd *cobra.Command, t *time.Time) {
	timeFlag(cmd, t, "expires", "stop serving it at this `time` (RFC 3339, or a date)")
}
