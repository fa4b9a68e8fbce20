package main

import (
	"cmp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

func init() { register(groupAudit, verifyCommand) }

func verifyCommand(a *app) *cobra.Command {
	var request serve.VerifyRequest
	return &cobra.Command{
		Use:   "verify",
		Short: "Check the log's hash chain and every record's state",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			reply, err := fetch(cmd.Context(), a, serve.Op[serve.VerifyRequest, jsontext.Value](serve.Verify), request)
			if err != nil {
				return err
			}
			return cmp.Or(present(a, reply, a.showVerification), verdict(reply))
		},
	}
}

func (a *app) showVerification(v premise.Verification) {
	if v.OK {
		a.say("Verified up to event %d: no problems.", v.Seq)
		return
	}
	a.say("Found %s:", plural(len(v.Problems), "problem"))
	for _, problem := range v.Problems {
		a.say("  %s", problem)
	}
}

// verdict turns the reply of verify into the command's outcome.
func verdict(reply []byte) error {
	var v premise.Verification
	if err := json.Unmarshal(reply, &v); err != nil || v.OK {
		return err
	}
	return exitRefused
}
