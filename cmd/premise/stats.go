package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

func init() { register(groupOperate, statsCommand) }

func statsCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "stats",
		Short: "Count the records in each state, and say how the store is doing",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return run(cmd.Context(), a, serve.Stats, serve.StatsRequest{}, a.showStats)
		},
	}
}

func (a *app) showStats(stats premise.Stats) {
	counts := []string{strconv.Itoa(stats.Records[premise.Valid]) + " valid"}
	for _, state := range states {
		if n := stats.Records[state]; n > 0 && state != premise.Valid {
			counts = append(counts, fmt.Sprintf("%d %s", n, state))
		}
	}
	reconciled := ""
	if last := stats.LastReconciliation; last != nil {
		reconciled = fmt.Sprintf("%s, up to event %d; %d quarantined", when(last.Time), last.Seq, last.Quarantined)
	}
	effects := ""
	if e := stats.Effects; e != (premise.EffectCounts{}) {
		effects = fmt.Sprintf("%d in flight, %d unresolved%s", e.InFlight, e.Unresolved, choose(e.Gap, "; refused until the gap since the backup is accepted", ""))
	}
	archive := cmp.Or(stats.Archive, &premise.ArchiveStatus{})
	archived := choose(stats.Archive == nil, "", fmt.Sprintf("%s, up to event %d", archive.Folder, archive.Seq))
	a.fields(
		"folder", a.dir, "engine", stats.Engine, "records", strings.Join(counts, ", "), "waiting", unlessZero(stats.Waiting),
		"lanes", strings.Join(stats.Lanes, ", "), "events", fmt.Sprintf("%d, of which %d consumed", stats.AuditSeq, stats.ConsumedSeq),
		"placement", string(stats.Placement), "bulk revocations", unlessZero(stats.BulkRevocations),
		"effects", effects, "reconciled", reconciled, "failure", stats.Failure,
		"archive", archived, "archive failure", archive.Failure,
	)
}

func unlessZero(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}
