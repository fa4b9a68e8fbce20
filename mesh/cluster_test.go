package mesh_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const brokerVariable = "MESH_TEST_BROKER_CONFIG"

// TestMain lets this binary stand in for nats-server, so that one can be killed.
func TestMain(m *testing.M) {
	config := os.Getenv(brokerVariable)
	if config == "" {
		m.Run()
		return
	}
	broker := must(server.NewServer(must(server.ProcessConfigFile(config))))
	broker.ConfigureLogger()
	broker.Start()
	_, _ = io.Copy(io.Discard, os.Stdin) // until the test has gone, however it went
}

// process is a program that a test can kill and start again.
type process struct {
	t       *testing.T
	log     string
	command func() *exec.Cmd
	running *exec.Cmd
}

func newProcess(t *testing.T, name string, command func() *exec.Cmd) *process {
	p := &process{t: t, log: filepath.Join(t.TempDir(), name), command: command}
	t.Cleanup(func() {
		if p.kill(); t.Failed() {
			output, _ := os.ReadFile(p.log)
			t.Logf("%s:\n%s", name, output[max(len(output)-2000, 0):])
		}
	})
	return p
}

func (p *process) start() {
	log := must(os.OpenFile(p.log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600))
	defer log.Close()
	p.running = p.command()
	p.running.Stderr = log
	must(p.running.StdinPipe())
	check(p.running.Start())
}

func (p *process) kill() {
	if p.running != nil {
		_ = p.running.Process.Kill() // it may have failed by itself
		_ = p.running.Wait()
		p.running = nil
	}
}

// cluster is three servers, as examples/nats configures them.
type cluster struct {
	t                         *testing.T
	dir                       string
	ports, addresses, engines []string
	servers                   map[string]*process
	admin                     jetstream.JetStream
}

func startCluster(t *testing.T, engines []string) *cluster {
	c := &cluster{t: t, dir: t.TempDir(), ports: freePorts(6), servers: map[string]*process{}}
	c.configure(engines)
	for i, name := range []string{"n1", "n2", "n3"} {
		c.addresses = append(c.addresses, "127.0.0.1:"+c.ports[i])
		c.servers[name] = newProcess(t, name, func() *exec.Cmd {
			cmd := exec.Command(must(os.Executable()))
			cmd.Env = append(os.Environ(), brokerVariable+"="+filepath.Join(c.dir, name+".conf"))
			return cmd
		})
		c.servers[name].start()
	}
	c.admin = must(jetstream.New(c.connect("admin"), jetstream.WithDefaultTimeout(2*time.Second)))
	eventually(t, "JetStream starts", func() error {
		_, err := c.admin.AccountInfo(context.Background())
		return err
	})
	return c
}

func (c *cluster) configure(engines []string) {
	script := exec.Command("sh", append([]string{"../examples/nats/configure.sh", c.dir}, engines...)...)
	script.Env = append(os.Environ(), "PORTS="+strings.Join(c.ports, " "))
	if output, err := script.CombinedOutput(); err != nil {
		c.t.Fatalf("%v: %s", err, output)
	}
	c.engines = engines
}

// freePorts are below those that the system hands out, so none is taken while
// its server is down.
func freePorts(n int) (ports []string) {
	for port := 20_000 + os.Getpid()%1000*10; len(ports) < n; port++ {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			ports = append(ports, fmt.Sprint(port))
			listener.Close()
		}
	}
	return ports
}

func (c *cluster) password(user string) string {
	return string(must(os.ReadFile(filepath.Join(c.dir, "secrets", user))))
}

func (c *cluster) connect(user string, options ...nats.Option) (conn *nats.Conn) {
	options = append(options, nats.UserInfo(user, c.password(user)), nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond))
	eventually(c.t, "a server listens", func() (err error) {
		conn, err = nats.Connect(strings.Join(c.addresses, ","), options...)
		return err
	})
	c.t.Cleanup(conn.Close)
	return conn
}

// stream returns a stream once it has a leader and three current copies.
func (c *cluster) stream(name string) (stream jetstream.Stream) {
	c.t.Helper()
	eventually(c.t, name+" is on three servers", func() (err error) {
		if stream, err = c.admin.Stream(context.Background(), name); err != nil {
			return err
		}
		group := stream.CachedInfo().Cluster
		if group.Leader == "" || len(group.Replicas) != 2 || !group.Replicas[0].Current || !group.Replicas[1].Current {
			return fmt.Errorf("its group is %+v", group)
		}
		return nil
	})
	return stream
}

// messages calls each with every message of a stream under a subject.
func messages(stream jetstream.Stream, subject string, each func(*jetstream.RawStreamMsg)) error {
	for next := uint64(1); ; {
		message, err := stream.GetMsg(context.Background(), next, jetstream.WithGetMsgSubject(subject))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		each(message)
		next = message.Sequence + 1
	}
}

// cable is one engine's way to some servers. Once cut, it loses whatever is sent
// and tells neither side, as a failed network does.
type cable struct {
	urls []string

	mu    sync.Mutex
	isCut bool
	conns []net.Conn
}

func newCable(t *testing.T, addresses ...string) *cable {
	c := new(cable)
	t.Cleanup(c.mend)
	for _, address := range addresses {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		t.Cleanup(func() { listener.Close() })
		c.urls = append(c.urls, "nats://"+listener.Addr().String())
		go func() {
			for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
				c.join(near, address)
			}
		}()
	}
	return c
}

func (c *cable) url() string { return strings.Join(c.urls, ",") }

func (c *cable) join(near net.Conn, address string) {
	far, err := net.Dial("tcp", address)
	if err != nil {
		near.Close()
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.conns = append(c.conns, near, far)
	go c.carry(near, far)
	go c.carry(far, near)
}

func (c *cable) carry(from, to net.Conn) {
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		c.mu.Lock()
		lost := c.isCut
		c.mu.Unlock()
		if err == nil && !lost {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			return
		}
	}
}

func (c *cable) cut() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.isCut = true
}

// mend lets new connections through. The old ones have lost bytes, and are closed.
func (c *cable) mend() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.conns {
		conn.Close()
	}
	c.isCut, c.conns = false, nil
}
