package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

func init() { register(groupAudit, feedCommand) }

const (
	feedWait = time.Minute
	feedPage = 1000
)

func feedCommand(a *app) *cobra.Command {
	var filter premise.EventFilter
	var since *uint64
	cmd := &cobra.Command{
		Use:   "feed",
		Short: "Print events as they happen",
		Long: "Print events as they happen, in order and with none missed, until SIGINT or SIGTERM. With\n" +
			"--json, each is an object on a line. To resume, give the last seq printed to --since-seq.",
		Example: "  premise feed --type bulk_revocation",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.share()
			ctx := untilSignal(cmd.Context())
			if err := a.follow(ctx, filter, since); ctx.Err() == nil {
				return err
			}
			return nil
		},
	}
	sinceSeqFlag(cmd, &since, "start after this `seq`; 0 is the beginning (default now)")
	a.eventFilterFlags(cmd, &filter)
	a.recordFilterFlag(cmd, &filter.ID)
	return cmd
}

func (a *app) follow(ctx context.Context, filter premise.EventFilter, since *uint64) error {
	if since == nil {
		stats, err := fetch(ctx, a, serve.Stats, serve.StatsRequest{})
		if err != nil {
			return err
		}
		since = &stats.AuditSeq
		warn("Following from event %d.", *since)
	}
	request := serve.FeedRequest{SinceSeq: *since, WaitMS: feedWait.Milliseconds(), Limit: feedPage, EventFilter: filter}
	for {
		page, err := fetch(ctx, a, serve.Feed, request)
		if err != nil {
			return err
		}
		for _, e := range page.Events {
			if !a.json {
				a.say("%d  %s  %s  %s  %s  %s", e.Seq, when(e.Timestamp), e.ActorProfile, e.Type, e.RecordID, gist(e))
			} else if err := a.printValue(e); err != nil {
				return err
			}
		}
		if err := a.out.Flush(); err != nil {
			return err
		}
		request.SinceSeq = page.LastSeq
	}
}
