package index

import (
	"strconv"
	"strings"
	"testing"

	"github.com/premise/premise/internal/commit"
)

func TestAnIDOfAnyLengthMatchesOnlyItself(t *testing.T) {
	for length := 1; length <= commit.MaxName; length++ {
		id := strings.Repeat("abcdefg", length)[:length]
		head := NewHead(id)
		head.Pack("content", []uint32{7})
		light := head.Clone()
		light.DropContent()
		if head.ID() != id || light.ID() != id || !head.is(id) || head.Content() != "content" || light.Content() != "" || light.Cite(0) != 7 {
			t.Fatalf("a head with an id of %d bytes reads back as %q, %q", length, head.ID(), head.Content())
		}
		for at := range length {
			if head.is(id[:at]+"#"+id[at+1:]) || head.is(id[:at]) {
				t.Fatalf("an id of %d bytes matches one that differs at byte %d", length, at)
			}
		}
	}
}

func TestAReaderSeesAHeadOnlyOnceItIsPublished(t *testing.T) {
	g := New()
	first := NewHead("a")
	first.Since = 1
	g.AddRecords(first)
	if head, _ := g.Read("a"); head != nil {
		t.Fatal("a new record is visible before it is published")
	}
	g.Publish(1)
	second := first.Clone()
	second.Since = 2
	g.Replace(first, second)
	if head, _ := g.Read("a"); head != first {
		t.Fatal("a new head is visible before it is published")
	}
	g.Publish(2)
	second.DropPrior()
	if head, _ := g.Read("a"); head != second {
		t.Fatal("a published head is not visible")
	}
	if _, ok := g.AsOf(second, 1); ok {
		t.Fatal("the graph answered for a state that it has let go of")
	}
}

func TestAVastCascadeKillsItsMembersAndNoOthers(t *testing.T) {
	const records = 200_001
	g := New()
	var members []uint32
	for num := uint32(1); num <= records; num++ {
		head := NewHead(strconv.Itoa(int(num)))
		g.AddRecords(head)
		head.Num = g.AddVersions(commit.Ref{Stream: 1, N: num}, head.Record)
		if g.Link(head); num%3 != 0 {
			members = append(members, num)
		}
	}
	death, heads := new(Death), make([]*Head, len(members))
	g.KillAll(members, death, heads)
	for num := uint32(1); num <= records; num++ {
		if spared := num%3 == 0; g.Alive(num) != spared || (g.HeadOf(num).Death() == death) == spared {
			t.Fatalf("version %d: alive %t, death %v", num, g.Alive(num), g.HeadOf(num).Death())
		}
	}
	for i, head := range heads {
		if head.Num != members[i] {
			t.Fatalf("member %d has the head of version %d", members[i], head.Num)
		}
	}
}
