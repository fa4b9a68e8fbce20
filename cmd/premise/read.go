package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

func init() { register(groupRecords, getCommand, checkCommand, listCommand, searchCommand) }

// states are those that a record can be in, the usual ones first.
var states = []premise.State{
	premise.Valid, premise.Stale, premise.Deleted, premise.Superseded,
	premise.Corrected, premise.Expired, premise.Revoked, premise.Erased,
}

func getCommand(a *app) *cobra.Command {
	var request serve.GetRequest
	var long bool
	cmd := &cobra.Command{
		Use:               "get {ID | --subject SUBJECT}",
		Short:             "Print a record's content, if it is valid",
		Long:              "Print a record's content: byte for byte to a pipe or a file. A record that is not valid\nis refused, with the cause.",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: firstArgument(a.completeIDs(premise.Valid)),
		RunE: func(cmd *cobra.Command, args []string) error {
			if (len(args) > 0) == (request.Subject != "") {
				return usagef("give either an id or --subject")
			}
			request.ID = strings.Join(args, "")
			return run(cmd.Context(), a, serve.Get, request, func(reply serve.GetReply) {
				if long {
					a.showRecord(reply.Record)
				} else {
					a.printContent(reply.Record.Content)
				}
			})
		},
	}
	cmd.Flags().StringVar(&request.Subject, "subject", "", "read the record that holds this subject")
	cmd.Flags().BoolVar(&long, "long", false, "also print its ref, premises and provenance")
	a.laneFlag(cmd, &request.Lane, "the lane of the subject (default facts)")
	asOfFlag(cmd, &request.AsOf)
	return cmd
}

func (a *app) showRecord(r premise.Record) {
	cites := make([]string, len(r.Cites))
	for i, cite := range r.Cites {
		cites[i] = cite.ID
	}
	by := r.Provenance
	a.fields(
		"id", r.ID, "ref", r.Ref, "version", strconv.Itoa(r.Version), "state", string(r.State), "lane", r.Lane,
		"scope", r.Scope, "subject", r.Subject, "cites", strings.Join(cites, ", "), "expires", when(r.ExpiresAt),
		"properties", strings.Join(r.Properties, ", "), "groups", strings.Join(r.Groups, ", "),
		"connections", strings.Join(r.Connections, ", "), "authority", r.Authority,
		"written", fmt.Sprintf("%s by %s as %s", when(by.WrittenAt), by.Principal, by.Profile),
		"source", by.Source, "signed by", by.Key,
	)
	if r.Content != "" {
		a.say("")
		a.printIndented("", r.Content)
	}
}

func checkCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "check ID...",
		Short:             "Print the state of each id or ref",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeIDs(premise.Valid, premise.Stale),
		RunE: func(cmd *cobra.Command, ids []string) error {
			return run(cmd.Context(), a, serve.Check, serve.CheckRequest{IDs: ids}, func(reply serve.CheckReply) {
				rows := make([][]string, len(ids))
				for i, id := range ids {
					rows[i] = []string{id, string(reply.States[id])}
				}
				a.table(nil, rows)
			})
		},
	}
}

func listCommand(a *app) *cobra.Command {
	var request serve.ListRequest
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List records, a page at a time",
		Example: "  premise list --state stale    # what needs repair",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return run(cmd.Context(), a, serve.List, request, a.showPage)
		},
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&request.State), "state", "", "list records in this state (default valid)")
	flags.StringVarP(&request.Property, "property", "p", "", "only records with this `label:value`")
	flags.StringVar(&request.Group, "group", "", "only records in this group")
	flags.StringVar(&request.OpID, "op", "", "only records that this change made stale")
	completeFlag(cmd, "state", oneOf(states...))
	asOfFlag(cmd, &request.AsOf)
	a.laneFlag(cmd, &request.Lane, "only records in this lane")
	pageFlags(cmd, &request.Limit, &request.Cursor)
	return cmd
}

func (a *app) showPage(page premise.RecordPage) {
	rows := make([][]string, len(page.Records))
	for i, r := range page.Records {
		rows[i] = []string{r.ID, r.Lane, string(r.State), excerpt(r.Content)}
	}
	if a.table([]string{"ID", "LANE", "STATE", "CONTENT"}, rows); len(rows) == 0 {
		a.note("No records.")
	}
	a.more(page.Next)
}

func searchCommand(a *app) *cobra.Command {
	var request serve.SearchRequest
	cmd := &cobra.Command{
		Use:   "search WORD...",
		Short: "Find valid records by their words",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, words []string) error {
			request.Query = strings.Join(words, " ")
			return run(cmd.Context(), a, serve.Search, request, a.showHits)
		},
	}
	a.laneFlag(cmd, &request.Lane, "only records in this lane")
	pageFlags(cmd, &request.Limit, &request.Cursor)
	return cmd
}

func (a *app) showHits(result premise.SearchResult) {
	rows := make([][]string, len(result.Hits))
	for i, hit := range result.Hits {
		rows[i] = []string{hit.Record.ID, hit.Record.Lane, fmt.Sprintf("%.2f", hit.Score), excerpt(hit.Record.Content)}
	}
	if a.table([]string{"ID", "LANE", "SCORE", "CONTENT"}, rows); len(rows) == 0 {
		a.note("No valid record matches.")
	}
	if withheld := result.Withheld; withheld.Count > 0 {
		sample := make([]string, len(withheld.Sample))
		for i, record := range withheld.Sample {
			sample[i] = fmt.Sprintf("%s (%s)", record.ID, record.State)
		}
		a.note("Withheld %s: %s.", plural(withheld.Count, "matching record"), some(sample, withheld.Count))
	}
	a.more(result.Next)
}
