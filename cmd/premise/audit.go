package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

func init() { register(groupAudit, auditCommand) }

func auditCommand(a *app) *cobra.Command {
	var request serve.AuditRequest
	// action builds a subcommand whose argument, if it takes one, goes to name.
	action := func(use, short string, name *string, show func(serve.AuditReply)) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs}
		if name != nil {
			cmd.Args = cobra.ExactArgs(1)
		}
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if request.Action = cmd.Name(); name != nil {
				*name = args[0]
			}
			return run(cmd.Context(), a, serve.Audit, request, show)
		}
		return cmd
	}
	trace := action("trace ID", "List one record's events, oldest first", &request.ID, a.showEvents)
	list := action("list", "List events, newest first", nil, a.showEvents)
	inspect := action("inspect LOG_ID", "Open one event, with its record before and after", &request.LogID, a.showInspection)
	history := action("history ID", "List every state that a record has had, newest first", &request.ID, a.showHistory)

	for _, cmd := range []*cobra.Command{trace, list} {
		a.eventFilterFlags(cmd, &request.EventFilter)
		sinceSeqFlag(cmd, &request.SinceSeq, "only events after this `seq`, oldest first")
	}
	for _, cmd := range []*cobra.Command{trace, list, history} {
		asOfFlag(cmd, &request.AsOf)
		pageFlags(cmd, &request.Limit, &request.Cursor)
	}
	trace.Flags().BoolVar(&request.Expand, "expand", false, "also print the record, its corrections and its adjustments")
	a.recordFilterFlag(list, &request.ID)
	trace.ValidArgsFunction = firstArgument(a.completeIDs(states...))
	history.ValidArgsFunction = trace.ValidArgsFunction

	cmd := &cobra.Command{Use: "audit", Short: "Find out who changed what, when and why"}
	cmd.AddCommand(trace, list, inspect, history)
	return cmd
}

func (a *app) eventFilterFlags(cmd *cobra.Command, filter *premise.EventFilter) {
	flags := cmd.Flags()
	flags.StringVar(&filter.Type, "type", "", "only events of this type, such as sr_deleted")
	flags.StringVar(&filter.OpID, "op", "", "only the events of this change")
	flags.StringVar(&filter.ActorProfile, "actor", "", "only what this `profile` did")
	flags.StringVar(&filter.Source, "source", "", "only changes that stated this source")
	a.laneFlag(cmd, &filter.Lane, "only events in this lane")
	timeFlag(cmd, &filter.Start, "since", "only events at or after this `time`")
	timeFlag(cmd, &filter.End, "until", "only events at or before this `time`")
	completeFlag(cmd, "type", oneOf(premise.EventTypes()...))
}

func (a *app) recordFilterFlag(cmd *cobra.Command, id *string) {
	cmd.Flags().StringVar(id, "id", "", "only the events of this record")
	completeFlag(cmd, "id", a.completeIDs(states...))
}

func sinceSeqFlag(cmd *cobra.Command, since **uint64, usage string) {
	cmd.Flags().Func("since-seq", usage, func(text string) error {
		seq, err := strconv.ParseUint(text, 10, 64)
		*since = &seq
		return err
	})
}

func asOfFlag(cmd *cobra.Command, moment *premise.Moment) {
	cmd.Flags().Func("as-of", "answer as the store would have at this `moment`: a time, a date or a seq", func(text string) (err error) {
		*moment, err = premise.ParseMoment(text)
		return err
	})
}

func (a *app) showEvents(reply serve.AuditReply) {
	rows := make([][]string, len(reply.Events))
	for i, e := range reply.Events {
		rows[i] = []string{strconv.FormatUint(e.Seq, 10), e.LogID, when(e.Timestamp), e.ActorProfile, e.Type, e.RecordID, gist(e)}
	}
	if a.table([]string{"SEQ", "LOG ID", "TIME", "BY", "EVENT", "RECORD", "DETAILS"}, rows); len(rows) == 0 {
		a.note("No events.")
	}
	a.showTitled("Now", reply.Record)
	for _, correction := range reply.Corrections {
		a.say("")
		a.say("%s %s, by %s:", choose(correction.Retracted, "Retracted correction", "Correction"), correction.ID, correction.ActorProfile)
		a.printIndented("  ", correction.Text)
	}
	for _, record := range reply.Adjusts {
		a.showTitled("It adjusts", &record)
	}
	for _, record := range reply.AdjustedBy {
		a.showTitled("It is adjusted by", &record)
	}
	a.more(reply.Next)
}

func (a *app) showTitled(title string, record *premise.Record) {
	if record != nil {
		a.say("")
		a.say("%s:", title)
		a.showRecord(*record)
	}
}

// gist is what sets an event apart, in one line.
func gist(e premise.Event) string {
	d := e.Details
	pairs := []string{"version", unlessZero(d.Version), "cause", d.CauseID, "reason", d.Reason, "property", d.Property, "group", d.Group}
	if e.Target != nil {
		pairs = append(pairs, e.Target.Type, e.Target.ID)
	}
	for _, name := range slices.Sorted(maps.Keys(d.Other)) {
		pairs = append(pairs, name, string(d.Other[name]))
	}
	var parts []string
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			parts = append(parts, pair[0]+": "+pair[1])
		}
	}
	return strings.Join(parts, "; ")
}

func (a *app) showInspection(reply serve.AuditReply) {
	e := reply.Event
	a.fields(
		"event", e.Type, "seq", strconv.FormatUint(e.Seq, 10), "log id", e.LogID, "op", e.OpID, "at", when(e.Timestamp),
		"by", fmt.Sprintf("%s as %s", e.Principal, e.ActorProfile), "source", e.Source, "engine", e.Origin,
		"record", e.RecordID, "lane", e.Lane, "details", gist(*e),
		"content hash", e.Details.ContentHash, "tombstone hash", e.Details.TombstoneHash,
	)
	a.showTitled("Before", reply.Before)
	a.showTitled("After", reply.After)
}

func (a *app) showHistory(reply serve.AuditReply) {
	rows := make([][]string, len(reply.States))
	for i, s := range reply.States {
		rows[i] = []string{strconv.FormatUint(s.Seq, 10), when(s.Timestamp), s.EventType, strconv.Itoa(s.Version), string(s.State), excerpt(s.Content)}
	}
	a.table([]string{"SEQ", "TIME", "EVENT", "VERSION", "STATE", "CONTENT"}, rows)
	a.more(reply.Next)
}
