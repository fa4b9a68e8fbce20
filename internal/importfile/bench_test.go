package importfile

import (
	"fmt"
	"strings"
	"testing"
)

func BenchmarkRead(b *testing.B) {
	lines := make([]string, 100_000)
	for i := range lines {
		lines[i] = fmt.Sprintf(`{"id":"record-%07d","lane":"facts","content":"%s","cites":["record-%07d","record-%07d"]}`,
			i, strings.Repeat("some words", 21), i/2, i/3)
	}
	text := strings.Join(lines, "\n")
	for _, form := range []struct{ name, text string }{
		{"lines", text}, {"array", "[" + strings.Join(lines, ",\n") + "]"}, {"gzip", zipped(text)},
	} {
		b.Run(form.name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Read(strings.NewReader(form.text), Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
