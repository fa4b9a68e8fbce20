package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// accents are the marks that writers freely leave out. Others, such as kana voicing marks and
// Indic vowel signs, make a different word.
var accents = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x0300, Hi: 0x036f, Stride: 1}, // Latin, Greek, Cyrillic
	{Lo: 0x0591, Hi: 0x05bd, Stride: 1}, // Hebrew
	{Lo: 0x05c1, Hi: 0x05c2, Stride: 1},
	{Lo: 0x064b, Hi: 0x0655, Stride: 1}, // Arabic
}}

// plainSpellings covers what Unicode does not decompose.
var plainSpellings = strings.NewReplacer(
	"ø", "o", "ł", "l", "đ", "d", "ħ", "h", "ı", "i", "æ", "ae", "œ", "oe",
	"’", "'", "‐", "-", "\u200b", " ",
)

var caseFolder = cases.Fold() // stateless, so safe to share

// fold removes differences of case, accent and width, and invisible characters.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	text = norm.NFKD.String(strings.ToValidUTF8(text, " "))
	text = plainSpellings.Replace(caseFolder.String(text))
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && unicode.In(r, accents, unicode.Cf, unicode.Variation_Selector) {
			return -1
		}
		return r
	}, text))
}
