package web_test

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/premise/premise"
	"github.com/premise/premise/serve/client"
	"github.com/premise/premise/serve/web"
)

func TestConsoleInChromium(t *testing.T) {
	browser := openChromium(t) // once, since it is slow to start
	for _, story := range []struct {
		name string
		run  func(tab, *premise.Store)
	}{
		{"repair", repairAProcedure}, {"expired", renewAnExpiredRecord}, {"markup", markupStaysText},
		{"drop", dropAPremise}, {"awkward", awkwardRecordsStayLegible}, {"chain", aFarRootCauseIsInView},
		{"effects", resolveAnEffect}, {"hub", undoABulkRevocation}, {"token", signInWithAToken},
	} {
		t.Run(story.name, func(t *testing.T) {
			store := newStore(t)
			must(store.Import(t.Context(), bytes.NewReader(must(os.ReadFile("../../examples/memory.jsonl"))), premise.ImportOptions{}))
			console, p := web.NewConsole(client.Local(store)), tab{t, browser.ctx}
			p.do(chromedp.Navigate(console.OneTimeLink(start(t, must(web.Listen("0", nil)), console))))
			p.await("h1", "Overview")
			if hash := p.eval("location.hash"); hash != "#/" {
				t.Errorf("the address still has %s", hash)
			}
			story.run(p, store)
		})
	}
}

func (p tab) open(id string) {
	p.Helper()
	p.keys("/" + id + "\r")
	p.await("h1 q", id)
	p.press(".card a.id", id)
	p.await("h1 .id", id)
}

func (p tab) counts(selector string, want int) {
	p.Helper()
	if got := p.eval(fmt.Sprintf("document.querySelectorAll(%q).length", selector)); got != strconv.Itoa(want) {
		p.Errorf("%s of %s, want %d", got, selector, want)
	}
}

func repairAProcedure(p tab, store *premise.Store) {
	must(store.Put(p.Context(), premise.Draft{ID: "endpoint-v2", Content: "The release API has moved to /v2."}))
	p.await(".rows a", "endpoint-v2") // with no reload
	p.open("endpoint")
	p.press("button", "Forget")
	p.await(".radius", "3 records would go stale")
	p.keys("moved to v2\r")
	p.await("h1 .badge", "deleted")
	p.counts(".node.stale", 2)
	p.press(".node", "rollback")
	p.await("h1", "rollbackstale")
	p.await(".node:has(.flag)", "endpoint")
	p.counts("path.blamed", 2)
	p.shoot("record")

	p.press("a", "See the cascade")
	p.await("h2", "3 records still stale")
	p.press("button", "Readmit all")
	p.await("dialog", "3 records would stay stale")
	p.press("dialog button", "Cancel")
	p.press("button", "Re-derive")
	p.fill("dialog textarea", "POST to /v2/deploys.")
	p.fill("dialog input[type=search]", "moved\r")
	p.press(".found button", "endpoint-v2")
	p.shoot("rederive")
	p.press("dialog button", "Readmit")
	p.await("h2", "2 records still stale")
	deploy := must(store.Get("deploy")).Record()
	if deploy.Content != "POST to /v2/deploys." || len(deploy.Cites) != 2 || deploy.Cites[0].ID != "freeze" || deploy.Cites[1].ID != "endpoint-v2" {
		p.Errorf("repaired as %+v", deploy)
	}

	p.press("button", "Re-derive") // rollback, on the new version of deploy
	p.await(".choice", "POST to /v2/deploys.")
	p.press("dialog button", "Readmit")
	p.await("h2", "1 record still stale")
	p.press("button", "Readmit all") // hotfix, since rollback says what it said
	p.press("dialog button", "Readmit 1 record")
	p.await("h1", "Nothing to repair")
	must(store.Get("hotfix"))
}

func dropAPremise(p tab, store *premise.Store) {
	must(store.Put(p.Context(), premise.Draft{ID: "drill", Content: "Roll back on a Monday.", Cites: []string{"freeze", "rollback"}}))
	must(store.Forget(p.Context(), "endpoint", premise.ForgetOptions{Reason: "moved"}))
	p.open("drill")
	p.press("button", "Re-derive")
	p.await(".choices > :first-child", "rollback") // what has changed is not below the fold
	p.press("dialog button", "Readmit")
	p.await("dialog input[name=drop]:invalid:focus", "")
	p.keys(" ")
	p.press("dialog button", "Readmit")
	p.await("h1 .badge", "valid")
	if cites := must(store.Get("drill")).Record().Cites; len(cites) != 1 || cites[0].ID != "freeze" {
		p.Errorf("it cites %v", cites)
	}

	p.open("rollback")
	p.press("button", "Re-derive")
	p.press("dialog a", "repair it first")
	p.await("body:not(:has(dialog)) h1", "deploystale")
}

