package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

func init() { register(groupAgents, effectCommand) }

func effectCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "effect", Short: "Change the outside world at most once, and keep the receipt"}
	cmd.AddCommand(
		effectRunCommand(a), effectBeginCommand(a), effectFinishCommand(a), effectRenewCommand(a), effectStepCommand(a),
		effectResolveCommand(a), effectGetCommand(a), effectListCommand(a), acceptGapCommand(a),
	)
	return cmd
}

func (a *app) intentFlags(cmd *cobra.Command, intent *premise.Intent, lease time.Duration) {
	flags := cmd.Flags()
	flags.StringVar(&intent.Key, "key", "", "the idempotency key: a name for this one change, for good")
	flags.StringVar(&intent.Target, "target", "", "the one resource that it changes (required)")
	flags.StringVar(&intent.Environment, "env", "", "where the target is, such as prod (required)")
	flags.StringVar(&intent.Session, "session", "", "the session that it belongs to")
	flags.BoolVar(&intent.Idempotent, "idempotent", false, "doing it twice is harmless, so retry it if its outcome is unknown")
	flags.DurationVar(&intent.Lease, "lease", lease, "how long it may go unheard of before it counts as indeterminate")
	a.laneFlag(cmd, &intent.Lane, "the lane in which the key is unique (default effects)")
	a.citeFlags(cmd, &intent.Cites, &intent.Latest)
	requireFlags(cmd, "target", "env")
}

// effectStateFlag takes a state in any case, and also without its qualifier.
func effectStateFlag(cmd *cobra.Command, state *premise.EffectState, usage string) {
	short := map[string]premise.EffectState{"COMMITTED": premise.FullyCommitted, "INDETERMINATE": premise.IndeterminatePartial}
	cmd.Flags().Func("state", usage, func(text string) error {
		if text == "" {
			return usagef("it is empty")
		}
		*state = premise.EffectState(strings.ToUpper(strings.ReplaceAll(text, "-", "_")))
		if full, ok := short[string(*state)]; ok {
			*state = full
		}
		return nil
	})
}

func attemptFlag(cmd *cobra.Command, attempt *int) {
	cmd.Flags().IntVar(attempt, "attempt", 0, "the number that begin printed (required)")
	requireFlags(cmd, "attempt")
}

func effectBeginCommand(a *app) *cobra.Command {
	var in premise.Intent
	var payload string
	cmd := &cobra.Command{
		Use:   "begin --session SESSION --key KEY --target TARGET --env ENV --payload TEXT",
		Short: "Record an intent, and print whether to act on it",
		Long:  "Record an intent. It prints run or done, the op_id and the attempt. Act only on run, and\nthen use \"effect finish\". \"effect run\" does all three.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			request := serve.EffectBeginRequest{
				Session: in.Session, Target: in.Target, Environment: in.Environment, Key: in.Key, PayloadHash: in.PayloadHash,
				Lane: in.Lane, Cites: in.Cites, Latest: in.Latest, Idempotent: in.Idempotent, LeaseMS: serve.MillisOf(in.Lease),
			}
			if payload != "" {
				text, err := textArgument(payload)
				if err != nil {
					return err
				}
				request.Payload = serve.PayloadOf(text)
			}
			return run(cmd.Context(), a, serve.EffectBegin, request, func(begun premise.Begun) {
				a.say("%s %s %d", begun.Status, begun.OpID, begun.Attempt)
				a.printContent(begun.Receipt)
			})
		},
	}
	a.intentFlags(cmd, &in, premise.DefaultLease)
	cmd.Flags().StringVar(&payload, "payload", "", "what will be sent, or - for standard input; only its hash is kept")
	cmd.Flags().StringVar(&in.PayloadHash, "payload-hash", "", "your own hash of what will be sent")
	cmd.MarkFlagsOneRequired("payload", "payload-hash")
	requireFlags(cmd, "session")
	return cmd
}

