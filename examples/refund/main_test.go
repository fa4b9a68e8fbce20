package main

import (
	"os/exec"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"refund": main}) }

func TestTheSuccessorDoesNotPayAgain(t *testing.T) {
	const want = `agent: paying
payments: refunded; the agent is killed before it hears so
agent: an earlier session left refund:order-42 IN_FLIGHT
agent: that session cannot be released yet
agent: asking the payment service what happened
agent: done, with the receipt "refund re_1"
agent: released a session; effects in its manifest: 0
agent: released a session; effects in its manifest: 1
payments: refunds made: 1
`
	if got, err := exec.CommandContext(t.Context(), "refund").CombinedOutput(); err != nil || string(got) != want {
		t.Fatalf("%v\n%s", err, got)
	}
}
