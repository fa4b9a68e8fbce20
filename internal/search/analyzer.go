package search

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/clipperhouse/uax29/v2/words"
)

// maxTermBytes bounds a term. Longer ones match by this much of their start.
const maxTermBytes = 128

// analyzer finds the terms of a text. A name with punctuation in it gives a term at each level,
// so that any part finds it and the exact name ranks first:
//
//	(@acme/user_ids)  →  @acme/user_ids  acme  user_ids  user  id
type analyzer struct {
	forQuery bool

	terms []string
	words uint32 // how many of the terms count toward a document's length

	stemmer snowballstem.Env
}

func (a *analyzer) reset() { a.terms, a.words = a.terms[:0], 0 }

// queryTerms returns the distinct terms of a query, which last until the analyzer's next use.
func (a *analyzer) queryTerms(text string) []string {
	a.forQuery = true
	a.reset()
	a.addText(text)
	if a.words > 0 {
		// Beside real words, a stray dash or bracket is not what the user is looking for.
		a.terms = slices.DeleteFunc(a.terms, func(term string) bool { return !strings.ContainsFunc(term, isMeaningful) })
	}
	slices.Sort(a.terms)
	return slices.Compact(a.terms)
}

func (a *analyzer) addText(text string) {
	for chunk, rest := nextChunk(text); chunk != ""; chunk, rest = nextChunk(rest) {
		a.addChunk(chunk)
	}
}

func (a *analyzer) addChunk(chunk string) {
	for field := range strings.FieldsSeq(fold(chunk)) {
		for field != "" {
			var spaced, unspaced string
			spaced, field = cutAt(field, isUnspaced)
			unspaced, field = cutAt(field, func(r rune) bool { return !isUnspaced(r) })
			a.addName(spaced)
			a.addGrams(unspaced)
		}
	}
}

// addName adds text that has no spaces: a word, a name with punctuation, or punctuation alone.
func (a *analyzer) addName(text string) {
	name := strings.TrimLeftFunc(text, isWrapping)
	name = strings.TrimRightFunc(name, func(r rune) bool { return r == '.' || isWrapping(r) })
	name = strings.TrimSuffix(name, "'s")
	switch {
	case name == "":
		a.add(text)
	case !strings.ContainsFunc(name, isSeparator):
		a.addWord(name)
	default:
		a.add(name)
		for segments := words.FromString(name); segments.Next(); {
			a.addSegment(segments.Value(), len(segments.Value()) == len(name))
		}
	}
}

// addSegment adds one Unicode word of a name. Those keep api.example.com, user_id and 3.14 whole.
func (a *analyzer) addSegment(segment string, alreadyAdded bool) {
	if !strings.ContainsFunc(segment, isMeaningful) {
		return
	}
	if !alreadyAdded && strings.ContainsFunc(segment, isSeparator) {
		a.add(segment)
	}
	before := a.words
	for word := range strings.FieldsFuncSeq(segment, isSeparator) {
		a.addWord(word)
	}
	a.words = max(a.words, before+1) // an emoji is a word too
}

func (a *analyzer) addWord(word string) {
	if len(word) <= maxTermBytes && !strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) {
		a.stemmer.SetCurrent(word)
		english.Stem(&a.stemmer)
		word = a.stemmer.Current()
	}
	a.add(word)
	a.words++
}

// addGrams adds each character and adjacent pair of a run that does not show where its words end.
// A query uses only its pairs, if it has any: 住所 should not find 場所.
func (a *analyzer) addGrams(run string) {
	previous := 0
	for start, r := range run {
		end := start + utf8.RuneLen(r)
		if !a.forQuery || end-start == len(run) {
			a.add(run[start:end])
		}
		if start > 0 {
			a.add(run[previous:end])
		}
		previous = start
		a.words++
	}
}

func (a *analyzer) add(term string) {
	if term != "" {
		a.terms = append(a.terms, term[:min(len(term), maxTermBytes)])
	}
}

// nextChunk cuts text at ASCII spaces and control codes. The chunk is empty at the end of the text.
func nextChunk(text string) (chunk, rest string) {
	start := 0
	for start < len(text) && text[start] <= ' ' {
		start++
	}
	end := start
	for end < len(text) && text[end] > ' ' {
		end++
	}
	return text[start:end], text[end:]
}

// cutAt splits text before the first rune that satisfies stop.
func cutAt(text string, stop func(rune) bool) (before, rest string) {
	if i := strings.IndexFunc(text, stop); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

func isSeparator(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsNumber(r) && (r < utf8.RuneSelf || !unicode.IsMark(r))
}

// isMeaningful reports whether r is part of a word, or a pictograph that stands for one.
func isMeaningful(r rune) bool {
	return !isSeparator(r) || r >= utf8.RuneSelf && unicode.Is(unicode.So, r)
}

// isWrapping reports whether r, at the edge of a name, belongs to the sentence around it.
func isWrapping(r rune) bool {
	if r < utf8.RuneSelf {
		return strings.IndexByte("\"'`*,;:!?()[]{}<>", byte(r)) >= 0
	}
	return unicode.IsPunct(r)
}

// isUnspaced reports whether r is from a script in which spaces do not separate all words.
func isUnspaced(r rune) bool {
	const firstThai, longVowelMark = 0x0e00, 'ー'
	return r >= firstThai && !isSeparator(r) && (r == longVowelMark || unicode.In(r,
		unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}
