package mesh_test

import (
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/premise/premise"
	"github.com/premise/premise/internal/socket"
	"github.com/premise/premise/serve"
)

// node is one "premise serve --mesh".
type node struct {
	*process
	name, dir string
	cable     *cable
}

// ask calls a running engine. Package client would open the store of a dead one.
func ask[Request, Reply any](n *node, op serve.Op[Request, Reply], request Request) (reply Reply, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := socket.Dial(ctx, n.dir)
	if err != nil {
		return reply, err
	}
	defer conn.Close()
	words, err := conn.Do(ctx, []byte("CALL"), []byte(op.Name), must(json.Marshal(request)))
	if err != nil {
		return reply, err
	}
	return reply, json.Unmarshal(words[0], &reply)
}

func (n *node) status() (premise.MeshStatus, error) {
	return ask(n, serve.MeshStatus, serve.MeshStatusRequest{})
}

func (n *node) awaitConnected(want bool) {
	n.t.Helper()
	eventually(n.t, fmt.Sprint(n.name, " is connected: ", want), func() error {
		status, err := n.status()
		return unless(err == nil && status.Connected == want, "%+v, %v", status, err)
	})
}

// fleet is engines on a cluster. The spare has no user there yet, and is not started.
type fleet struct {
	*cluster
	nodes []*node
	spare *node
}

func startFleet(t *testing.T) *fleet {
	binary := filepath.Join(t.TempDir(), "premise")
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "../cmd/premise").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	var nodes []*node
	var names []string
	for range 4 {
		store := must(premise.Open(t.TempDir(), nil))
		must(store.PolicySet(t.Context(), []byte("[lanes.notes]\nhome = true\n"), premise.PolicyOptions{}))
		n := &node{name: must(store.MeshStatus(t.Context())).Engine, dir: store.Dir()}
		nodes, names = append(nodes, n), append(names, n.name)
		check(store.Close())
	}
	f := &fleet{cluster: startCluster(t, names[:3]), nodes: nodes[:3:3], spare: nodes[3]}
	for _, n := range nodes {
		n.cable = newCable(t, f.addresses...)
		n.process = newProcess(t, n.name, func() *exec.Cmd {
			cmd := exec.Command("sh", "-c", `. "$0" && exec "$@"`, filepath.Join(f.dir, n.name+".env"), binary, "--dir", n.dir, "serve", "--mesh", n.cable.url())
			cmd.Env = append(os.Environ(), "PREMISE_MESH_KEY="+hex.EncodeToString(testKey[:]))
			return cmd
		})
	}
	for _, n := range f.nodes {
		n.start()
	}
	for _, n := range f.nodes {
		n.awaitConnected(true)
	}
	return f
}

// addUser lets another engine in while the servers run.
func (f *fleet) addUser(n *node) {
	f.configure(append(f.engines, n.name))
	for _, server := range f.servers {
		check(server.running.Process.Signal(syscall.SIGHUP))
	}
	for _, address := range f.addresses {
		eventually(f.t, address+" knows the new user", func() error {
			conn, err := nats.Connect(address, nats.UserInfo(n.name, f.password(n.name)))
			conn.Close()
			return err
		})
	}
}

// picture is what all engines must agree on, by event, record or effect.
type picture map[string]string

func (n *node) picture() (picture, error) {
	p := picture{}
	for seq := uint64(0); ; {
		page, err := ask(n, serve.Feed, serve.FeedRequest{SinceSeq: seq, Limit: 1000})
		if err != nil {
			return nil, err
		}
		if seq = page.LastSeq; len(page.Events) == 0 {
			break
		}
		for _, event := range page.Events {
			if p["event "+event.LogID] != "" {
				n.t.Fatalf("%s has filed %+v twice", n.name, event)
			}
			p["event "+event.LogID] = fmt.Sprint(event.Origin, event.Type, event.RecordID, event.OpID, event.Timestamp)
		}
	}
	for _, state := range []premise.State{premise.Valid, premise.Stale, premise.Deleted, premise.Erased} {
		for query := (premise.ListOptions{Lane: "facts", State: state, Limit: 1000}); ; {
			page, err := ask(n, serve.List, query)
			if err != nil {
				return nil, err
			}
			for _, record := range page.Records {
				p["record "+record.ID] = fmt.Sprint(record.State, " ", record.Ref, " ", record.Content)
			}
			if query.Cursor = page.Next; page.Next == "" {
				break
			}
		}
	}
	for query := (premise.EffectListOptions{Limit: 1000}); ; {
		page, err := ask(n, serve.EffectList, query)
		if err != nil {
			return nil, err
		}
		for _, effect := range page.Effects {
			p["effect "+effect.OpID] = fmt.Sprint(effect.State, " ", effect.Key, " ", effect.Receipt)
		}
		if query.Cursor = page.Next; page.Next == "" {
			return p, nil
		}
	}
}

func (p picture) differences(other picture) (lines []string) {
	both := maps.Clone(p)
	maps.Copy(both, other)
	for key := range both {
		if p[key] != other[key] {
			lines = append(lines, fmt.Sprintf("%s: %q and %q", key, p[key], other[key]))
		}
	}
	slices.Sort(lines)
	return lines[max(len(lines)-5, 0):]
}

// converge waits until no engine lags and all agree, and returns what on.
func (f *fleet) converge(t *testing.T) (agreed picture) {
	t.Helper()
	eventually(t, "the engines agree", func() error {
		for _, n := range f.nodes {
			status, err := n.status()
			lags := slices.ContainsFunc(status.Peers, func(p premise.Peer) bool { return p.Lag == nil || *p.Lag+*p.Ahead > 0 })
			if err != nil || lags || len(status.Peers) != len(f.nodes)-1 {
				return fmt.Errorf("%s (error: %v)", must(json.Marshal(status)), err) //nolint:errorlint // it may be nil
			}
		}
		for i, n := range f.nodes {
			p, err := n.picture()
			if err != nil {
				return err
			}
			if i > 0 && !maps.Equal(p, agreed) {
				return fmt.Errorf("%s differs:\n%s", n.name, strings.Join(p.differences(agreed), "\n"))
			}
			agreed = p
		}
		return nil
	})
	return agreed
}
