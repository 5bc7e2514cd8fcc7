//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/test/e2e/harness"
)

const chartFiles = "charts/evamcp-operator/files/"

var metricName = regexp.MustCompile(`\b(evamcp|process|controller_runtime)_\w+`)

// scrapeConfig gives each pod the labels that the chart's ServiceMonitors would.
func scrapeConfig(t *testing.T, server *harness.Server) string {
	var config strings.Builder
	fmt.Fprintf(&config, "global: {scrape_interval: 2s}\nrule_files: [%q]\nscrape_configs:\n", harness.Path(chartFiles+"alerts.yaml"))
	fmt.Fprintln(&config, "- job_name: evamcp-operator\n  static_configs:")
	for _, pod := range harness.Pods(t, harness.OperatorNamespace, harness.OperatorName) {
		fmt.Fprintf(&config, "  - {targets: [%q], labels: {pod: %s}}\n", harness.PortForward(t, pod, 8080), pod.Name)
	}
	fmt.Fprintln(&config, "- job_name: evamcp-runtime\n  static_configs:")
	for _, pod := range server.Pods() {
		fmt.Fprintf(&config, "  - {targets: [%q], labels: {pod: %s, namespace: %s, server: %s}}\n",
			harness.PortForward(t, pod, layout.AdminPort), pod.Name, pod.Namespace, server.Name)
	}
	return config.String()
}

// startPrometheus returns a check that a query gives at least one series.
func startPrometheus(t *testing.T, config string) (answers func(query string) error) {
	directory := t.TempDir()
	harness.Must(t, os.WriteFile(filepath.Join(directory, "prometheus.yml"), []byte(config), 0o600))
	free, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	harness.Must(t, err)
	harness.Must(t, free.Close())
	command := exec.CommandContext(t.Context(), "prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data",
		"--web.listen-address="+free.Addr().String(), "--log.level=error")
	command.Dir, command.Stderr = directory, t.Output()
	harness.Must(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })

	return func(query string) error {
		response, err := http.PostForm("http://"+free.Addr().String()+"/api/v1/query", url.Values{"query": {query}})
		if err != nil {
			return err
		}
		defer response.Body.Close()
		var answer struct {
			Error string
			Data  struct{ Result []json.RawMessage }
		}
		if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || len(answer.Data.Result) == 0 {
			return errors.Join(fmt.Errorf("%s gives no series %s", query, answer.Error), err)
		}
		return nil
	}
}

func TestPrometheusAnswersEveryQueryOfTheDashboard(t *testing.T) {
	t.Parallel()
	n, server := deployERP(t, "replicas: 2", "replicas: 1")
	answers := startPrometheus(t, scrapeConfig(t, server))

	session := server.Connect(asMain)
	_, err := harness.Fetch(t.Context(), exportReport(session, 10).URL)
	harness.Must(t, err)
	if _, err := session.TryText("export_report", harness.Args{"period": "not a number"}); err == nil {
		t.Fatal("the backend did not fail")
	}
	harness.Must(t, server.Answers(harness.Chat{Token: "wrong"}, http.StatusUnauthorized)())

	dashboard, alerts := harness.Manifests(t, chartFiles+"dashboard.json"), harness.Manifests(t, chartFiles+"alerts.yaml")
	queries := append(metricName.FindAllString(dashboard+alerts, -1), "count(up == 1) == 3")
	var parsed struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	harness.Must(t, json.Unmarshal([]byte(dashboard), &parsed))
	variables := strings.NewReplacer("$namespace", n.Name, "$server", server.Name, "$__rate_interval", "1m")
	for _, panel := range parsed.Panels {
		queries = append(queries, variables.Replace(panel.Targets[0].Expr))
	}
	harness.Eventually(t, "the queries", func() (err error) {
		for _, query := range queries {
			err = errors.Join(err, answers(query))
		}
		return err
	})
}
