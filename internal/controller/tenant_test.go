package controller_test

import (
	"testing"

	"evamcp.dev/operator/api/v1alpha1"
)

func TestATenantListsTheServersThatSelectIt(t *testing.T) {
	w := withoutPods(t)
	w.tenant("main", "id: Main.1, displayName: Основной")
	if status := w.awaitTenant("main", v1alpha1.ReasonUnused).Status; status.ID != "Main.1" || status.DisplayName != "Основной" {
		t.Errorf("status: %+v", status)
	}
	usedBy := func(names string) {
		t.Helper()
		w.until("the servers are "+names, func() bool { return get(w, "main", &v1alpha1.McpTenant{}).Status.ServerNames == names })
	}
	w.namedServer("plain")
	w.namedServer("erp", "tenants: {default: Main.1, selector: {matchLabels: {system: erp}}}")
	w.namedServer("all", "tenants: {default: Main.1}")
	usedBy("all")
	w.patch("main", &v1alpha1.McpTenant{}, `{"metadata": {"labels": {"system": "erp"}}}`)
	usedBy("all,erp")
	w.remove("all", &v1alpha1.McpServer{})
	usedBy("erp")
	w.patch("main", &v1alpha1.McpTenant{}, `{"metadata": {"labels": null}}`)
	w.awaitTenant("main", v1alpha1.ReasonUnused)
	w.until("the server has let go of it", func() bool { return get(w, "erp", &v1alpha1.McpServer{}).Status.Tenants == 0 })
}

func TestOneTenantsTroubleShowsOnThatTenantAlone(t *testing.T) {
	w := serving(t, twoTenants, valueTool)
	w.tenant("main", "values: [{name: v, value: original}]")
	w.tenant("twin", "id: main, values: [{name: v, value: twin}]")
	w.tenant("paused", "suspended: true")
	w.awaitTenant("twin", v1alpha1.ReasonDuplicateID, `McpTenant "main"`)
	w.awaitTenant("demo", v1alpha1.ReasonValuesMissing, "McpServer s", `"v"`)
	w.awaitTenant("paused", v1alpha1.ReasonSuspended)
	w.awaitTenant("main", v1alpha1.ReasonActive)
	w.await(v1alpha1.ReasonServing)
	w.as("main").gets(said("original"))

	w.remove("main", &v1alpha1.McpTenant{})
	w.awaitTenant("twin", v1alpha1.ReasonActive)
}
