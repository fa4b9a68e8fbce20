package web_test

import (
	"strings"
	"testing"

	"github.com/premise/premise/serve/client"
	"github.com/premise/premise/serve/web"
)

func TestOnlyTheLinkDrivesTheConsole(t *testing.T) {
	console := web.NewConsole(client.Local(newStore(t)))
	url := start(t, must(web.Listen("0", nil)), console)
	holderOf := func(link string) caller {
		_, secret, _ := strings.Cut(link, "=")
		return caller{t, url, secret}
	}
	stranger, owner, launched := holderOf(""), holderOf(console.Link(url)), holderOf(console.OneTimeLink(url))

	stranger.expect(200, "<title>Premise", "GET /", "")
	guessed := stranger.send("GET /console", nil)
	if guessed.Body.Close(); guessed.Request.URL.Path != "/" {
		t.Errorf("/console led to %s", guessed.Request.URL)
	}
	stranger.expect(401, "denied", "POST /api/v1/stats", "")
	stranger.expect(401, "denied", "POST /key", "")
	launched.expect(401, "denied", "POST /api/v1/stats", "")
	launched.expect(200, owner.token, "POST /key", "")
	launched.expect(401, "denied", "POST /key", "")

	owner.expect(200, "records", "POST /api/v1/stats", "", "Host", "localhost:9", "Origin", "http://localhost:9")
	owner.expect(403, "another site", "POST /api/v1/stats", "", "Origin", "http://localhost:9")
	owner.expect(403, "another site", "POST /api/v1/stats", "", "Sec-Fetch-Site", "same-site")
	owner.expect(403, "only as localhost", "POST /api/v1/stats", "", "Host", "elsewhere.example", "Origin", "http://elsewhere.example")
	owner.expect(403, "does not offer", "POST /api/v1/token_create", `{"profile":"operator"}`)
}
