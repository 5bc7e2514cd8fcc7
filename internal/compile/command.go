package compile

import (
	"cmp"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/snapshot"
)

func convertCommand(spec *v1alpha1.Command) *snapshot.Command {
	if spec == nil {
		return nil
	}
	return &snapshot.Command{Run: spec.Run, Env: convertEnv(spec.Env), Stdin: spec.Stdin}
}

func convertEnv(env []v1alpha1.EnvVar) []snapshot.EnvVar {
	return convertAll(env, func(variable *v1alpha1.EnvVar) snapshot.EnvVar { return snapshot.EnvVar(*variable) })
}

func convertJob(spec *v1alpha1.Job) *snapshot.Job {
	if spec == nil {
		return nil
	}
	job := &snapshot.Job{
		Command: *convertCommand(&spec.Command), Upload: spec.Upload,
		ProgressPattern: cmp.Or(spec.ProgressPattern, `PROGRESS (\d+)`),
	}
	if spec.Retries != nil {
		job.Retries = int(*spec.Retries)
	}
	return job
}
