package upstream

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/source"
	"evamcp.dev/operator/runtime/tenant"
)

// Report says how each upstream is doing, in the order of the spec.
func (r *Relay) Report() []snapshot.UpstreamReport {
	current := r.current.Load()
	var reports []snapshot.UpstreamReport
	servedBy := map[string]string{}
	for _, u := range current.upstreams {
		report, found := u.report()
		if found != nil {
			set := u.serve(found)
			report.Hidden = slices.Clone(set.hidden)
			for _, tool := range set.tools {
				winner := servedBy[tool.Name]
				if own, _ := current.own.Tool(r.life, new(source.Caller), tool.Name); own != nil {
					winner = "a declared or built-in tool"
				}
				if winner == "" {
					servedBy[tool.Name], report.Tools = fmt.Sprintf("a tool of upstream %q", u.name), report.Tools+1
				} else {
					report.Hidden = append(report.Hidden, snapshot.HiddenTool{Name: tool.Name, Reason: winner + " has the same name (rule S15); set a toolPrefix to serve both"})
				}
			}
		}
		reports = append(reports, report)
	}
	return reports
}

func (u *upstream) report() (snapshot.UpstreamReport, *list) {
	u.mu.Lock()
	defer u.mu.Unlock()
	report := snapshot.UpstreamReport{Name: u.name, State: snapshot.UpstreamReady, TenantProblems: map[string]string{}}
	var problem string
	directory := u.relay.Tenants.Current()
	for _, uid := range slices.Sorted(maps.Keys(u.accounts)) {
		a := u.accounts[uid]
		if trouble := a.trouble(); trouble != "" {
			if a.tenant.ID != "" {
				report.TenantProblems[a.tenant.ID] = trouble
				trouble = fmt.Sprintf("for tenant %q, %s", a.tenant.ID, trouble)
			}
			if problem == "" || a.tenant.ID == directory.DefaultID() {
				problem = trouble
			}
		}
	}
	switch {
	case u.probe.listing.list != nil:
	case len(directory.All()) == 0:
		report.State, report.Message = snapshot.UpstreamPending, "there is no active tenant to connect as; apply a McpTenant"
	case u.probe.failed && problem != "":
		report.State, report.Message = snapshot.UpstreamFailed, problem
	default:
		report.State, report.Message = snapshot.UpstreamPending, cmp.Or(problem, "waiting for its handshake and its tools")
	}
	return report, u.probe.listing.list
}

// trouble says, masked, why the upstream does not work for the account's tenant. One crash is no trouble.
func (a *account) trouble() string {
	tools := &a.lists[toolList]
	switch {
	case a.problem != nil && (a.failures > 1 || tools.err != nil):
		return a.tenant.Mask(a.problem.Error())
	case tools.err != nil && tools.list == nil && !errors.As(tools.err, new(*tenant.RefusedError)):
		return a.tenant.Mask(tools.err.Error())
	}
	return ""
}
