package manifest

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/internal/spelling"
)

// The kinds that are read. Objects of other kinds are passed over.
const (
	KindServer    = "McpServer"
	KindTenant    = "McpTenant"
	KindSecret    = "Secret"
	KindConfigMap = "ConfigMap"
	kindJob       = "McpJob"
)

// Key names a resource. Its Namespace is as written, and so may be empty.
type Key struct{ Kind, Namespace, Name string }

// Resource is one object of a file, with its defaults.
type Resource struct {
	Key
	Origin
	// Object is a McpServer, McpTenant, Secret or ConfigMap. It is nil if a field has the wrong type.
	Object metav1.Object
	// Refusals are the API server's reasons not to store it.
	Refusals Problems
	// Suspends is true of a McpTenant that says it is suspended, whatever else is wrong in it.
	Suspends bool
}

// Contents is what one file holds.
type Contents struct {
	Resources []*Resource
	// Problems are the file's own; those of a resource are its Refusals.
	Problems Problems
}

// Whole reports whether every document of the file could be read.
func (c Contents) Whole() bool { return c.Problems.Count(Error) == 0 }

// Parse returns the contents of each file.
func Parse(files ...File) []Contents {
	var passages []*passage
	var owners []int
	contents := make([]Contents, len(files))
	for i, file := range files {
		var own []*passage
		own, contents[i].Problems = split(file)
		passages, owners = append(passages, own...), append(owners, slices.Repeat([]int{i}, len(own))...)
	}
	parts := make([]Contents, len(passages))
	inParallel(len(passages), func(i int) { parts[i] = passages[i].contents() })
	for i, part := range parts {
		file := &contents[owners[i]]
		file.Resources, file.Problems = append(file.Resources, part.Resources...), append(file.Problems, part.Problems...)
	}
	return contents
}

func inParallel(n int, do func(i int)) {
	if n == 1 {
		do(0)
		return
	}
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				do(i)
			}
		})
	}
	workers.Wait()
}

func (p *passage) contents() Contents {
	documents, problems := p.parse()
	documents = slices.DeleteFunc(documents, func(doc document) bool {
		wanted, mistakes := doc.wanted()
		problems = append(problems, mistakes...)
		return !wanted
	})
	if slices.ContainsFunc(documents, func(doc document) bool { return doc.GetKind() == KindServer }) {
		problems = append(problems, p.hiddenBooleans()...)
	}
	resources := make([]*Resource, len(documents))
	inParallel(len(documents), func(i int) { resources[i] = documents[i].admit() })
	if problems.Count(Error) > 0 || slices.ContainsFunc(resources, func(r *Resource) bool { return len(r.Refusals) > 0 }) {
		problems = append(problems, p.falseSpaces()...)
	}
	return Contents{resources, problems}
}

// wanted tells our kinds from others', and reports what was meant to be ours and is not.
func (d *document) wanted() (bool, Problems) {
	kind, version, ours := d.GetKind(), d.GetAPIVersion(), v1alpha1.GroupVersion.String()
	group, _, _ := strings.Cut(version, "/")
	isOurKind := kind == KindServer || kind == KindTenant
	switch {
	case version == ours && isOurKind, version == "v1" && (kind == KindSecret || kind == KindConfigMap):
		return true, nil
	case isOurKind && spelling.Closest(group, []string{v1alpha1.GroupVersion.Group, "evamcp", "v1", v1alpha1.GroupVersion.Version}) != "":
		return false, Problems{d.origin.Problem(Error, "apiVersion", fmt.Sprintf("%q is not served; write %s", version, ours))}
	case group == v1alpha1.GroupVersion.Group && kind != kindJob:
		hint := cmp.Or(spelling.Hint(kind, []string{KindServer, KindTenant}), "; write McpServer or McpTenant")
		return false, Problems{d.origin.Problem(Error, "kind", fmt.Sprintf("there is no kind %q%s", kind, hint))}
	case version == "v1" && spelling.Hint(kind, []string{KindSecret, KindConfigMap}) != "":
		return false, Problems{d.origin.Problem(Error, "kind", fmt.Sprintf("there is no kind %q%s", kind, spelling.Hint(kind, []string{KindSecret, KindConfigMap})))}
	}
	return false, nil
}