func awkwardRecordsStayLegible(p tab, store *premise.Store) {
	const reversed = "Pay \u202e001\x1b"
	long, smiles := strings.Repeat("x", premise.MaxName), "x"+strings.Repeat("😀", 300)
	must(store.PolicySet(p.Context(), []byte("[lanes.2024]"), premise.PolicyOptions{}))
	must(store.Put(p.Context(), premise.Draft{ID: long, Content: smiles}))
	must(store.Put(p.Context(), premise.Draft{ID: premise.Hidden, Content: reversed, Cites: []string{"endpoint"}}))
	p.press("nav a", "Records")
	p.await(".tabs + .tabs > :first-child[aria-current]", "all lanes")
	p.await(".rows a", "x…")
	p.await(".rows .text", "😀…") // and not half of one
	p.press(".rows a", premise.Hidden)
	p.await(".content", `Pay \u202e001\u001b`)

	must(store.Forget(p.Context(), "endpoint", premise.ForgetOptions{Reason: "moved"}))
	p.press("button", "Re-derive")
	p.eval(p.await("dialog textarea", "") + `.value += "!"`)
	p.press("dialog button", "Readmit")
	p.await("h1 .badge", "valid")
	if content := must(store.Get(premise.Hidden)).Content; content != reversed+"!" {
		p.Errorf("edited to %q", content)
	}
}

func aFarRootCauseIsInView(p tab, store *premise.Store) {
	for i, cited := 0, "hotfix"; i < 20; i++ {
		cited = must(store.Put(p.Context(), premise.Draft{ID: fmt.Sprint("step-", i), Content: "Go on.", Cites: []string{cited}})).Record.ID
	}
	must(store.Forget(p.Context(), "endpoint", premise.ForgetOptions{Reason: "moved"}))
	for id, skipped := range map[string]string{"step-0": "2 more steps", "step-17": "19 more steps"} {
		p.open(id)
		p.await(".stub", skipped)
		p.counts("path.blamed", 3)
		for _, node := range []string{p.await(".node:has(.flag)", "endpoint"), p.await(".node[aria-current]", id)} {
			if p.eval(`((n, f) => f.left <= n.left && n.right <= f.right)(`+node+`.getBoundingClientRect(), document.querySelector(".graph").getBoundingClientRect())`) != "true" {
				p.Errorf("on the page of %s, %s is out of view", id, p.eval(node+".title"))
			}
		}
		p.shoot("chain")
	}
}

func renewAnExpiredRecord(p tab, store *premise.Store) {
	const content = "Line one\r\nLine two" // which a text area would change
	must(store.Put(p.Context(), premise.Draft{ID: "waiver", Content: content, Cites: []string{"freeze"}, ExpiresAt: time.Now().Add(2 * time.Second)}))
	p.open("waiver")
	p.await("h1 .badge", "expired")
	p.press("button", "Re-derive")
	p.eval(p.await("dialog input[name=expires]", "") + `.value = "2200-06-15T12:00"`)
	p.press("dialog button", "Readmit")
	p.await("h1 .badge", "valid")
	if renewed := must(store.Get("waiver")).Record(); renewed.Content != content || len(renewed.Cites) != 1 || renewed.ExpiresAt.Year() != 2200 {
		p.Errorf("renewed as %+v", renewed)
	}
}

func markupStaysText(p tab, store *premise.Store) {
	const markup = `"><img src=x onerror="window.ran=1"><script>window.ran=1</script>&amp;#?%`
	must(store.Put(p.Context(), premise.Draft{ID: markup, Content: markup, Subject: markup, Source: markup}))
	must(store.Put(p.Context(), premise.Draft{ID: "__proto__", Content: markup, Cites: []string{markup}}))
	shows := func(selector string) {
		p.Helper()
		p.await(selector, markup)
		p.counts("main img, main script, dialog img, dialog script", 0)
	}
	shows(".rows a")
	p.press(".rows a", markup)
	shows(".content")
	shows(".node .text")
	must(store.Forget(p.Context(), markup, premise.ForgetOptions{Reason: markup}))
	shows(".notice q")
	p.press(".node", "__proto__")
	p.press("button", "Re-derive")
	shows("dialog s")
	if ran := p.eval("window.ran"); ran != "undefined" {
		p.Error("stored text ran as a script")
	}
	if got := p.eval(`(() => { try { document.body.innerHTML = "<b>" } catch (e) { return e.name } })()`); got != "TypeError" {
		p.Error("the page's policy lets a script write markup")
	}
}

