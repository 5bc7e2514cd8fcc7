package render

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/layout"
)

// Names within a server's pod.
const (
	RuntimeContainer = "runtime"
	AdminPortName    = "admin"
	mcpPortName      = "mcp"
	peerPortName     = "peer"
	upstreamPrefix   = "upstream-"
	snapshotVolume   = volumePrefix + "snapshot"
	filesVolume      = volumePrefix + "files"
)

// TemplateAnnotation is a digest of a pod's template, which tells the current pods from those being replaced.
const TemplateAnnotation = "evamcp.dev/template"

const (
	// Proxies keep sending to a pod for a moment after it is told to stop.
	preStopSeconds = 5
	// A pod exits as soon as its calls and transfers end. A period derived from the tools would restart pods.
	graceSeconds int64 = 900
)

func (in Input) deployment() *appsv1.Deployment {
	return &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: Meta(in.Server, in.Server.Name, ComponentServer),
		Spec: appsv1.DeploymentSpec{
			Replicas:             new(Replicas(in.Server)),
			Selector:             serverSelector(in.Server),
			RevisionHistoryLimit: new(int32(2)),
			Strategy: appsv1.DeploymentStrategy{
				Type:          appsv1.RollingUpdateDeploymentStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.FromInt32(0)), MaxSurge: new(intstr.FromString("25%"))},
			},
			Template: in.serverPod(),
		},
	}
}

// Replicas is the number of pods that a server wants.
func Replicas(server *v1alpha1.McpServer) int32 { return *cmp.Or(server.Spec.Replicas, new(int32(1))) }

func (in Input) serverPod() corev1.PodTemplateSpec {
	spec := &in.Server.Spec
	template := in.PodTemplate(in.Server, ComponentServer, &spec.Pod, spec.Image, in.runtimeContainer())
	pod := &template.Spec
	pod.ServiceAccountName = in.accountName()
	pod.TerminationGracePeriodSeconds = new(graceSeconds)
	Mount(pod, corev1.VolumeMount{Name: apiAccessVolume, MountPath: apiAccessDir, ReadOnly: true}, apiAccess())
	Mount(pod, corev1.VolumeMount{Name: snapshotVolume, MountPath: layout.SnapshotDir, ReadOnly: true},
		corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: SnapshotName(in.Server), DefaultMode: new(int32(0o440))}})
	if volume := in.volume(); volume != nil {
		Mount(pod, corev1.VolumeMount{Name: filesVolume, MountPath: layout.FilesDir}, corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: cmp.Or(volume.ClaimName, ClaimName(in.Server))},
		})
	}
	for _, upstream := range spec.Upstreams {
		if upstream.Container != nil {
			pod.InitContainers = append(pod.InitContainers, in.upstreamContainer(upstream.Name, upstream.Container.DeepCopy()))
		}
	}
	in.place(pod)
	template.Annotations[TemplateAnnotation] = Digest(template)
	return template
}

func (in Input) runtimeContainer() corev1.Container {
	probe := func(path string, period int32) *corev1.Probe {
		return &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString(AdminPortName)}},
			PeriodSeconds: period, TimeoutSeconds: 5, FailureThreshold: 6,
		}
	}
	settings := &in.Server.Spec.Pod
	return corev1.Container{
		Name: RuntimeContainer,
		Ports: []corev1.ContainerPort{
			{Name: mcpPortName, ContainerPort: layout.MCPPort, Protocol: corev1.ProtocolTCP},
			{Name: AdminPortName, ContainerPort: layout.AdminPort, Protocol: corev1.ProtocolTCP},
			{Name: peerPortName, ContainerPort: layout.PeerPort, Protocol: corev1.ProtocolTCP},
		},
		Env: []corev1.EnvVar{
			{Name: layout.EnvPodIP, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: "status.podIP"}}},
			{Name: layout.EnvPeerService, Value: peersName(in.Server) + "." + in.Server.Namespace + ".svc"},
			{Name: layout.EnvMemoryLimit, ValueFrom: &corev1.EnvVarSource{
				ResourceFieldRef: &corev1.ResourceFieldSelector{Resource: "limits.memory", Divisor: resource.MustParse("1")},
			}},
			{Name: layout.EnvHiddenPaths, Value: strings.Join(hiddenPaths(settings), ":")},
			{Name: layout.EnvHiddenVariables, Value: strings.Join(hiddenVariables(settings.Env), ",")},
		},
		ReadinessProbe: probe(layout.ReadyPath, 1),
		LivenessProbe:  probe(layout.HealthPath, 10),
		Lifecycle:      &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: preStopSeconds}}},
	}
}

// upstreamContainer is a sidecar, which is stopped only after the runtime has finished its calls.
func (in Input) upstreamContainer(name string, upstream *v1alpha1.Container) corev1.Container {
	container := corev1.Container{
		Name:            upstreamPrefix + name,
		Image:           upstream.Image,
		ImagePullPolicy: cmp.Or(in.Server.Spec.Pod.ImagePullPolicy, in.Defaults.ImagePullPolicy),
		RestartPolicy:   new(corev1.ContainerRestartPolicyAlways),
		Command:         upstream.Command,
		Args:            upstream.Args,
		Env:             overridden(in.defaultEnv(), upstream.Env),
		EnvFrom:         upstream.EnvFrom,
		Resources:       upstream.Resources,
		VolumeMounts:    in.defaultMounts(),
		SecurityContext: restricted(),
	}
	// The default resources are sized for the runtime, and their limits could starve another program.
	if len(container.Resources.Requests)+len(container.Resources.Limits) == 0 {
		container.Resources = smallRequests()
	}
	return container
}

// RunsContainerUpstream reports whether a pod has a container upstream.
func RunsContainerUpstream(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(container corev1.Container) bool {
		return strings.HasPrefix(container.Name, upstreamPrefix)
	})
}

// hiddenPaths are the mounts that can hold secrets. A CSI volume is how secret stores are mounted.
func hiddenPaths(settings *v1alpha1.Pod) []string {
	paths := []string{podCredentialsDir}
	for _, mount := range settings.VolumeMounts {
		if slices.ContainsFunc(settings.Volumes, func(volume corev1.Volume) bool {
			return volume.Name == mount.Name && (volume.Secret != nil || volume.Projected != nil || volume.CSI != nil)
		}) {
			paths = append(paths, cleanPath(mount.MountPath))
		}
	}
	return paths
}

// hiddenVariables are those that come from a Secret or a mounted file, and those that the kubelet builds from them.
func hiddenVariables(env []corev1.EnvVar) []string {
	var names []string
	for _, variable := range env {
		from := cmp.Or(variable.ValueFrom, &corev1.EnvVarSource{})
		expands := func(name string) bool { return strings.Contains(variable.Value, "$("+name+")") }
		if from.SecretKeyRef != nil || from.FileKeyRef != nil || slices.ContainsFunc(names, expands) {
			names = append(names, variable.Name)
		}
	}
	return names
}