func (d *document) admit() *Resource {
	resource := &Resource{Key: Key{d.GetKind(), d.GetNamespace(), d.GetName()}, Origin: d.origin}
	var errs field.ErrorList
	switch resource.Kind {
	case KindServer:
		resource.Object, errs = admitCustom(d, new(v1alpha1.McpServer))
		errs = append(errs, checkStoredSize(d)...)
	case KindTenant:
		resource.Object, errs = admitCustom(d, new(v1alpha1.McpTenant))
		resource.Suspends, _, _ = unstructured.NestedBool(d.Object, "spec", "suspended")
	case KindSecret:
		resource.Object, errs = admitSecret(d)
	case KindConfigMap:
		resource.Object, errs = admitConfigMap(d)
	}
	resource.Refusals = resource.Report(Error, errs)
	return resource
}

// Report places errors of the API server's or the operator's kind in the file.
func (o Origin) Report(severity Severity, errs field.ErrorList) Problems {
	var problems Problems
	for _, err := range errs {
		path, message := strings.TrimPrefix(err.Field, "<nil>"), describe(err)
		// The check of a number's range names its field only in the text.
		if fault, place, found := strings.Cut(message, " in spec."); found && path == "" && strings.HasPrefix(fault, "Checked value") {
			path, message = "spec."+place, "is too large a number"
		}
		problems = append(problems, o.Problem(severity, path, message))
	}
	return problems
}

// describe leaves out the value, which the line shows, and which may be long or a credential.
func describe(err *field.Error) string {
	switch {
	case err.Type == field.ErrorTypeRequired && err.Detail == "":
		return "is required"
	case err.Type == field.ErrorTypeDuplicate, err.Type == field.ErrorTypeNotFound, err.Type == field.ErrorTypeNotSupported, err.Detail == "":
		return err.ErrorBody()
	}
	detail := strings.TrimPrefix(err.Detail, err.Field+" in body ")
	var wanted, written string
	if _, err := fmt.Sscanf(detail, "must be of type %s %q", &wanted, &written); err != nil {
		return describePattern(detail)
	}
	if wanted == "string:" && durationField().MatchString(err.Field) && written != "null" {
		return "must be a time with its unit, such as 90s or 1h30m"
	}
	return describeType(strings.TrimSuffix(wanted, ":"), written, detail)
}

var durationField = lazyPattern(`\.(timeout|idleTimeout|ttl)$`)

const dnsName = "may hold only lower-case Latin letters, digits, hyphens and dots, with a letter or digit at each end"

// patternWords say in words what the API server says with a regular expression.
var patternWords = [][2]string{
	{"a lowercase RFC 1123 subdomain", dnsName},
	{"'^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$'", dnsName},
	{"'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'", "may hold only lower-case Latin letters, digits and hyphens, with a letter or digit at each end"},
	{"'^[A-Za-z0-9._-]", "may hold only Latin letters, digits and . _ -"},
	{"'^[A-Za-z0-9._:-]", "may hold only Latin letters, digits and . _ : -"},
	{"[KMGTPE]i", "is not a Kubernetes quantity; write 10Mi, not 10MB"},
}

func describePattern(detail string) string {
	for _, words := range patternWords {
		if strings.Contains(detail, words[0]) {
			return words[1]
		}
	}
	return detail
}

const mustBeText = "must be text, and YAML reads this as a number or a boolean; put it in quotes"

func describeType(wanted, written, otherwise string) string {
	switch {
	case written == "null":
		return "is empty; fill it in, or remove the line"
	case wanted == "string" && (written == "object" || written == "array"):
		return "must be text, not a list or key: value lines; if it is text, put it in quotes"
	case wanted == "string":
		return mustBeText
	}
	return cmp.Or(map[string]string{
		"integer": "must be a whole number, without quotes",
		"boolean": "must be true or false, without quotes",
		"array":   `must be a list; start each item with "- ", or write [a, b]`,
		"object":  "must hold key: value lines",
	}[wanted], otherwise)
}
