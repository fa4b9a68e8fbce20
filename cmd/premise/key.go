package main

import (
	"cmp"
	"crypto/ed25519"
	"encoding/base64"

	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/serve"
)

func init() { register(groupOperate, keyCommand, signCommand) }

func keyCommand(a *app) *cobra.Command {
	generate := &cobra.Command{
		Use:   "generate FILE",
		Short: "Write a new Ed25519 private key to FILE, and print its public key",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			public, text, err := generateKey(args[0])
			if err != nil {
				return err
			}
			return presentValue(a, map[string][]byte{"public_key": public}, func(map[string][]byte) { a.printContent(string(text)) })
		},
	}
	enrol := &cobra.Command{
		Use:     "register NAME FILE",
		Short:   "Register the public key in a PEM file, so that its holder can sign as NAME",
		Example: "  premise key generate crawler.pem | premise key register crawler -",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			public, err := readKey[ed25519.PublicKey](args[1], publicKeyBlock)
			if err != nil {
				return err
			}
			return run(cmd.Context(), a, serve.KeyRegister, serve.KeyRegisterRequest{Name: args[0], PublicKey: public}, a.showChange("Registered", args[0]))
		},
	}
	list := &cobra.Command{
		Use:   "list",
		Short: "List the signing keys",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return run(cmd.Context(), a, serve.KeyList, serve.KeyListRequest{}, a.showKeys)
		},
	}
	retire := &cobra.Command{
		Use:   "retire NAME",
		Short: "Refuse new signatures by a key; what it signed stays valid",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return run(cmd.Context(), a, serve.KeyRetire, serve.KeyRetireRequest{Name: args[0]}, a.showChange("Retired", args[0]))
		},
	}
	cmd := &cobra.Command{Use: "key", Short: "Manage the keys with which tools sign what they write"}
	cmd.AddCommand(generate, enrol, list, retire)
	return cmd
}

func (a *app) showKeys(reply serve.KeyListReply) {
	rows := make([][]string, len(reply.Keys))
	for i, key := range reply.Keys {
		rows[i] = []string{key.Name, base64.StdEncoding.EncodeToString(key.PublicKey), when(key.RegisteredAt), when(key.RetiredAt)}
	}
	if a.table([]string{"NAME", "PUBLIC KEY", "REGISTERED", "RETIRED"}, rows); len(rows) == 0 {
		a.note("No keys.")
	}
}

func signCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "sign NAME KEY_FILE [JSON]",
		Short: "Sign put requests with a private key",
		Long: "Sign put requests, one on each line of JSON or of standard input, as the key NAME, and print\n" +
			"them for call put or import. Their cites must be refs. It needs no store.",
		Example: `  premise sign crawler crawler.pem '{"content": "The docs moved"}' | premise call put -`,
		Args:    cobra.RangeArgs(2, 3),
		RunE: func(_ *cobra.Command, args []string) error {
			private, err := readKey[ed25519.PrivateKey](args[1], privateKeyBlock)
			if err != nil {
				return err
			}
			text, err := textArgument(append(args, "-")[2])
			if err != nil {
				return err
			}
			signer := premise.Signer{Key: args[0], Private: private}
			var signed []premise.Draft // all or none, since an import would take a part for the whole
			err = eachLine([]byte(text), func(line []byte) error {
				request, err := serve.Put.Decode(line)
				if err != nil {
					return err
				}
				request.Request.Scope = cmp.Or(string(request.Scope), a.scope)
				draft, err := signer.Sign(request.Request)
				signed = append(signed, draft)
				return err
			})
			for i := 0; err == nil && i < len(signed); i++ {
				err = a.printValue(signed[i])
			}
			return err
		},
	}
}
