package render

import (
	"cmp"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/layout"
)

// ownDirs are where the operator mounts its own volumes.
var ownDirs = []string{path.Dir(layout.SnapshotDir), layout.FilesDir, layout.WorkDir, layout.InstallDir, caBundleDir, apiAccessDir}

// Validate checks what a spec says of pods and routes; compile checks the rest.
// Generated reports whether the operator made the Secret of that name, for any server.
func Validate(server *v1alpha1.McpServer, generated func(secret string) bool) field.ErrorList {
	own := []string{KeysName(server), SnapshotName(server), LastGoodName(server)}
	if GeneratesToken(server) {
		own = append(own, server.TokenSecret().Name)
	}
	c := checker{generated: func(name string) bool { return slices.Contains(own, name) || generated(name) }}
	spec := field.NewPath("spec")
	c.pod(spec.Child("pod"), &server.Spec.Pod)
	for i, tool := range server.Spec.Tools {
		if tool.Job != nil {
			c.pod(spec.Child("tools").Index(i).Child("job", "pod"), &tool.Job.Pod.Pod)
		}
	}
	for i, upstream := range server.Spec.Upstreams {
		if upstream.Container != nil {
			c.container(spec.Child("upstreams").Index(i).Child("container"), upstream.Container)
		}
	}
	if ingress := server.Spec.Ingress; ingress != nil {
		c.add(apivalidation.ValidateAnnotations(ingress.Annotations, spec.Child("ingress", "annotations"))...)
	}
	// Maps are checked in no fixed order, and a message that changes would be written to status again.
	slices.SortStableFunc(c.errors, func(a, b *field.Error) int { return cmp.Compare(a.Error(), b.Error()) })
	return c.errors
}

type checker struct {
	generated func(secret string) bool
	errors    field.ErrorList
}

func (c *checker) add(errors ...*field.Error) { c.errors = append(c.errors, errors...) }

func (c *checker) secret(at *field.Path, name string) {
	if c.generated(name) {
		c.add(field.Forbidden(at, "the operator generates the Secret "+name+", and no spec may read it; name a Secret of your own"))
	}
}

func (c *checker) pod(at *field.Path, pod *v1alpha1.Pod) {
	c.add(metavalidation.ValidateLabels(pod.Labels, at.Child("labels"))...)
	c.add(apivalidation.ValidateAnnotations(pod.Annotations, at.Child("annotations"))...)
	c.env(at.Child("env"), pod.Env)
	for i, variable := range pod.Env {
		if strings.HasPrefix(variable.Name, "EVAMCP_") {
			c.add(field.Invalid(at.Child("env").Index(i).Child("name"), variable.Name, "names that start with EVAMCP_ are the operator's; choose another"))
		}
	}
	for i := range pod.Volumes {
		c.volume(at.Child("volumes").Index(i), &pod.Volumes[i])
	}
	for i, mount := range pod.VolumeMounts {
		c.mount(at.Child("volumeMounts").Index(i), mount, pod.Volumes)
	}
	c.resources(at.Child("resources"), pod.Resources)
}

func (c *checker) container(at *field.Path, container *v1alpha1.Container) {
	c.env(at.Child("env"), container.Env)
	for i, source := range container.EnvFrom {
		if source.SecretRef != nil {
			c.secret(at.Child("envFrom").Index(i).Child("secretRef", "name"), source.SecretRef.Name)
		}
	}
	c.resources(at.Child("resources"), container.Resources)
}

func (c *checker) env(at *field.Path, env []corev1.EnvVar) {
	for i, variable := range env {
		if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
			c.secret(at.Index(i).Child("valueFrom", "secretKeyRef", "name"), from.SecretKeyRef.Name)
		}
	}
}

func (c *checker) volume(at *field.Path, volume *corev1.Volume) {
	if strings.HasPrefix(volume.Name, volumePrefix) {
		c.add(field.Invalid(at.Child("name"), volume.Name, "names that start with "+volumePrefix+" are the operator's; choose another"))
	}
	if volume.Secret != nil {
		c.secret(at.Child("secret", "secretName"), volume.Secret.SecretName)
	}
	for i, source := range cmp.Or(volume.Projected, &corev1.ProjectedVolumeSource{}).Sources {
		if source.Secret != nil {
			c.secret(at.Child("projected", "sources").Index(i).Child("secret", "name"), source.Secret.Name)
		}
	}
}

func (c *checker) mount(at *field.Path, mount corev1.VolumeMount, volumes []corev1.Volume) {
	if !slices.ContainsFunc(volumes, func(volume corev1.Volume) bool { return volume.Name == mount.Name }) {
		c.add(field.Invalid(at.Child("name"), mount.Name, "no entry of volumes has this name; add one"))
	}
	if strings.Contains(mount.MountPath, ":") {
		c.add(field.Invalid(at.Child("mountPath"), mount.MountPath, "a path with a colon cannot be hidden from child processes; choose another"))
	}
	for _, dir := range ownDirs {
		if strings.HasPrefix(cleanPath(mount.MountPath)+"/", dir+"/") {
			c.add(field.Invalid(at.Child("mountPath"), mount.MountPath, dir+" is the operator's; choose another path"))
		}
	}
}

func (c *checker) resources(at *field.Path, resources corev1.ResourceRequirements) {
	for name, request := range resources.Requests {
		if limit, limited := resources.Limits[name]; limited && request.Cmp(limit) > 0 {
			c.add(field.Invalid(at.Child("requests").Key(string(name)), request.String(), "is above the limit of "+limit.String()+"; lower it, or raise the limit"))
		}
	}
}

// cleanPath is where the kubelet mounts a path, which may be written without its leading slash.
func cleanPath(mountPath string) string { return path.Join("/", mountPath) }
