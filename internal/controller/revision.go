package controller

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/compile"
	"evamcp.dev/operator/internal/render"
	"evamcp.dev/operator/runtime/snapshot"
)

// revision is a spec and its program.
type revision struct {
	server  *v1alpha1.McpServer
	program *snapshot.Program
	// current is true for the spec as it now is.
	current bool
	// unchecked is true if no good spec is known, so that no pod or route may be made from this one.
	unchecked bool
	// stored is the encoded spec, once it is the last good one.
	stored []byte
}

// compiled is the verdict of compile.Program on one generation.
type compiled struct {
	generation int64
	program    *snapshot.Program
	errors     field.ErrorList
}

// chooseSpecs lists the spec if it is valid, and then what stays in service if it is not, or is too large.
func (p *pass) chooseSpecs(ctx context.Context) error {
	verdict := &p.state.compiled
	if verdict.generation != p.server.Generation {
		verdict.generation = p.server.Generation
		verdict.program, verdict.errors = compile.Program(p.server)
	}
	server := *p.server
	if ref := server.Spec.Auth.TokenSecretRef; ref != nil {
		// Spelling out the name of the generated Secret changes nothing.
		if server.Spec.Auth.TokenSecretRef = nil; server.TokenSecret() != p.server.TokenSecret() || !p.lookup.generated(ref.Name) {
			server.Spec.Auth.TokenSecretRef = ref
		}
	}
	fallback, err := p.fallback(ctx, &server)
	if err != nil {
		return err
	}
	invalid := slices.Concat(verdict.errors, render.Validate(p.server, p.lookup.generated))
	if len(invalid) == 0 {
		p.candidates = []*revision{{server: &server, program: verdict.program, current: true}, fallback}
		return nil
	}
	p.candidates = []*revision{fallback}
	messages := make([]string, len(invalid))
	for i, mistake := range invalid {
		messages[i] = mistake.Field + ": " + mistake.Detail
	}
	meanwhile := "the last good tools stay in service"
	if fallback.unchecked {
		meanwhile = "no pod is started or changed"
	}
	p.note(stalled(v1alpha1.ReasonInvalidSpec, "correct the spec; until then, %s: %s", meanwhile, strings.Join(messages, "; ")))
	return nil
}

// fallback is the last good spec, with today's answer to who may call and where.
func (p *pass) fallback(ctx context.Context, server *v1alpha1.McpServer) (*revision, error) {
	if err := p.loadLastGood(ctx); err != nil {
		return nil, err
	}
	good := p.state.lastGood
	if good == nil {
		return &revision{server: server, program: p.previousProgram(), unchecked: true}, nil
	}
	mixed, now := *server, &server.Spec
	mixed.Spec = good.server.Spec
	spec := &mixed.Spec
	spec.Auth, spec.AllowedOrigins, spec.NetworkPolicy, spec.Limits = now.Auth, now.AllowedOrigins, now.NetworkPolicy, now.Limits
	spec.Ingress, spec.HTTPRoute, spec.PublicBaseURL, spec.Replicas = now.Ingress, now.HTTPRoute, now.PublicBaseURL, now.Replicas
	// The old tools may still need a value that the new spec has renamed, and were checked with or without tenants.
	spec.Values = slices.Concat(now.Values, spec.Values)
	if _, err := tenantSelector(now); err == nil && now.Tenants != nil && spec.Tenants != nil {
		spec.Tenants = now.Tenants
	}
	return &revision{server: &mixed, program: good.program}, nil
}

func (p *pass) previousProgram() *snapshot.Program {
	if p.previous == nil {
		return &snapshot.Program{}
	}
	return &p.previous.snapshot.Program
}

func tenantSelector(spec *v1alpha1.McpServerSpec) (labels.Selector, error) {
	switch {
	case spec.Tenants == nil:
		return labels.Nothing(), nil
	case spec.Tenants.Selector == nil:
		return labels.Everything(), nil
	}
	return metav1.LabelSelectorAsSelector(spec.Tenants.Selector)
}

func (p *pass) loadLastGood(ctx context.Context) error {
	if p.state.lastGood != nil {
		return nil
	}
	secret, err := p.readSecret(ctx, render.LastGoodName(p.server))
	if _, foreign := errors.AsType[*problem](err); foreign || secret == nil && err == nil {
		return nil // saveLastGood reports a Secret that is someone else's
	} else if err != nil {
		return err
	}
	stored := secret.Data[render.LastGoodKey]
	spec, err := decodeSpec(stored)
	if err != nil || !metav1.IsControlledBy(secret, p.server) {
		log.FromContext(ctx).Info("the stored spec is damaged, or is that of an earlier server of this name", "secret", secret.Name)
		return nil
	}
	good := &revision{server: &v1alpha1.McpServer{ObjectMeta: p.server.ObjectMeta, Spec: spec}, stored: stored}
	if equality.Semantic.DeepEqual(spec, p.server.Spec) {
		good.program = p.state.compiled.program
	} else {
		good.program, _ = compile.Program(good.server)
	}
	// A later release may refuse what an earlier one accepted.
	good.program = cmp.Or(good.program, p.previousProgram())
	p.state.lastGood = good
	return nil
}

func (p *pass) saveLastGood(ctx context.Context) error {
	good := p.state.lastGood
	if p.serving.current && (good == nil || good.program != p.serving.program) {
		stored, err := encodeSpec(&p.server.Spec)
		if err != nil {
			return err
		}
		good = &revision{server: p.server, program: p.serving.program, stored: stored}
		p.state.lastGood = good
	}
	if good == nil {
		return nil
	}
	current, err := p.readSecret(ctx, render.LastGoodName(p.server))
	if err == nil {
		err = p.writeSecret(ctx, current, render.LastGoodSecret(p.server, good.stored))
	}
	return p.absorb(err)
}

const specFormat = 1

type storedSpec struct {
	Version int                     `json:"version"`
	Spec    *v1alpha1.McpServerSpec `json:"spec"`
}

func encodeSpec(spec *v1alpha1.McpServerSpec) ([]byte, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	encoder := json.NewEncoder(zipper)
	encoder.SetEscapeHTML(false)
	err := errors.Join(encoder.Encode(storedSpec{specFormat, spec}), zipper.Close())
	return packed.Bytes(), err
}

func decodeSpec(packed []byte) (spec v1alpha1.McpServerSpec, err error) {
	unzipper, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return spec, err
	}
	const largestObject = 4 * corev1.MaxSecretSize
	plain, err := io.ReadAll(io.LimitReader(unzipper, largestObject))
	stored := storedSpec{Spec: &spec}
	if err := errors.Join(err, json.Unmarshal(plain, &stored)); err != nil {
		return spec, err
	}
	if stored.Version != specFormat {
		return spec, fmt.Errorf("the stored spec has format version %d, and this release reads %d", stored.Version, specFormat)
	}
	return spec, nil
}