func resolveAnEffect(p tab, store *premise.Store) {
	session := must(store.SessionOpen(p.Context(), premise.SessionOptions{})).Session
	begun := must(store.EffectBegin(p.Context(), premise.Intent{
		Session: session, Key: "deploy:build-812", Target: "releases:/v1/deploys", Environment: "prod", Payload: []byte("812"), Cites: []string{"deploy"},
	}))
	must(store.EffectFinish(p.Context(), begun.OpID, begun.Attempt, premise.Outcome{State: premise.IndeterminatePartial, Receipt: "timed out"}))
	p.await("#effect-count", "1")
	p.press("nav a", "Effects")
	p.await(".badge", "indeterminate")
	p.shoot("effects")
	p.press("button", "Resolve")
	p.await("dialog", "What did you find?")
	p.keys(" \tBuild 812 is live")
	p.press("dialog button", "Resolve")
	p.await(".empty", "Every effect is accounted for")
	if effect := must(store.EffectGet(p.Context(), begun.OpID)); effect.State != premise.FullyCommitted || effect.Receipt != "Build 812 is live" {
		p.Errorf("resolved as %+v", effect)
	}
}

// $PREMISE_CONSOLE_RECORDS adds records beside the hub; -v then logs how long pages take.
func undoABulkRevocation(p tab, store *premise.Store) {
	var file bytes.Buffer
	for i := range 40_000 {
		fmt.Fprintf(&file, `{"id":"runbook-%d","lane":"procedures","content":"Hold service %[1]d until Monday.","cites":["freeze"]}`+"\n", i)
	}
	for i := range must(strconv.Atoi(cmp.Or(os.Getenv("PREMISE_CONSOLE_RECORDS"), "0"))) {
		fmt.Fprintf(&file, `{"id":"fact-%d","content":"Host %[1]d is in rack %d."}`+"\n", i, i%500)
	}
	must(store.Import(p.Context(), &file, premise.ImportOptions{}))
	p.await(".rows a", "runbook-0")
	p.open("freeze")
	p.press("a.stub", "39,995 more dependents")
	p.await(".node", "runbook-10")
	p.counts(".node", 7)
	p.press("button", "Forget")
	p.await(".radius", "40,003 records would go stale")
	p.keys("freeze lifted\r")
	p.await("dialog .notice", "nothing has changed yet")
	p.keys("\r") // a second Enter is not consent
	p.await("dialog input:invalid", "")
	must(store.Get("freeze"))
	p.shoot("forget")
	p.keys(" ")
	p.press("dialog button", "Forget")
	p.await("h1 .badge", "deleted")
	p.shoot("hub")
	p.timePages()

	p.press("nav a", "Overview")
	p.await(".alarm", "40,003 records")
	p.await(".rows li:has(.event)", "freeze lifted") // the forget is not buried under its cascade
	p.shoot("overview")
	p.press("a", "Review")
	p.await("h2", "40,003 records still stale")
	p.shoot("queue")
	p.press("button", "Undelete")
	p.press("dialog button", "Undelete")
	p.await("#toast", "Undeleted")
	p.await(".actions:not(:has(.plain))", "Readmit all")
	p.press("button", "Readmit all")
	p.press("dialog button", "Readmit 40,003 records")
	p.await("h1", "Nothing to repair")
	must(store.Get("runbook-39999"))
}

func (p tab) timePages() {
	for _, page := range [][2]string{{"", "overview"}, {"record?id=freeze", "record"}, {"stale", "stale"}, {"search?q=rack+7", "search"}, {"records?state=stale", "records"}} {
		start := time.Now()
		p.eval(fmt.Sprintf("location.hash = %q", "#/"+page[0]))
		p.await("."+page[1]+"-page .card", "")
		p.Logf("%s: %v", page[1], time.Since(start).Round(time.Millisecond))
	}
}

func signInWithAToken(p tab, store *premise.Store) {
	p.do(chromedp.Navigate(start(p.T, must(web.Listen("0", nil)), web.Handler(store))))
	p.fill(".sign-in input", "wrong\r")
	p.await(".notice", "unknown or revoked")
	p.fill(".sign-in input", must(store.TokenCreate(p.Context(), premise.TokenOptions{Profile: "agent"})).Token+"\r")
	p.await(".tile", "Valid records8")
}
