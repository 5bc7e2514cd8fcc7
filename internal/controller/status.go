package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/render"
	"evamcp.dev/operator/runtime/layout"
)

const (
	maxMessage   = 8 << 10
	maxEventNote = 1 << 10
)

// finish turns all that a pass found into status, which it alone writes.
func (p *pass) finish(ctx context.Context, err error) (reconcile.Result, error) {
	if err = p.absorb(err); errors.Is(err, errBlocked) {
		err = nil
	}
	p.releaseSources(err == nil)
	p.state.replicas.keepOnly(p.pods)
	switch {
	case errors.Is(err, errNamespaceGoing):
		return reconcile.Result{}, nil
	case outdated(err):
		return reconcile.Result{RequeueAfter: fastestPoll}, nil
	case err != nil:
		p.note(progressing("%v; trying again", err))
	case p.awaitsFirstReport():
		// After a restart, saying that the pods are behind would be a write, and untrue. Their reports wake us.
		return reconcile.Result{RequeueAfter: reportTimeout}, nil
	}
	p.summarize()
	if err == nil && p.serving != nil {
		p.publishVerdicts()
	}
	if writeErr := p.writeStatus(ctx); err == nil && !outdated(writeErr) {
		err = client.IgnoreNotFound(writeErr)
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: p.retryAfter}, nil
}

// releaseSources stops following what the server no longer reads, which only a whole pass can tell.
func (p *pass) releaseSources(whole bool) {
	if whole {
		p.sources.release(p.state.key, p.state.reads, p.lookup.reads)
	} else {
		maps.Copy(p.lookup.reads, p.state.reads)
	}
	p.state.reads = p.lookup.reads
}

func (p *pass) awaitsFirstReport() bool {
	return p.published != nil && slices.ContainsFunc(p.pods, func(pod corev1.Pod) bool {
		return isReady(&pod) && pod.Status.PodIP != "" && !p.state.replicas.get(&pod).asked
	})
}

func (p *pass) summarize() {
	status := &p.status
	status.ObservedGeneration = p.server.Generation
	status.Selector = labels.Set(render.Selector(p.server, render.ComponentServer)).String()
	status.Replicas, status.ReadyReplicas = 0, 0
	for i := range p.pods {
		if p.pods[i].DeletionTimestamp == nil {
			status.Replicas++
		}
		if isReady(&p.pods[i]) {
			status.ReadyReplicas++
		}
	}
	if p.published == nil {
		return
	}
	served := p.published.snapshot
	status.SnapshotHash, status.Tenants = p.published.hash, int32(len(served.Tenants))
	status.URL = served.Server.Origin + served.Server.Path + layout.MCPPath
	if slices.ContainsFunc(p.problems, func(found *problem) bool { return found.reason == v1alpha1.ReasonPathConflict }) {
		status.URL = "" // it leads to another server
	}
	for _, finding := range p.findings.Server {
		if finding.Reason != v1alpha1.ReasonInvalidSpec {
			p.noteFor(stalled(finding.Reason, "%s: %s", finding.Field, finding.Message), p.server.CreationTimestamp.Time, arrivalPatience)
		}
	}
	if p.deployment != nil {
		p.checkRollout()
		p.checkSnapshots()
		p.checkBucket()
	}
	status.Upstreams = p.upstreamStatuses()
	status.Tools = int32(max(0, len(served.Program.Tools)-len(p.findings.Hidden)))
	for _, upstream := range status.Upstreams {
		status.Tools += upstream.Tools
	}
}

// verdict is the Ready condition. Its reason is that of the first problem that needs the user, if any does.
func (p *pass) verdict() (ready metav1.Condition, waiting bool) {
	shown := slices.DeleteFunc(slices.Clone(p.problems), func(found *problem) bool { return found.waiting })
	if waiting = len(shown) == 0; waiting {
		shown = p.problems
	}
	if len(shown) > 0 {
		messages := make([]string, len(shown))
		for i, found := range shown {
			messages[i] = found.message
		}
		return metav1.Condition{Status: metav1.ConditionFalse, Reason: shown[0].reason, Message: strings.Join(messages, ". Also: ")}, waiting
	}
	if render.Replicas(p.server) == 0 {
		return metav1.Condition{Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonScaledToZero, Message: "spec.replicas is 0, so nothing is served"}, false
	}
	notes := []string{"serving at " + p.status.URL}
	if p.server.Spec.Auth.Mode != v1alpha1.AuthNone {
		notes = append(notes, "the token is in Secret "+p.server.TokenSecret().Name)
	}
	for _, hidden := range p.findings.Hidden {
		notes = append(notes, fmt.Sprintf("the tool %s is not served: %s", hidden.Name, hidden.Reason))
	}
	return metav1.Condition{Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonServing, Message: strings.Join(notes, "; ")}, false
}

// setConditions sets Ready and, if that is false, either Reconciling or Stalled.
func setConditions(conditions *[]metav1.Condition, generation int64, ready metav1.Condition, waiting bool) {
	ready.Type, ready.ObservedGeneration, ready.Message = v1alpha1.ConditionReady, generation, shorten(ready.Message, maxMessage)
	meta.SetStatusCondition(conditions, ready)
	for kind, applies := range map[string]bool{v1alpha1.ConditionReconciling: waiting, v1alpha1.ConditionStalled: !waiting} {
		if applies && ready.Status == metav1.ConditionFalse {
			abnormal := ready
			abnormal.Type, abnormal.Status = kind, metav1.ConditionTrue
			meta.SetStatusCondition(conditions, abnormal)
		} else {
			meta.RemoveStatusCondition(conditions, kind)
		}
	}
}

func (p *pass) writeStatus(ctx context.Context) error {
	ready, waiting := p.verdict()
	setConditions(&p.status.Conditions, p.server.Generation, ready, waiting)
	p.recordStatus(ready)
	if equality.Semantic.DeepEqual(p.status, p.server.Status) {
		return nil
	}
	updated := p.server.DeepCopy()
	updated.Status = p.status
	if err := p.client.Status().Update(ctx, updated); err != nil {
		return err
	}
	// Each tenant's change passes through Progressing, which is no news.
	if news := fmt.Sprint(p.server.Generation, ready.Reason, ready.Message); !waiting && news != p.state.announced {
		p.state.announced = news
		p.event(ctx, eventType(ready), ready.Reason, ready.Message)
	}
	return nil
}

func eventType(ready metav1.Condition) string {
	if ready.Status == metav1.ConditionTrue {
		return corev1.EventTypeNormal
	}
	return corev1.EventTypeWarning
}

func (p *pass) event(ctx context.Context, kind, reason, message string) {
	log.FromContext(ctx).Info(message, "reason", reason)
	p.recorder.Eventf(p.server, nil, kind, reason, "Reconcile", "%s", shorten(message, maxEventNote))
}
