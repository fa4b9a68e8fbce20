package fuzz

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/premise/premise"
)

// paymentService pays an order as often as it is asked to.
type paymentService struct {
	mu     sync.Mutex
	paid   map[int]int
	orders int // one past the highest that was paid
	// Requests of earlier rounds, whose senders are dead, are dropped. No probe
	// can be sound while a request may still land.
	round int
	// paying, if set, is called between a payment and its answer.
	paying func()
}

func (s *paymentService) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var round, order int
	if _, err := fmt.Sscanf(r.URL.Path, "/%d/%d", &round, &order); err != nil || round != s.round {
		panic(http.ErrAbortHandler)
	}
	if r.Method == http.MethodPost {
		s.paid[order]++
		if s.orders = max(s.orders, order+1); s.paying != nil {
			s.paying()
		}
	}
	if s.paid[order] > 0 {
		fmt.Fprint(w, "receipt ", order)
	}
}

// nextRound returns the new round, and how many orders have been reached.
func (s *paymentService) nextRound(paying func()) (round, orders int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.round, s.paying = s.round+1, paying
	return s.round, s.orders
}

// payday is two agents racing to pay the same orders through one store.
type payday struct {
	*testing.T
	payer
	service  *paymentService
	dice     dice
	server   *child
	sessions [2]string
}

// TestEffectsSurviveKills kills agents, and in half the rounds the store.
// PREMISE_KILLS sets the number of rounds.
func TestEffectsSurviveKills(t *testing.T) {
	rounds := setting("PREMISE_KILLS", 12)
	for name, probes := range map[string]bool{"with a probe": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := &payday{T: t, service: &paymentService{paid: map[int]int{}}, dice: seededDice(t, fmt.Sprint("PREMISE_KILLS=", rounds))}
			payments := httptest.NewServer(d.service)
			defer payments.Close()
			d.payer = payer{Dir: t.TempDir(), URL: payments.URL, Probes: probes}
			d.startServer()
			for round := range rounds {
				d.crash(round%2 == 0, round%4 < 2)
			}
			d.audit(d.settle())
		})
	}
}

func (d *payday) startServer() { d.server = startServing(d.T, premiseCommand(d.T, d.Dir, "serve")) }

func (d *payday) startAgent(slot, round, from, to int) *child {
	p := d.payer
	p.URL, p.Resumes, p.From, p.To = fmt.Sprint(p.URL, "/", round), d.sessions[slot], from, to
	cmd := exec.CommandContext(d.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), payerVariable+"="+shown(p))
	return startChild(d.T, cmd)
}

// crash runs one round. The kill comes after a random time, or else between a
// payment and its answer.
func (d *payday) crash(killStore, midPayment bool) {
	paid, killed := make(chan struct{}), make(chan struct{})
	var paying func()
	if midPayment {
		paying = sync.OnceFunc(func() { close(paid); <-killed })
	}
	round, orders := d.service.nextRound(paying)
	var agents [2]*child
	for slot := range agents {
		agents[slot] = d.startAgent(slot, round, max(orders-3, 0), orders+1000)
	}
	for slot, agent := range agents {
		d.sessions[slot] = cmp.Or(agent.lineAfter(payingIn), d.sessions[slot])
	}
	pause := func() time.Duration { return time.Duration(d.dice.Int64N(int64(10 * time.Millisecond))) }
	if !midPayment {
		time.Sleep(pause())
	} else {
		select {
		case <-paid:
		case <-time.After(time.Minute):
			d.Error("no agent paid anything")
		}
	}
	if killStore {
		d.server.end(d.T)
		close(killed)
		time.Sleep(pause()) // the agents go on without it
	}
	for _, agent := range agents {
		agent.kill()
	}
	if !killStore {
		close(killed)
	}
	for _, agent := range agents {
		agent.wait(d.T)
	}
	if killStore {
		d.startServer()
	}
}

// settle lets each agent's successor go through all orders undisturbed, and
// returns their number.
func (d *payday) settle() int {
	round, orders := d.service.nextRound(nil)
	for slot := range d.sessions {
		agent := d.startAgent(slot, round, 0, orders)
		agent.lineAfter(payingIn)
		agent.wait(d.T)
	}
	d.server.end(d.T)
	return orders
}

func (d *payday) audit(orders int) {
	d.service.nextRound(nil)
	store, err := premise.Open(d.Dir, nil)
	if err != nil {
		d.Fatal(err)
	}
	defer store.Close()
	effects, interrupted := map[string]premise.Effect{}, 0
	for query := (premise.EffectListOptions{}); ; {
		page, err := store.EffectList(d.Context(), query)
		if err != nil {
			d.Fatal(err)
		}
		for _, e := range page.Effects {
			effects[e.Key] = e
		}
		if query.Cursor = page.Next; page.Next == "" {
			break
		}
	}
	for order := range max(orders, d.service.orders) {
		e, times := effects[strconv.Itoa(order)], d.service.paid[order]
		settled := e.State == premise.FullyCommitted && times == 1 && e.Receipt == fmt.Sprint("receipt ", order)
		if !settled && (d.Probes || times > 1 || e.State != premise.IndeterminatePartial) {
			d.Errorf("order %d was paid %d times, and the ledger says %+v", order, times, e)
		}
		if !settled {
			interrupted++
			if manifest, err := store.SessionManifest(d.Context(), e.Session); err != nil || !manifest.ReleasedAt.IsZero() {
				d.Errorf("order %d is unresolved, yet its session is released (%v)", order, err)
			}
		}
	}
	probed, err := store.Events(d.Context(), premise.EventOptions{EventFilter: premise.EventFilter{Type: "effect_resolved"}, Limit: premise.MaxBatch})
	if err != nil || interrupted+len(probed.Events) == 0 {
		d.Errorf("no kill interrupted a payment (%v)", err)
	}
	if verdict, err := store.Verify(d.Context(), premise.VerifyOptions{}); err != nil || !verdict.OK {
		d.Errorf("verify: %v %q", err, verdict.Problems)
	}
	d.Logf("%d orders; %d left indeterminate, %d resolved by a probe", orders, interrupted, len(probed.Events))
}
