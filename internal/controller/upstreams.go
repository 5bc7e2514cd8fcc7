package controller

import (
	"maps"
	"slices"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/render"
	"evamcp.dev/operator/runtime/snapshot"
)

// An upstream chooses these texts, and a status that outgrew the API server's limit could not be written.
const (
	maxUpstreamMessage = 4 << 10
	maxHiddenTools     = 50
	maxHiddenText      = 300
)

// upstreamReports returns what each ready pod last said of an upstream.
func (p *pass) upstreamReports(name string) []snapshot.UpstreamReport {
	var reports []snapshot.UpstreamReport
	for i := range p.pods {
		for _, report := range p.state.replicas.get(&p.pods[i]).report.Upstreams {
			if report.Name == name && isReady(&p.pods[i]) {
				reports = append(reports, report)
			}
		}
	}
	return reports
}

var upstreamSeverity = map[snapshot.UpstreamState]int{snapshot.UpstreamPending: 1, snapshot.UpstreamFailed: 2}

// upstreamStatuses gives each upstream as the pod that is worst off sees it.
func (p *pass) upstreamStatuses() []v1alpha1.UpstreamStatus {
	// Until the pods have caught up, a failure may be that of the spec before.
	settled := !slices.ContainsFunc(p.problems, func(found *problem) bool { return found.reason == v1alpha1.ReasonProgressing })
	var statuses []v1alpha1.UpstreamStatus
	for _, upstream := range p.published.snapshot.Program.Upstreams {
		worst := snapshot.UpstreamReport{Name: upstream.Name, State: snapshot.UpstreamPending}
		if reports := p.upstreamReports(upstream.Name); len(reports) > 0 {
			worst = slices.MaxFunc(reports, func(a, b snapshot.UpstreamReport) int { return upstreamSeverity[a.State] - upstreamSeverity[b.State] })
		}
		status := upstreamStatus(worst)
		statuses = append(statuses, status)
		switch {
		case !settled || render.Replicas(p.server) == 0:
		case worst.State == snapshot.UpstreamFailed:
			p.note(stalled(v1alpha1.ReasonUpstreamFailed, "upstream %s has not answered a handshake for any tenant: %s", status.Name, status.Message))
		case worst.State != snapshot.UpstreamReady:
			p.note(progressing("waiting for upstream %s to answer a handshake", status.Name))
		}
	}
	return statuses
}

func upstreamStatus(report snapshot.UpstreamReport) v1alpha1.UpstreamStatus {
	status := v1alpha1.UpstreamStatus{
		Name: report.Name, State: string(report.State), Tools: int32(report.Tools), Message: shorten(report.Message, maxUpstreamMessage),
	}
	for _, hidden := range report.Hidden[:min(len(report.Hidden), maxHiddenTools)] {
		status.HiddenTools = append(status.HiddenTools, v1alpha1.HiddenTool{Name: shorten(hidden.Name, maxHiddenText), Reason: shorten(hidden.Reason, maxHiddenText)})
	}
	return status
}

// upstreamProblems says, by tenant id, which upstreams do not work for that tenant.
func (p *pass) upstreamProblems() map[string][]string {
	problems := map[string][]string{}
	for _, upstream := range p.serving.program.Upstreams {
		first := map[string]string{}
		for _, report := range slices.Backward(p.upstreamReports(upstream.Name)) {
			maps.Copy(first, report.TenantProblems)
		}
		for id, message := range first {
			problems[id] = append(problems[id], "upstream "+upstream.Name+": "+shorten(message, maxUpstreamMessage))
		}
	}
	return problems
}
