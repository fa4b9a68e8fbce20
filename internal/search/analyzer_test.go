package search

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func indexOf(texts ...string) *Index {
	x := New()
	for i, text := range texts {
		x.Add([]Doc{{Num: uint32(i), Text: []string{text}}})
	}
	return x
}

func nums(hits []Hit) (nums []uint32) {
	for _, hit := range hits {
		nums = append(nums, hit.Num)
	}
	return nums
}

func TestMatching(t *testing.T) {
	for _, c := range []struct {
		text          string
		finds, misses []string
	}{
		{"Café", []string{"cafe", "CAFÉ", "cafe\u0301", "cafés"}, []string{"caf", "", " "}},
		{"Straße in Łódź, İstanbul, Søren", []string{"STRASSE", "lodz", "istanbul", "soren"}, nil},
		{"ΟΔΌΣ Москва שָׁלוֹם", []string{"οδος", "МОСКВА", "שלום"}, nil},
		{"deploying the user’s policies.", []string{"deployed", "user", "user's", "policy"}, []string{"it's"}},
		{"配送先住所を変更", []string{"住所", "住", "更", "先住所", "を"}, []string{"場所", "所住"}},
		{"新しいiPhoneのｻｰﾊﾞｰ。ＡＰＩ", []string{"iphone", "サーバー", "api"}, []string{"ハー"}},
		{"서울에서 ภาษาไทย", []string{"서울", "ไทย"}, []string{"소"}},
		{"किताब", []string{"किताब"}, []string{"कताब"}},
		{"see https://api.example.com/v1?x=1", []string{"api.example.com", "example", "v1"}, nil},
		{"(@acme/ledger)", []string{"@acme/ledger", "acme", "ledger"}, nil},
		{"set user_id=7", []string{"user_id", "user", "id", "7"}, nil},
		{`do NOT use " or ->`, []string{"NOT", `"`, "->", `"use`, "OR", "use*"}, []string{"*", "cat -> dog"}},
		{"ship🚀it ❤️", []string{"🚀", "❤", "ship", "cat 🚀"}, []string{"🔥"}},
		{"\ufeffone\u00a0two\r\nco\u00adoperate\u200bfour\xfffive\x00six", []string{"one", "two", "cooperate", "four", "five", "six"}, nil},
		{strings.Repeat("ab", 500), []string{strings.Repeat("ab", 500)}, []string{"ab"}},
	} {
		x := indexOf(c.text)
		for _, query := range slices.Concat(c.finds, c.misses) {
			found := len(x.Search(Query{Text: query, Limit: 1}).Hits) == 1
			if found != slices.Contains(c.finds, query) {
				t.Errorf("searching %q for %q: found = %v", c.text, query, found)
			}
		}
	}
}

func TestExactNameRanksFirst(t *testing.T) {
	for query, texts := range map[string][]string{
		"C++":             {"we use C", "we use C#", "we use C++."},
		"C#":              {"we use C", "we use C++", "we use (C#)"},
		"a-b":             {"b a", "a b", "a-b"},
		"user_id":         {"user id", "id_user", "f(user_id,x)"},
		"@acme/ledger":    {"acme ledger", "@other/ledger", "install `@acme/ledger`"},
		"api.example.com": {"example.com api", "www.example.com", "https://api.example.com/v1"},
		"東京都":             {"京都", "東京", "東京都に住む"},
	} {
		if got := nums(indexOf(texts...).Search(Query{Text: query, Limit: 1}).Hits); !slices.Equal(got, []uint32{2}) {
			t.Errorf("%q: the best of %q is %v, want the last", query, texts, got)
		}
	}
}

func TestHugeQueryKeepsItsRarestTerms(t *testing.T) {
	var common strings.Builder
	for i := range 3 * maxQueryTerms {
		fmt.Fprintf(&common, "w%d ", i)
	}
	x := indexOf(common.String(), common.String(), "zebra", "unread")
	query := common.String() + "zebra" + strings.Repeat(" x", MaxQueryBytes) + " unread"
	if got := nums(x.Search(Query{Text: query, Limit: 10}).Hits); !slices.Equal(got, []uint32{0, 1, 2}) {
		t.Errorf("hits = %v", got)
	}
}

// FuzzTokenizerAgreesWithAnalyzer checks the cache and its word-at-a-time scan against the plain path.
func FuzzTokenizerAgreesWithAnalyzer(f *testing.F) {
	f.Add("a  b\x00c\t!\x7f é\xa0 \x80! 1234567 12345678 123456789 a-b a-b-c-d \u200b")
	f.Add("123456789012345 1234567890123456 12345678901234567 1234567890123456x")
	f.Fuzz(func(t *testing.T, text string) {
		var plain analyzer
		plain.addText(text)
		cached := tokenizer{vocabulary: newVocabulary()}
		cached.reset(1)
		for range 2 {
			words := cached.tokenize(0, []string{text})
			var terms []string
			for _, id := range cached.ids {
				terms = append(terms, string(cached.vocabulary.spelling(&cached.vocabulary.terms[id])))
			}
			if words != plain.words || !slices.Equal(terms, plain.terms) {
				t.Fatalf("%q: got %q (%d words), want %q (%d)", text, terms, words, plain.terms, plain.words)
			}
		}
	})
}

func FuzzTextFindsItself(f *testing.F) {
	for _, seed := range []string{"C++ a-b", "'s", "...", "住所を変更。", "\xff\u0301", "yyy's ø 🚀", "_"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > MaxQueryBytes {
			t.Skip()
		}
		var a analyzer
		a.addText(text)
		if hits := indexOf(text).Search(Query{Text: text, Limit: 1}).Hits; len(hits) != min(1, len(a.terms)) {
			t.Errorf("%q has terms %q and hits %v", text, a.terms, hits)
		}
	})
}
