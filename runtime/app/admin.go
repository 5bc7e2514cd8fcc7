package app

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/snapshot"
)

func (a *App) adminHandler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+layout.HealthPath, func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET "+layout.ReadyPath, func(w http.ResponseWriter, _ *http.Request) {
		if a.current.Load() == nil || a.gateway.Draining().Err() != nil {
			http.Error(w, "no snapshot is in service, or the runtime is stopping", http.StatusServiceUnavailable)
		}
	})
	mux.Handle("GET "+layout.MetricsPath, promhttp.HandlerFor(a.recorder.Metrics, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET "+layout.StatusPath, a.serveReport)
	return mux
}

func (a *App) serveReport(w http.ResponseWriter, r *http.Request) {
	report := a.Report()
	if report.Hash != "" { // before the first snapshot there are no keys, and nothing to keep back
		if _, err := a.ring.Open(snapshot.ReportPurpose, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")); err != nil {
			report = snapshot.Report{Hash: report.Hash, Problem: report.Problem}
		}
	}
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(report); err != nil {
		a.log.Debug("the report was not read", "error", err)
	}
}

// Report says what is in service, and how the upstreams and the file store are doing.
func (a *App) Report() (report snapshot.Report) {
	if problem := a.problem.Load(); problem != nil {
		report.Problem = *problem
	}
	if current := a.current.Load(); current != nil {
		report.Hash, report.Upstreams, report.Files = current.hash, a.Upstreams(), a.filesReport(current)
	}
	return report
}
