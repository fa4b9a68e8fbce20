package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/premise/premise"
	"github.com/premise/premise/mesh"
	"github.com/premise/premise/serve"
)

func init() {
	register(groupAgents, meshCommand)
	serveOptions = append(serveOptions, meshOption)
}

const meshKeyVariable = "PREMISE_MESH_KEY"

// natsFlags are the connection's settings, under the names and variables that
// the nats command uses.
type natsFlags struct{ creds, nkey, user, password, token, cert, key, ca string }

func (f *natsFlags) add(cmd *cobra.Command) {
	file := func(into *string, name, variable, what string) {
		cmd.Flags().StringVar(into, name, os.Getenv(variable), what+" for the broker ($"+variable+")")
	}
	file(&f.creds, "mesh-creds", "NATS_CREDS", "credentials `file`")
	file(&f.nkey, "mesh-nkey", "NATS_NKEY", "NKey seed `file`")
	file(&f.cert, "mesh-tlscert", "NATS_CERT", "client certificate `file`")
	file(&f.key, "mesh-tlskey", "NATS_KEY", "client key `file`")
	file(&f.ca, "mesh-tlsca", "NATS_CA", "certificate authority `file`")
	// Secrets are not flags, which any user of the machine could read.
	f.user, f.password, f.token = os.Getenv("NATS_USER"), os.Getenv("NATS_PASSWORD"), os.Getenv("NATS_TOKEN")
}

func (f *natsFlags) options() ([]nats.Option, error) {
	options := []nats.Option{nats.UserInfo(f.user, f.password), nats.Token(f.token)}
	if f.creds != "" {
		options = append(options, nats.UserCredentials(f.creds))
	}
	if f.cert != "" || f.key != "" {
		options = append(options, nats.ClientCert(f.cert, f.key))
	}
	if f.ca != "" {
		options = append(options, nats.RootCAs(f.ca))
	}
	if f.nkey == "" {
		return options, nil
	}
	nkey, err := nats.NkeyOptionFromSeed(f.nkey)
	return append(options, nkey), err
}

func meshOption(_ *app, cmd *cobra.Command) func(*serve.Config) error {
	var config mesh.Config
	var keyFile string
	var connection natsFlags
	cmd.Flags().StringVar(&config.URL, "mesh", "", "replicate over the NATS servers at `URL` (several with commas between)")
	cmd.Flags().StringVar(&keyFile, "mesh-key-file", "", "`file` with the mesh's key, in place of $"+meshKeyVariable)
	connection.add(cmd)
	return func(server *serve.Config) (err error) {
		if !cmd.Flags().Changed("mesh") {
			return nil
		}
		if config.Key, err = meshKey(keyFile); err != nil {
			return err
		}
		if config.Options, err = connection.options(); err != nil {
			return err
		}
		server.Attachments = append(server.Attachments, func(ctx context.Context, store *premise.Store) (io.Closer, error) {
			return mesh.Join(ctx, store, config)
		})
		return nil
	}
}

func meshKey(file string) (mesh.Key, error) {
	if file == "" && os.Getenv(meshKeyVariable) == "" {
		return mesh.Key{}, usagef("a mesh needs its key: set $%s to 64 hex digits, or give --mesh-key-file", meshKeyVariable)
	}
	if file == "" {
		return mesh.ParseKey(os.Getenv(meshKeyVariable))
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return mesh.Key{}, err
	}
	return mesh.ParseKey(string(text))
}

// waitFlags let a forget or an erase wait for other engines.
func waitFlags(cmd *cobra.Command, wait *premise.PeerWait) {
	cmd.Flags().StringSliceVar(&wait.WaitFor, "wait-for", nil, "return only once this `engine` has applied it too ('*' for all)")
	cmd.Flags().IntVar(&wait.WaitMS, "wait-ms", 0, "how long to wait for them (default 10000)")
}

func meshCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "mesh", Short: "Look at the other engines that share this memory"}
	cmd.AddCommand(&cobra.Command{
		Use:   "status",
		Short: "Show each peer's lag, and what has gone wrong lately",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return run(cmd.Context(), a, serve.MeshStatus, serve.MeshStatusRequest{}, a.showMesh)
		},
	})
	return cmd
}

func (a *app) showMesh(status premise.MeshStatus) {
	standing := "connected"
	switch {
	case !status.Joined:
		standing = "not in a mesh; join one with: premise serve --mesh URL"
	case !status.Running:
		standing = "in a mesh, but not replicating; run: premise serve --mesh URL"
	case !status.Connected:
		standing = "waiting for the broker"
	}
	a.fields("engine", status.Engine, "mesh", standing, "unpublished", unlessZero(int(status.Unpublished)))
	events := func(count *uint64) string {
		if count == nil {
			return "?"
		}
		return strconv.FormatUint(*count, 10)
	}
	var rows [][]string
	for _, peer := range status.Peers {
		rows = append(rows, []string{peer.Engine, events(peer.Lag), events(peer.Ahead), cmp.Or(when(peer.LastHeard), "never")})
	}
	if rows != nil {
		a.table([]string{"PEER", "EVENTS BEHIND", "EVENTS AHEAD", "LAST HEARD"}, rows)
	}
	for _, problem := range status.Problems {
		a.say("%s  %s (%s)", when(problem.Time), problem.Message, plural(problem.Count, "time"))
	}
}
