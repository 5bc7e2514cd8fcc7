package render

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/layout"
)

const (
	// user is numeric, since many images name their user or run as root.
	user int64 = 65532

	// volumePrefix starts the name of each volume of ours, and of none of the user's.
	volumePrefix   = "evamcp-"
	programVolume  = volumePrefix + "program"
	workVolume     = volumePrefix + "work"
	tmpVolume      = volumePrefix + "tmp"
	caBundleVolume = volumePrefix + "ca-bundle"
	caBundleDir    = "/etc/evamcp/ca"

	// A program reads its trusted authorities once, so a new bundle needs new pods.
	caBundleAnnotation = "evamcp.dev/ca-bundle"
)

// PodTemplate is a pod that passes the restricted Pod Security level and runs the runtime's program in
// image, or in the runtime's own if that is empty. It has the user's settings, the operator's defaults,
// and a writable layout.WorkDir and /tmp. Main gives the name, arguments, variables, ports and probes of
// its one container.
func (s Settings) PodTemplate(server *v1alpha1.McpServer, component Component, settings *v1alpha1.Pod, image string, main corev1.Container) corev1.PodTemplateSpec {
	settings = settings.DeepCopy()
	main.Image, main.Command = cmp.Or(image, s.RuntimeImage), []string{layout.ImageProgram}
	main.ImagePullPolicy = cmp.Or(settings.ImagePullPolicy, s.Defaults.ImagePullPolicy)
	main.Resources = s.resources(settings.Resources)
	main.Env = overridden(slices.Concat(main.Env, s.defaultEnv()), settings.Env)
	main.VolumeMounts = slices.Concat(main.VolumeMounts, s.defaultMounts(), settings.VolumeMounts)
	main.SecurityContext = restricted()
	main.SecurityContext.ReadOnlyRootFilesystem = new(true)

	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: merged(settings.Labels, Labels(server, component)), Annotations: merged(settings.Annotations)},
		Spec: corev1.PodSpec{
			Containers:                   []corev1.Container{main},
			Volumes:                      settings.Volumes,
			SecurityContext:              podSecurity(settings.SecurityContext),
			ServiceAccountName:           settings.ServiceAccountName,
			AutomountServiceAccountToken: new(false),
			EnableServiceLinks:           new(false),
			NodeSelector:                 settings.NodeSelector,
			Tolerations:                  settings.Tolerations,
			Affinity:                     settings.Affinity,
			TopologySpreadConstraints:    settings.TopologySpreadConstraints,
			PriorityClassName:            settings.PriorityClassName,
			ImagePullSecrets:             s.pullSecrets(settings.ImagePullSecrets),
		},
	}
	pod := &template.Spec
	Mount(pod, corev1.VolumeMount{Name: workVolume, MountPath: layout.WorkDir}, scratch())
	if !slices.ContainsFunc(settings.VolumeMounts, func(mount corev1.VolumeMount) bool { return cleanPath(mount.MountPath) == "/tmp" }) {
		Mount(pod, corev1.VolumeMount{Name: tmpVolume, MountPath: "/tmp"}, scratch())
	}
	if s.Defaults.CABundle != "" {
		template.Annotations[caBundleAnnotation] = Digest(s.Defaults.CABundle)
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: caBundleVolume, VolumeSource: corev1.VolumeSource{
			Secret: &corev1.SecretVolumeSource{SecretName: CABundleName(server)},
		}})
	}
	if image != "" {
		s.installProgram(pod)
	}
	return template
}

// Mount adds a volume to a pod, and mounts it in the main container.
func Mount(pod *corev1.PodSpec, mount corev1.VolumeMount, source corev1.VolumeSource) {
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: mount.Name, VolumeSource: source})
	pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, mount)
}

func scratch() corev1.VolumeSource {
	return corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
}

// installProgram has an init container copy the runtime to where the user's image can run it.
func (s Settings) installProgram(pod *corev1.PodSpec) {
	Mount(pod, corev1.VolumeMount{Name: programVolume, MountPath: layout.InstallDir, ReadOnly: true}, scratch())
	main := &pod.Containers[0]
	main.Command = []string{layout.InstalledProgram}
	pod.InitContainers = append(pod.InitContainers, corev1.Container{
		Name:            "install",
		Image:           s.RuntimeImage,
		ImagePullPolicy: main.ImagePullPolicy,
		Command:         []string{layout.ImageProgram, "install"},
		// The same as the main container's add nothing to the pod's total, and satisfy any quota that it does.
		Resources:       *main.Resources.DeepCopy(),
		SecurityContext: main.SecurityContext.DeepCopy(),
		VolumeMounts:    []corev1.VolumeMount{{Name: programVolume, MountPath: layout.InstallDir}},
	})
}

// resources falls back to small requests, without which an autoscaler cannot compute a utilization.
func (s Settings) resources(own corev1.ResourceRequirements) corev1.ResourceRequirements {
	for _, resources := range []corev1.ResourceRequirements{own, s.Defaults.Resources} {
		if len(resources.Requests)+len(resources.Limits)+len(resources.Claims) > 0 {
			return *resources.DeepCopy()
		}
	}
	return smallRequests()
}

func smallRequests() corev1.ResourceRequirements {
	return corev1.ResourceRequirements{Requests: corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("50m"),
		corev1.ResourceMemory: resource.MustParse("64Mi"),
	}}
}

func (s Settings) pullSecrets(own []corev1.LocalObjectReference) []corev1.LocalObjectReference {
	for _, secret := range s.Defaults.ImagePullSecrets {
		if !slices.Contains(own, secret) {
			own = append(own, secret)
		}
	}
	return own
}

func (s Settings) defaultEnv() []corev1.EnvVar {
	env := s.Defaults.Proxy.env()
	if s.Defaults.CABundle != "" {
		env = append(env,
			corev1.EnvVar{Name: "SSL_CERT_DIR", Value: "/etc/ssl/certs:" + caBundleDir},
			corev1.EnvVar{Name: "NODE_EXTRA_CA_CERTS", Value: caBundleDir + "/" + caBundleKey})
	}
	return env
}

func (s Settings) defaultMounts() []corev1.VolumeMount {
	if s.Defaults.CABundle == "" {
		return nil
	}
	return []corev1.VolumeMount{{Name: caBundleVolume, MountPath: caBundleDir, ReadOnly: true}}
}

// overridden lists each variable once, since server-side apply refuses a repeated name.
func overridden(defaults, own []corev1.EnvVar) []corev1.EnvVar {
	return append(slices.DeleteFunc(defaults, func(fallback corev1.EnvVar) bool {
		return slices.ContainsFunc(own, func(variable corev1.EnvVar) bool { return variable.Name == fallback.Name })
	}), own...)
}

func restricted() *corev1.SecurityContext {
	return &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}
}

func podSecurity(own *corev1.PodSecurityContext) *corev1.PodSecurityContext {
	security := cmp.Or(own, &corev1.PodSecurityContext{})
	security.RunAsUser = cmp.Or(security.RunAsUser, new(user))
	security.RunAsGroup = cmp.Or(security.RunAsGroup, new(user))
	security.RunAsNonRoot = cmp.Or(security.RunAsNonRoot, new(*security.RunAsUser != 0))
	security.FSGroup = cmp.Or(security.FSGroup, new(user))
	security.FSGroupChangePolicy = cmp.Or(security.FSGroupChangePolicy, new(corev1.FSGroupChangeOnRootMismatch))
	security.SeccompProfile = cmp.Or(security.SeccompProfile, &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault})
	return security
}
