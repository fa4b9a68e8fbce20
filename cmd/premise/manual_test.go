//go:build unix

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestManual runs every fenced block of the README and docs/, a page at a time
// and in order, in a folder of the page's own that has examples/ in it.
//
//	console   Each "$ " command must print what follows it, in which "..." is any text.
//	sh        The script must succeed.
//	go        The lines must be those of an Example with an Output, less its check(err).
//	json      The MCP configuration must start a server.
//
// Any other block fails, unless one of the first two comments comes just before it:
//
//	<!-- file: NAME -->        The block is saved as NAME, which a later command must use.
//	<!-- not run: WHY -->      The block cannot run in a test.
//	<!-- test: SCRIPT -->      A script that readers do not see, to set up or to check.
func TestManual(t *testing.T) {
	t.Parallel()
	pages, _ := filepath.Glob(filepath.Join(checkout, "docs", "*.md"))
	examples := goExamples(t)
	for _, path := range append(pages, filepath.Join(checkout, "README.md")) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			text := readFile(t, path)
			checkLinks(t, path, text)
			blocks, terminal := blocksOf(t, text), newTerminal(t)
			for i, b := range blocks {
				switch directive, argument, _ := strings.Cut(b.comment, ": "); {
				case directive == "not run" && argument != "":
				case directive == "file":
					terminal.save(argument, b.text)
					requireUse(t, argument, blocks[i+1:])
				case b.language == "console":
					terminal.transcript(b.text)
				case b.language == "sh":
					terminal.script(b.text)
				case b.language == "json":
					terminal.mcpServers(b.text)
				case b.language == "go":
					examples.require(t, b.text)
				default:
					t.Errorf("nothing runs this block; see the comment on TestManual:\n%s", b.text)
				}
			}
		})
	}
}

// A block is fenced text with the comment before it, or a hidden script.
type block struct{ comment, language, text string }

var (
	blockPattern = regexp.MustCompile("(?ms)^<!-- test:(.*?)-->|^(?:<!-- ([^\n]*) -->\n)?```(\\w*)\n(.*?)^```$")
	fence        = regexp.MustCompile("(?m)^[ \t>]*(```|~~~)")
)

func blocksOf(t *testing.T, page string) (blocks []block) {
	for _, match := range blockPattern.FindAllStringSubmatch(page, -1) {
		if match[1] != "" {
			blocks = append(blocks, block{language: "sh", text: match[1]})
		} else {
			blocks = append(blocks, block{match[2], match[3], match[4]})
		}
	}
	if fence.MatchString(blockPattern.ReplaceAllString(page, "")) {
		t.Error("a block is indented or oddly fenced, and would not be run")
	}
	return blocks
}

func requireUse(t *testing.T, file string, later []block) {
	for _, b := range later {
		if b.comment == "" && (b.language == "sh" || b.language == "console") && strings.Contains(b.text, file) {
			return
		}
	}
	t.Errorf("no command uses %s", file)
}

var (
	localLink = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)`)
	unspoken  = regexp.MustCompile(`[^\w -]`)
)

func checkLinks(t *testing.T, page, text string) {
	for _, link := range localLink.FindAllStringSubmatch(blockPattern.ReplaceAllString(text, ""), -1) {
		target := page
		if link[1] != "" {
			target = filepath.Join(filepath.Dir(page), link[1])
		}
		_, err := os.Stat(target)
		if err != nil || link[2] != "" && !hasAnchor(readFile(t, target), link[2]) {
			t.Errorf("the link %s leads nowhere", link[0][1:])
		}
	}
}

func hasAnchor(page, anchor string) bool {
	for _, title := range heading.FindAllStringSubmatch(page, -1) {
		if strings.ReplaceAll(unspoken.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}
