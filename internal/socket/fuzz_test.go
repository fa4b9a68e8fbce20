package socket

import (
	"bufio"
	"bytes"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/redcon"

	"github.com/premise/premise"
)

func reading(data []byte) *bufio.Reader { return bufio.NewReader(bytes.NewReader(data)) }

func TestAMalformedReplyIsNoAnswer(t *testing.T) {
	for _, data := range []string{"$-1\r\n+OK\r\n", "$x\r\n\r\n", "$1\r\nlong\r\n", "*0\r\n+next\r\n", "*2\r\n*1\r\n+a\r\n", "-ERR null\r\n", "*2\r\n-BUSY {\"code\":\"busy\"}\r\n"} {
		reply, err := readReply(bufio.NewReader(strings.NewReader(data)))
		if _, refusal := errors.AsType[*premise.Error](err); err == nil || refusal {
			t.Errorf("%q is read as %q, %v", data, reply, err)
		}
	}
}

// FuzzReply reads data as a reply, in memory that its size bounds, and then as
// the words of a sound one.
func FuzzReply(f *testing.F) {
	for _, data := range []string{"+OK\r\n", "*2\r\n$4\r\ndone\r\n$2\r\n{}\r\n", `-STALE {"code":"stale","cause":{"id":"a"}}` + "\r\n", "$2147483647\r\n", "*2147483647\r\n"} {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		reply, err := readReply(reading(data))
		runtime.ReadMemStats(&after)
		if spent := after.TotalAlloc - before.TotalAlloc; spent > 8<<20+256*uint64(len(data)) {
			t.Fatalf("%d bytes took %d of memory", len(data), spent)
		}
		if refusal, ok := errors.AsType[*premise.Error](err); ok && refusal.Code == "" || (err == nil) != (len(reply) > 0) {
			t.Fatalf("got %q, %#v", reply, err)
		}

		words := bytes.Split(data, []byte("$"))
		sound := redcon.AppendArray(nil, len(words))
		for _, word := range words {
			sound = redcon.AppendBulk(sound, word)
		}
		in := reading(slices.Concat(sound, sound[:len(sound)-1]))
		if reply, err := readReply(in); err != nil || !slices.EqualFunc(reply, words, bytes.Equal) {
			t.Fatalf("%q is read as %q, %v", sound, reply, err)
		}
		if reply, err := readReply(in); err == nil {
			t.Fatalf("a reply that was cut short is read as %q", reply)
		}
	})
}

func TestAReplyOfAnyLengthIsReadWhole(t *testing.T) {
	for _, length := range []int{0, 1, 4 << 20, 9<<20 + 1} {
		word := bytes.Repeat([]byte("abc"), length/3+1)[:length]
		if reply, err := readReply(reading(redcon.AppendBulk(nil, word))); err != nil || !bytes.Equal(reply[0], word) {
			t.Errorf("%d bytes were misread: %v", length, err)
		}
	}
}
