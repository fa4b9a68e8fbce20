package web_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/go-json-experiment/json"
)

// tab is a page in Chromium, used as a person would: by what it says.
type tab struct {
	*testing.T
	ctx context.Context
}

func openChromium(t *testing.T) tab {
	path, err := exec.LookPath("chromium")
	switch {
	case err != nil && os.Getenv("PREMISE_TEST_CLIENTS") == "1":
		t.Fatal(err)
	case err != nil || testing.Short():
		t.Skip("needs chromium, and no -short")
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(1280, 700)); err != nil {
		t.Fatal(err)
	}
	return tab{t, ctx}
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	ctx, stop := context.WithTimeout(p.ctx, time.Minute)
	defer stop()
	if err := chromedp.Do(ctx, steps...); err != nil {
		p.Fatalf("%v, on a page that says:\n%s", err, p.eval("document.body.innerText"))
	}
}

func (p tab) eval(expression string) string {
	return must(chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+expression+")")))
}

// await returns a script for the first element that matches and has the text, once there is one.
func (p tab) await(selector, text string) string {
	p.Helper()
	element := fmt.Sprintf("[...document.querySelectorAll(%q)].find((e) => e.textContent.includes(%s))", selector, must(json.Marshal(text)))
	for deadline := time.Now().Add(30 * time.Second); p.eval("!!"+element) != "true"; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("no %s has %q, on a page that says:\n%s", selector, text, p.eval("document.body.innerText"))
		}
	}
	return element
}

// press uses the keyboard, so whatever the tests do can be done without a mouse.
func (p tab) press(selector, text string) {
	p.Helper()
	p.eval(p.await(selector, text) + ".focus()")
	p.keys("\r")
}

func (p tab) fill(selector, text string) {
	p.Helper()
	element := p.await(selector, "")
	p.eval(fmt.Sprintf("(%s.focus(), %[1]s.select())", element))
	p.keys(text)
}

// keys sends each character with its key's press, as a keyboard does.
// chromedp.KeyEvent sends it apart, where a page cannot prevent it.
func (p tab) keys(text string) {
	for _, r := range text {
		events := kb.Encode(r)
		down, up := events[0], events[len(events)-1]
		down.Text = kb.Keys[r].Text
		must(chromedp.Call(p.ctx, input.DispatchKeyEvent, *down))
		must(chromedp.Call(p.ctx, input.DispatchKeyEvent, *up))
	}
}

// shoot saves the page, light and dark, if $PREMISE_SCREENSHOTS names a folder.
func (p tab) shoot(name string) {
	dir := os.Getenv("PREMISE_SCREENSHOTS")
	if dir == "" {
		return
	}
	p.eval(`document.getElementById("toast").replaceChildren()`)
	for _, scheme := range []string{"dark", "light"} {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		must(chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}))
		if err := os.WriteFile(filepath.Join(dir, name+"-"+scheme+".png"), must(chromedp.Run(p.ctx, chromedp.CaptureScreenshot())), 0o644); err != nil {
			p.Fatal(err)
		}
	}
}
