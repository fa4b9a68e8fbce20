package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/premise/premise"
)

var printedURL = regexp.MustCompile(`http://\S+`)

// startWeb runs a command until it prints a URL. stop interrupts it, and expects success.
func (sh shell) startWeb(args ...string) (url string, stop func()) {
	sh.Helper()
	cmd := sh.command(args...)
	output, err := cmd.StdoutPipe()
	if cmd.Stderr = cmd.Stdout; err == nil {
		err = cmd.Start()
	}
	if err != nil {
		sh.Fatal(err)
	}
	for lines := bufio.NewScanner(output); url == ""; url = printedURL.FindString(lines.Text()) {
		if !lines.Scan() {
			sh.Fatalf("%q printed no URL: %v", args, cmd.Wait())
		}
	}
	return url, func() {
		_ = cmd.Process.Signal(os.Interrupt) // Wait reports a process that had already failed
		if err := cmd.Wait(); err != nil {
			sh.Errorf("%q: %v", args, err)
		}
	}
}

func (sh shell) post(url, credential, body, want string) {
	sh.Helper()
	request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+credential)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		sh.Fatal(err)
	}
	defer response.Body.Close()
	if reply, _ := io.ReadAll(response.Body); !strings.Contains(string(reply), want) {
		sh.Errorf("%s: got %s, want %s", url, reply, want)
	}
}

func TestTheConsoleRunsBesideAnHTTPServer(t *testing.T) {
	sh := newShell(t)
	var made premise.NewToken
	sh.decode(&made, "token", "create", "agent")
	api, stopServer := sh.startWeb("serve", "--http", "0")
	defer stopServer()
	sh.post(api+"/api/v1/put", made.Token, `{"id":"tea","content":"Likes tea","scope":"a"}`, `"op_id"`)
	sh.run("put", "Likes coffee", "--scope", "b")

	link, stopConsole := sh.startWeb("console", "--scope", "a")
	defer stopConsole()
	console, key, _ := strings.Cut(link, "/#key=")
	sh.post(console+"/api/v1/stats", key, "", `"valid":1`)
	sh.post(api+"/api/v1/stats", key, "", `"denied"`)
}
