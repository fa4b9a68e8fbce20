package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
)

func init() { register(groupOperate, salvageCommand) }

func salvageCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "salvage DAMAGED",
		Short: "Make a new store from what is left of a damaged one",
		Long: "Make the empty folder --dir a store from what can still be read in the folder DAMAGED, which\n" +
			"is left as it is, and say what was lost. If a change may be missing, it may have been a forget:\n" +
			"the new store then serves no record and runs no effect until you say so.",
	}
	return rebuilding(a, cmd, premise.Salvage, a.showSalvage)
}

func (a *app) showSalvage(summary premise.SalvageSummary) {
	a.say("Salvaged %s up to event %d.", summary.Engine, summary.Seq)
	switch {
	case summary.LostChanges > 0:
		a.say("Lost after that: at least %s.", plural(int(summary.LostChanges), "change"))
	case summary.Gap:
		a.say("Later changes may be lost.")
	case summary.LostTexts == 0:
		a.say("Nothing was lost.")
	}
	if summary.LostTexts > 0 {
		a.say("Lost of the events that were kept: %s.", plural(summary.LostTexts, "text"))
	}
	a.listSalvaged("Stale until readmitted with their content", summary.Textless)
	a.listSalvaged("Stale, since a lost change was about them", summary.Changed)
	if summary.Held > 0 {
		a.say("Stale, since a lost change may have retracted them: %s. Repeat any recent forgets and erasures, then: premise readmit --op %s",
			plural(summary.Held, "record"), summary.HeldOpID)
	}
	if summary.RevokedTokens > 0 {
		a.say("Revoked, in case that was among the lost changes: %s.", plural(summary.RevokedTokens, "token"))
	}
	if summary.Gap {
		a.say("Check the policy and the keys. New effects are refused until: premise effect accept-gap --reason WHY")
	}
}

func (a *app) listSalvaged(why string, ids []string) {
	const most = 10
	if len(ids) > most {
		a.say("%s: %s and %d more, which \"premise list --state stale\" shows.", why, strings.Join(ids[:most], ", "), len(ids)-most)
	} else if len(ids) > 0 {
		a.say("%s: %s.", why, strings.Join(ids, ", "))
	}
}
