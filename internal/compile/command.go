package compile

import (
	"cmp"
	"errors"
	"slices"

	"evamcp.dev/operator/api/v1alpha1"
	"evamcp.dev/operator/runtime/command"
	"evamcp.dev/operator/runtime/expr"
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

// checkRunValues refuses a server's Secret on a command line, and notes the tenant values there for Bind to check.
func checkRunValues(c expr.Compiler, spec *v1alpha1.McpServerSpec, program *snapshot.Program) {
	declared := snapshot.Values{}
	for _, value := range spec.Values {
		declared[value.Name] = snapshot.Value{Secret: value.ValueFrom != nil && value.ValueFrom.SecretKeyRef != nil}
	}
	for i := range program.Tools {
		tool, field := &program.Tools[i], "command"
		if tool.Job != nil {
			field = "job"
		} else if tool.Command == nil {
			continue
		}
		template, _, _ := command.CompileChecked(tool) // its mistakes are reported already
		if err := template.CheckSecrets(nil, declared); err != nil {
			c.At("tools").Index(i).Problemf(field, "%v", err)
		}
		program.RunValues = append(program.RunValues, template.TenantValuesInRun()...)
	}
	slices.Sort(program.RunValues)
	program.RunValues = slices.Compact(program.RunValues)
}

var errSecretInRun = errors.New("a tool names it in run, which other processes can read, so it may not come from a Secret; " +
	"move it to the tool's env or stdin, or give it as plain text")

func secretsInRun(program *snapshot.Program, values snapshot.Values) (lacks []lack) {
	for _, name := range program.RunValues {
		if values[name].Secret {
			lacks = append(lacks, lack{name, errSecretInRun})
		}
	}
	return lacks
}
