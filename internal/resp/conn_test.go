package resp

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/tidwall/redcon"
)

func frame(words ...string) string {
	out := redcon.AppendArray(nil, len(words))
	for _, word := range words {
		out = redcon.AppendBulkString(out, word)
	}
	return string(out)
}

// readAll feeds input to a Conn in pieces, and returns its commands and the error that ended them.
func readAll(input string, piece int, limits *Limits) (commands []string, err error) {
	client, server := net.Pipe()
	go func() {
		defer client.Close()
		for rest := input; rest != ""; rest = rest[min(piece, len(rest)):] {
			if _, err := io.WriteString(client, rest[:min(piece, len(rest))]); err != nil {
				return
			}
		}
	}()
	conn := NewConn(server, limits)
	defer conn.Close()
	for err == nil {
		var words [][]byte
		if words, err = conn.Next(); words != nil {
			commands = append(commands, string(bytes.Join(words, []byte("|"))))
		} else if err == nil {
			err = conn.Fill()
		}
	}
	return commands, err
}

func TestCommandsMayArriveInAnyPieces(t *testing.T) {
	input := frame("GET", "a\r\nb") + "*0\r\n\r\n" + "CALL put '{\"a\": 1}'\r\n" + frame("", strings.Repeat("x", 9000)) + "PING\n"
	want := fmt.Sprint([]string{"GET|a\r\nb", `CALL|put|{"a": 1}`, "|" + strings.Repeat("x", 9000), "PING"})
	for _, piece := range []int{1, 2, 3, 7, 4096, len(input)} {
		got, err := readAll(input, piece, &Limits{Command: 1 << 20})
		if fmt.Sprint(got) != want || !errors.Is(err, io.EOF) {
			t.Errorf("in pieces of %d: %.80q, %v", piece, got, err)
		}
	}
}

func TestBadFrames(t *testing.T) {
	for input, want := range map[string]error{
		"*1\r\n$-1\r\n":                  ErrMalformed,
		"*-1\r\n":                        ErrMalformed,
		"*\r\n":                          ErrMalformed,
		"*1\n":                           ErrMalformed,
		"*1\r\n+OK\r\n":                  ErrMalformed,
		"*1\r\n$1\r\nab\r\n":             ErrMalformed,
		"$9223372036854775807 x\r\n":     ErrMalformed,
		"GET \"open\r\n":                 ErrMalformed,
		"*" + strings.Repeat("0", 99):    ErrMalformed,
		"*9223372036854775807\r\n":       ErrTooLarge,
		"*1\r\n$9223372036854775807\r\n": ErrTooLarge,
		strings.Repeat("x", maxInline):   ErrTooLarge,
		frame(strings.Repeat("x", 3000), strings.Repeat("x", 3000)): ErrTooLarge,
		frame(make([]string, 2000)...):                              ErrTooLarge,
		"*2\r\n$3\r\nGET\r\n$5\r\nab":                               io.EOF,
	} {
		for _, piece := range []int{1, len(input)} {
			if got, err := readAll(input, piece, &Limits{Command: 5000}); got != nil || !errors.Is(err, want) {
				t.Errorf("%.40q: %.40q, %v; want %v", input, got, err, want)
			}
		}
	}
}

func TestLargeCommandsShareABudget(t *testing.T) {
	limits := &Limits{Command: 4 << 20, Shared: 1 << 20}
	fits := frame(strings.Repeat("x", 900<<10))
	if got, err := readAll(fits+fits+frame(strings.Repeat("x", 2<<20)), 1<<16, limits); len(got) != 2 || !errors.Is(err, ErrBusy) {
		t.Errorf("%d commands, then %v", len(got), err)
	}
	if _, err := readAll("*1\r\n$4000000\r\nonly this", 64, limits); !errors.Is(err, io.EOF) {
		t.Errorf("a declared length alone drew on the budget: %v", err)
	}
	if held := limits.held.Load(); held != 0 {
		t.Errorf("%d bytes are still held", held)
	}
}

func FuzzPiecesChangeNothing(f *testing.F) {
	f.Add(frame("GET", "a")+"PING 'a b'\r\n*1\r\n$-1\r\n", uint8(1))
	f.Fuzz(func(t *testing.T, input string, piece uint8) {
		whole, _ := readAll(input, len(input), &Limits{Command: maxInline})
		pieces, _ := readAll(input, int(piece)+1, &Limits{Command: maxInline})
		if fmt.Sprintf("%q", whole) != fmt.Sprintf("%q", pieces) {
			t.Errorf("whole: %q, in pieces: %q", whole, pieces)
		}
	})
}
