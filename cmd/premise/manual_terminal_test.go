//go:build unix

package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/nats-io/nats-server/v2/server"
)

func init() { programs["nats-server"] = natsServer }

// natsServer is that program, from the library that it is made of.
func natsServer() {
	options, err := server.ConfigureOptions(flag.NewFlagSet("nats-server", flag.ExitOnError), os.Args[1:], nil, nil, nil)
	if err != nil {
		log.Fatal(err)
	}
	broker, err := server.NewServer(options)
	if err != nil {
		log.Fatal(err)
	}
	broker.ConfigureLogger()
	broker.Start()
	broker.WaitForShutdown()
}

// A terminal is where a reader types the commands of one page. Variables last
// from one command to the next, and what runs in the background until the end.
type terminal struct {
	*testing.T
	dir   string
	env   []string
	ports map[string]string
}

func newTerminal(t *testing.T) *terminal { return &terminal{T: t, ports: map[string]string{}} }

// prepare is put off, since many pages have no commands.
func (term *terminal) prepare() {
	if term.dir != "" {
		return
	}
	term.dir = term.TempDir()
	examples, _ := filepath.Abs(filepath.Join(checkout, "examples")) // on failure, the page's commands fail
	if err := os.Symlink(examples, filepath.Join(term.dir, "examples")); err != nil {
		term.Fatal(err)
	}
	term.save(".variables", "")
	term.save(".curlrc", "silent\nshow-error\nnoproxy = \"*\"\n") // as on a terminal, with no meter
	term.env = append(os.Environ(), "PREMISE_DIR="+newMCPStore(term.T).dir, "CURL_HOME="+term.dir)
}

func (term *terminal) save(name, text string) {
	term.prepare()
	if err := os.WriteFile(filepath.Join(term.dir, name), []byte(text), 0o700); err != nil {
		term.Fatal(err)
	}
}

var (
	port = regexp.MustCompile(`\b(70[0-9][0-9]|7443|[46]22[2-4])\b`)
	tool = regexp.MustCompile(`\b(curl|openssl|python3|redis-cli)\b`)
)

// localize moves a page's addresses to free ports on loopback.
func (term *terminal) localize(text string) string {
	return port.ReplaceAllStringFunc(strings.ReplaceAll(text, "0.0.0.0", "127.0.0.1"), func(shown string) string {
		if term.ports[shown] == "" {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				term.Fatal(err)
			}
			defer listener.Close()
			term.ports[shown] = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
		}
		return term.ports[shown]
	})
}

// run returns how a script ended, and a way to read all that it has printed.
func (term *terminal) run(script string) (printed func() string, err error) {
	term.prepare()
	for _, name := range tool.FindAllString(script, -1) {
		if _, err := exec.LookPath(name); err != nil && os.Getenv("PREMISE_TEST_CLIENTS") != "1" {
			term.Skip(err)
		}
	}
	output, err := os.CreateTemp(term.dir, ".output")
	if err != nil {
		term.Fatal(err)
	}
	defer output.Close()
	cmd := exec.Command("bash", "-ec", ". ./.variables; set -a; trap 'export -p >.variables' EXIT\n"+term.localize(script))
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = term.dir, term.env, output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		term.Fatal(err)
	}
	kill := func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // it may have ended
	defer time.AfterFunc(2*time.Minute, kill).Stop()
	if background.MatchString(script) {
		term.Cleanup(kill)
	}
	return func() string { return readFile(term.T, output.Name()) }, cmd.Wait()
}

func (term *terminal) script(script string) {
	if printed, err := term.run(script); err != nil {
		term.Fatalf("%s\n%v\n%s", script, err, printed())
	}
}

var (
	prompt     = regexp.MustCompile(`(?m)^\$ `)
	command    = regexp.MustCompile(`^(.*\\\n)*.*\n`)
	background = regexp.MustCompile(`(?m) &( |$)`)
	elisions   = strings.NewReplacer("\n"+`\.\.\.`, ".*", `\.\.\.`+"\n", ".*", `\.\.\.`, ".*")
	// varying matches what differs from run to run.
	varying = regexp.MustCompile(`\b(op|ref|sr|log|cor)_[0-9a-z]{12,}|\bengine-\w+|\d{4}-\d\d-\d\dT[\d:.]+Z`)
)

func (term *terminal) transcript(text string) {
	steps := prompt.Split(text, -1)
	if steps[0] != "" {
		term.Fatalf("a transcript starts with a prompt:\n%s", text)
	}
	for _, step := range steps[1:] {
		line := command.FindString(step)
		shown := strings.TrimSpace(varying.ReplaceAllString(term.localize(step[len(line):]), "$1"))
		want := regexp.MustCompile(fmt.Sprintf(`(?s)^%s$`, elisions.Replace(regexp.QuoteMeta(shown))))
		printed, err := term.run(line) // a refusal may be part of the transcript
		matches := func() bool { return want.MatchString(strings.TrimSpace(varying.ReplaceAllString(printed(), "$1"))) }
		for deadline := time.Now().Add(time.Minute); err == nil && background.MatchString(line) && !matches() && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
		if !matches() || err != nil && shown == "" {
			term.Fatalf("$ %s%s(error: %v)\nbut the page shows\n%s", line, printed(), err, step[len(line):])
		}
	}
}

// mcpServers does with a configuration what an MCP client would.
func (term *terminal) mcpServers(text string) {
	term.prepare()
	var config struct {
		Servers map[string]struct {
			Command string   `json:"command"`
			Args    []string `json:"args"`
		} `json:"mcpServers"`
	}
	if err := json.Unmarshal([]byte(text), &config, json.RejectUnknownMembers(true)); err != nil || len(config.Servers) == 0 {
		term.Fatalf("this is no MCP configuration (%v):\n%s", err, text)
	}
	for name, entry := range config.Servers {
		cmd := exec.Command(entry.Command, entry.Args...)
		cmd.Env = term.env
		session, err := sdk.NewClient(&sdk.Implementation{Name: name}, nil).Connect(term.Context(), &sdk.CommandTransport{Command: cmd}, nil)
		if err != nil {
			term.Fatal(err)
		}
		mcpAgent{session, term.T}.expect("put", map[string]string{"content": "It works."}, `"op_id"`)
		session.Close()
	}
}
