package main

import (
	"bufio"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/term"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// interactive reports whether a person is there to answer a question.
func (a *app) interactive() bool { return !a.json && isTerminal(os.Stdin) && isTerminal(os.Stderr) }

// ask puts a question to which only yes means yes. Others may use the store meanwhile.
func (a *app) ask(format string, args ...any) bool {
	if err := a.disconnect(); err != nil {
		warn("premise: %v", err)
		return false
	}
	fmt.Fprint(os.Stderr, safe(fmt.Sprintf(format, args...)), " [y/N] ")
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is no
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}

// isControl reports whether a terminal would act on r, or reorder text around it.
func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// safe returns s as one line, with control characters and bytes that are not UTF-8 spelt out.
func safe(s string) string { return escape(s, "", goEscape) }

// safeText is safe for text of several lines: it keeps tabs and line breaks.
func safeText(s string) string {
	return escape(strings.ReplaceAll(s, "\r\n", "\n"), "\t\n", goEscape)
}

// safeJSON returns the same JSON value with no raw control character in its strings.
func safeJSON(s string) string { return escape(s, "\t\r\n", jsonEscape) }

func escape(s, keep string, spell func(char string) string) string {
	var out strings.Builder
	copied := 0
	for i, r := range s {
		_, size := utf8.DecodeRuneInString(s[i:])
		if r == utf8.RuneError && size == 1 || isControl(r) && !strings.ContainsRune(keep, r) {
			out.WriteString(s[copied:i])
			out.WriteString(spell(s[i : i+size]))
			copied = i + size
		}
	}
	if copied == 0 {
		return s
	}
	return out.String() + s[copied:]
}

func goEscape(char string) string { return strings.Trim(strconv.QuoteToASCII(char), `"`) }

// jsonEscape relies on every control character being one UTF-16 unit.
func jsonEscape(char string) string { return fmt.Sprintf(`\u%04x`, utf16.Encode([]rune(char))[0]) }
