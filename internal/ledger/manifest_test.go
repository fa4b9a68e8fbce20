package ledger

import (
	"errors"
	"io/fs"
	"os"
	"testing"

	"github.com/go-json-experiment/json"
)

func TestDigestMatchesTheVectors(t *testing.T) {
	data, err := os.ReadFile("../../../shared/data/manifest-vectors.json")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the vectors are not here")
	}
	var vectors []struct {
		Name    string `json:"name"`
		Effects []struct {
			ID     string `json:"op_id"`
			State  State  `json:"state"`
			Target string `json:"target"`
			Key    string `json:"key"`
		} `json:"effects"`
		Reconcile bool   `json:"requires_reconciliation"`
		Digest    string `json:"manifest_digest"`
	}
	if err := errors.Join(err, json.Unmarshal(data, &vectors)); err != nil || len(vectors) == 0 {
		t.Fatal(len(vectors), err)
	}
	for _, vector := range vectors {
		var mutations []Mutation
		for _, e := range vector.Effects {
			mutations = append(mutations, Mutation{e.ID, e.State, e.Target, !Blank(e.Key)})
		}
		if digest, reconcile := Digest(mutations); digest != vector.Digest || reconcile != vector.Reconcile {
			t.Errorf("%s: got %s and %t", vector.Name, digest, reconcile)
		}
	}
}

func TestDigestHashesPrintableASCII(t *testing.T) {
	const want = `{"mutations":[{"id":"op","state":"INDETERMINATE_PARTIAL","target":"<&>/\"\\\b\f\u0000\u007f\u00e9\ud83d\ude00"}],"requires_reconciliation":true}`
	digest, reconcile := Digest([]Mutation{{"gone", RolledBack, "t", false}, {"op", InFlight, "<&>/\"\\\b\f\x00\x7fé😀", true}})
	if digest != Hash([]byte(want)) || !reconcile {
		t.Errorf("got %s and %t", digest, reconcile)
	}
}
