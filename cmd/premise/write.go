package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

func init() { register(groupRecords, putCommand, updateCommand) }

func putCommand(a *app) *cobra.Command {
	var draft premise.Draft
	cmd := &cobra.Command{
		Use:   "put TEXT",
		Short: "Store a new record, citing what it rests on",
		Long:  "Store a new record. TEXT is its content, or - for standard input. It goes stale when a\nrecord that it cites is forgotten, changed or replaced.",
		Example: `  premise put "The API is at api.example.com" --id endpoint
  premise put "Deploy with POST /releases" --id deploy --lane procedures --cite endpoint`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if draft.Content, err = textArgument(args[0]); err != nil {
				return err
			}
			return run(cmd.Context(), a, serve.Put, draft, a.showChange("Stored", draft.ID))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&draft.ID, "id", "", "an id of your choosing, which makes the put safe to repeat")
	flags.StringVar(&draft.Subject, "subject", "", "what it is about; it supersedes the last record with this subject")
	flags.StringArrayVarP((*[]string)(&draft.Properties), "property", "p", nil, "a `label:value`; repeat for each")
	flags.StringArrayVar(&draft.Adjusts, "adjusts", nil, "the `id` of a record that was true until this one; repeat for each")
	flags.StringVar(&draft.Authority, "authority", "", "how far it is to be trusted, for the audit trail")
	a.laneFlag(cmd, &draft.Lane, "the kind of record (default facts)")
	a.citeFlags(cmd, &draft.Cites, &draft.Latest)
	expiryFlag(cmd, &draft.ExpiresAt)
	sourceFlag(cmd, &draft.Source)
	guardFlags(cmd, &draft.Confirm, &draft.DryRun)
	return cmd
}

func updateCommand(a *app) *cobra.Command {
	var request serve.UpdateRequest
	cmd := &cobra.Command{
		Use:               "update ID [TEXT]",
		Short:             "Write a new version of a record; what cited the old one goes stale",
		Long:              "Write a new version of a valid record. Whatever is not given is kept. Every record that\ncites the old version goes stale. TEXT may be - for standard input.",
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: firstArgument(a.completeIDs(premise.Valid)),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if request.Content, err = optionalText(args[1:]); err != nil {
				return err
			}
			request.ID = args[0]
			return run(cmd.Context(), a, serve.Update, request, a.showChange("Updated", request.ID))
		},
	}
	cmd.Flags().StringVar(&request.IfRef, "if-ref", "", "only if this is still the current version")
	cmd.Flags().BoolVar(&request.ExpiresAt.Never, "no-expiry", false, "remove the expiry")
	a.reciteFlags(cmd, &request.Cites, &request.Latest)
	expiryFlag(cmd, &request.ExpiresAt.At)
	sourceFlag(cmd, &request.Source)
	guardFlags(cmd, &request.Confirm, &request.DryRun)
	cmd.MarkFlagsMutuallyExclusive("expires", "no-expiry")
	return cmd
}

// showChange prints what a write did to the record id: "Forgot", and so on.
func (a *app) showChange(did, id string) func(premise.Change) {
	return func(change premise.Change) {
		switch record := change.Record; {
		case change.DryRun:
			a.say("Dry run: nothing was changed.")
		case change.OpID == "":
			a.say("Nothing changed: that was already so.")
		case record != nil && record.State == premise.Valid:
			a.say("%s %s (version %d, %s).", did, record.ID, record.Version, record.Ref)
		default:
			a.say("%s %s (%s).", did, id, change.OpID)
		}
		a.showInvalidated(change)
	}
}

func (a *app) showInvalidated(change premise.Change) {
	if change.Invalidated > 0 {
		line := plural(change.Invalidated, "record") + choose(change.DryRun, " would go stale", " went stale")
		if len(change.Sample) > 0 {
			line += ": " + some(change.Sample, change.Invalidated)
		}
		a.say("%s.", line)
	}
	a.showActedOn(change.Effects, change.EffectCount)
}

// showActedOn names the effects that were carried out on some premises.
func (a *app) showActedOn(effects []premise.EffectSummary, count int) {
	if count > 0 {
		a.say("Already acted on, in %s: %s.", plural(count, "effect"), some(effectNames(effects), count))
	}
}

func effectNames(effects []premise.EffectSummary) []string {
	names := make([]string, len(effects))
	for i, effect := range effects {
		names[i] = effect.OpID + " (" + strings.TrimSpace(string(effect.State)+" "+effect.Target) + ")"
	}
	return names
}