func effectFinishCommand(a *app) *cobra.Command {
	var request serve.EffectFinishRequest
	cmd := &cobra.Command{
		Use:   "finish OP_ID [RECEIPT] --attempt N --state STATE",
		Short: "Record how an attempt ended",
		Args:  cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if request.Receipt, err = optionalText(args[1:]); err != nil {
				return err
			}
			request.OpID = args[0]
			return run(cmd.Context(), a, serve.EffectFinish, request, a.showEffectState)
		},
	}
	attemptFlag(cmd, &request.Attempt)
	effectStateFlag(cmd, &request.State, "the `state`: committed, rolled-back or indeterminate (required)")
	requireFlags(cmd, "state")
	return cmd
}

func effectRenewCommand(a *app) *cobra.Command {
	var request serve.EffectRenewRequest
	var lease time.Duration
	cmd := &cobra.Command{
		Use:   "renew OP_ID --attempt N",
		Short: "Extend an attempt's lease",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.OpID, request.LeaseMS = args[0], serve.MillisOf(lease)
			return run(cmd.Context(), a, serve.EffectRenew, request, a.showEffectState)
		},
	}
	attemptFlag(cmd, &request.Attempt)
	cmd.Flags().DurationVar(&lease, "lease", premise.DefaultLease, "how long from now")
	return cmd
}

func effectStepCommand(a *app) *cobra.Command {
	var request serve.EffectStepRequest
	cmd := &cobra.Command{
		Use:   "step OP_ID STEP --attempt N",
		Short: "Mark one step of an attempt as done",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.OpID, request.Step = args[0], args[1]
			return run(cmd.Context(), a, serve.EffectStep, request, a.showEffectState)
		},
	}
	attemptFlag(cmd, &request.Attempt)
	return cmd
}

func effectResolveCommand(a *app) *cobra.Command {
	var request serve.EffectResolveRequest
	cmd := &cobra.Command{
		Use:   "resolve OP_ID --state STATE --evidence TEXT",
		Short: "Record what a probe or a rollback showed",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.OpID = args[0]
			return run(cmd.Context(), a, serve.EffectResolve, request, a.showEffectState)
		},
	}
	effectStateFlag(cmd, &request.State, "the `state`: committed or rolled-back (required)")
	cmd.Flags().StringVar(&request.Evidence, "evidence", "", "how that is known; it becomes the receipt (required)")
	cmd.Flags().IntVar(&request.Attempt, "attempt", 0, "only if no attempt has begun since this one")
	cmd.Flags().BoolVar(&request.Overturn, "overturn", false, "it was really undone, although it has been settled as committed")
	requireFlags(cmd, "state", "evidence")
	return cmd
}

func effectGetCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "get OP_ID",
		Short: "Print one effect, with its steps, receipt and evidence",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return run(cmd.Context(), a, serve.EffectGet, serve.EffectGetRequest{OpID: args[0]}, a.showEffect)
		},
	}
}

func effectListCommand(a *app) *cobra.Command {
	var query serve.EffectListRequest
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List effects, oldest first",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return run(cmd.Context(), a, serve.EffectList, query, func(page premise.EffectPage) {
				if a.listEffects(page.Effects); len(page.Effects) == 0 {
					a.note("No effects.")
				}
				a.more(page.Next)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&query.Session, "session", "", "only this session's")
	flags.StringVar(&query.Key, "key", "", "only those with this idempotency key")
	flags.BoolVar(&query.Unresolved, "unresolved", false, "only those that are indeterminate or quarantined")
	flags.BoolVar(&query.StalePremise, "stale-premise", false, "only those carried out on a record that is no longer valid")
	effectStateFlag(cmd, &query.State, "only this `state`: in-flight, committed, rolled-back or indeterminate")
	pageFlags(cmd, &query.Limit, &query.Cursor)
	return cmd
}

func acceptGapCommand(a *app) *cobra.Command {
	var request serve.AcceptGapRequest
	cmd := &cobra.Command{
		Use:   "accept-gap --reason WHY",
		Short: "Let effects begin again after a restore without the archive",
		Long:  serve.AcceptGap.Description,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return run(cmd.Context(), a, serve.AcceptGap, request, a.showChange("Accepted", "the gap"))
		},
	}
	reasonFlag(cmd, &request.Reason)
	return cmd
}
