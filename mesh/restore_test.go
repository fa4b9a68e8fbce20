package mesh_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/premise/premise"
	"github.com/premise/premise/mesh"
)

func TestARestoredEngineReadsBackWhatItRetractedAtHome(t *testing.T) {
	t.Parallel()
	ctx, url, lost := t.Context(), startBroker(t).ClientURL(), open(t, t.TempDir())
	membership := must(mesh.Join(ctx, lost, mesh.Config{URL: url, Key: testKey}))
	must(lost.PolicySet(ctx, []byte("[lanes.diary]\nhome = true\n"), premise.PolicyOptions{}))
	token := must(lost.TokenCreate(ctx, premise.TokenOptions{Profile: "agent"}))
	for _, id := range []string{"forgotten", "changed"} {
		must(lost.Put(ctx, premise.Draft{ID: id, Lane: "diary", Content: "dear diary"}))
	}
	var bundle bytes.Buffer
	must(lost.Export(ctx, &bundle, premise.ExportOptions{}))
	must(lost.TokenRevoke(ctx, token.ID))
	must(lost.Update(ctx, "changed", premise.Revision{Content: new("second thoughts")}))
	must(lost.Forget(ctx, "forgotten", premise.ForgetOptions{Reason: "wrong"}))
	check(errors.Join(membership.Close(), lost.Close())) // leaving publishes the last commits

	dir := t.TempDir()
	must(premise.Restore(ctx, dir, &bundle, premise.RestoreOptions{}))
	restored := open(t, dir)
	join(t, restored, url)
	awaitState(t, restored, "forgotten", premise.Deleted)
	awaitState(t, restored, "changed", premise.Stale)
	if _, err := restored.Authenticate(token.Token); !errors.Is(err, premise.ErrDenied) {
		t.Errorf("the revoked token gives %v", err)
	}
	if waiting := must(restored.Stats(ctx)).Waiting; waiting != 0 {
		t.Errorf("%d versions wait for a text that no engine has", waiting)
	}
}
